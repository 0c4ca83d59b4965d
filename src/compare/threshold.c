#include "compare/threshold.h"

#include "base/quantity.h"

#include <math.h>

#define BILLION 1000000000

static bool cut_suffix(char *text, const char *suffix)
{
    if (!g_str_has_suffix(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

static bool parse_percentage(const char *text, uint64_t *billionths)
{
    char *rest;
    double percent = g_ascii_strtod(text, &rest);
    if (rest == text || *rest || !(percent >= 0 && percent <= BILLION))
        return false;
    *billionths = llround(percent / 100 * BILLION);
    return true;
}

/* The text is in lower case. MB is decimal, as in reports, and MiB binary. */
static bool parse_amount(char *text, struct threshold *threshold)
{
    threshold->unit = cut_suffix(text, "%")                                ? THRESHOLD_PERCENT
                      : cut_suffix(text, "b") || cut_suffix(text, "bytes") ? THRESHOLD_BYTES
                                                                           : THRESHOLD_PLAIN;
    if (threshold->unit == THRESHOLD_PERCENT)
        return parse_percentage(text, &threshold->amount);
    return cut_suffix(text, "i") ? parse_capacity(text, &threshold->amount)
                                 : parse_count(text, &threshold->amount);
}

bool threshold_parse(const char *text, struct threshold *threshold, GError **error)
{
    *threshold = (struct threshold){.limit = text};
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
    threshold->on_fall = *limit == '-';
    return parse_amount(limit + threshold->on_fall, threshold) ||
           fail_usage(error,
                      "'%s' is no threshold; write a percentage, a size or a whole count, such as "
                      "5%%, 10MB, 1000 or reads=2%%",
                      text);
}

bool threshold_is_exceeded(const struct threshold *threshold, int64_t old_value, int64_t new_value)
{
    __int128 change = ((__int128)new_value - old_value) * (threshold->on_fall ? -1 : 1);
    if (threshold->unit == THRESHOLD_PERCENT)
        return change * BILLION > (__int128)threshold->amount * MAX(old_value, 0);
    return change > threshold->amount;
}
