#include "compare/threshold.h"

#include <math.h>

/* Limits are kept to a millionth of their unit. */
#define PRECISION 1000000
#define LARGEST 1e18

/* Reads "%", "B", or a multiple such as "k", "MB" or "GiB". */
static bool parse_unit(const char *text, struct threshold *threshold)
{
    static const char prefixes[] = "kmgt";
    if (g_str_equal(text, "%")) {
        threshold->unit = THRESHOLD_PERCENT;
        threshold->denominator *= 100;
        return true;
    }
    const char *prefix = *text ? strchr(prefixes, *text) : NULL;
    if (prefix) {
        bool binary = *++text == 'i';
        text += binary;
        for (; prefix >= prefixes; prefix--)
            threshold->numerator *= binary ? 1024 : 1000;
    }
    threshold->unit = *text ? THRESHOLD_BYTES : THRESHOLD_PLAIN;
    return !*text || g_str_equal(text, "b") || g_str_equal(text, "bytes");
}

bool threshold_parse(const char *text, struct threshold *threshold, GError **error)
{
    *threshold = (struct threshold){.limit = text, .denominator = PRECISION};
    const char *equals = strchr(text, '=');
    if (equals) {
        g_autofree char *key = g_strndup(text, equals - text);
        threshold->key = g_intern_string(g_strstrip(key));
        threshold->limit = equals + 1;
    }
    /* A comma must part thousands: 1,5% is more likely 1.5% than 15%. */
    g_autoptr(GRegex) filler = g_regex_new("[ _]|(?<=\\d),(?=\\d{3}(?!\\d))", G_REGEX_RAW, 0, NULL);
    g_autofree char *lower = g_ascii_strdown(threshold->limit, -1);
    g_autofree char *limit = g_regex_replace_literal(filler, lower, -1, 0, "", 0, NULL);
    char *unit;
    long double number = fabsl(strtold(limit, &unit));
    threshold->on_fall = *limit == '-';
    if (unit > limit && number <= LARGEST && !strchr(limit, 'x')) {
        threshold->numerator = roundl(number * PRECISION);
        if (parse_unit(unit, threshold))
            return true;
    }
    return fail_usage(error,
                      "'%s' is no threshold; write a percentage, a size or a count, such as 5%%, "
                      "10MB, 1000 or reads=2%%",
                      text);
}

bool threshold_is_exceeded(const struct threshold *threshold, int64_t old_value, int64_t new_value)
{
    __int128 change = ((__int128)new_value - old_value) * (threshold->on_fall ? -1 : 1);
    uint64_t scale = threshold->unit == THRESHOLD_PERCENT ? MAX(old_value, 0) : 1;
    unsigned __int128 allowed;
    return change > 0 && !__builtin_mul_overflow(threshold->numerator, scale, &allowed) &&
           (unsigned __int128)change * threshold->denominator > allowed;
}
