#include "base/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

static struct figure three_digits(int64_t number, const char *gap, const char *unit)
{
    struct figure figure;
    if (number > -1000 && number < 1000) {
        g_snprintf(figure.text, sizeof figure.text, "%" PRId64 "%s%s", number, gap, unit);
        return figure;
    }
    const char *prefix = "kMGTPE";
    double value = (double)number / 1000;
    for (; fabs(value) >= 999.5; prefix++)
        value /= 1000;
    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    g_snprintf(figure.text, sizeof figure.text, "%.*f%s%c%s", decimals, value, gap, *prefix, unit);
    return figure;
}

struct figure format_bytes(int64_t bytes)
{
    return three_digits(bytes, " ", "B");
}

struct figure format_brief_count(int64_t count)
{
    return three_digits(count, "", "");
}

struct figure format_count(int64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    struct figure figure = {0};
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return figure;
}

struct figure format_share(int64_t part, int64_t whole)
{
    struct figure figure = {0};
    if (whole == 0)
        return figure;
    double percent = 100 * (double)part / (double)whole;
    if (percent > 0 && percent < 0.05)
        return (struct figure){"<0.1%"};
    if (percent >= 99.95 && percent < 100)
        return (struct figure){">99.9%"};
    g_snprintf(figure.text, sizeof figure.text, "%.*f%%", part == whole || part == 0 ? 0 : 1,
               percent);
    return figure;
}
