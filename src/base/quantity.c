#include "base/quantity.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char prefixes[] = "KMGT";

/* Returns what follows a whole number with an optional prefix, or null. */
static const char *parse_scaled(const char *text, double base, uint64_t *result)
{
    char *rest;
    double value = g_ascii_strtod(text, &rest);
    if (rest == text)
        return NULL;
    rest += strspn(rest, " ");
    const char *prefix = *rest ? strchr(prefixes, g_ascii_toupper(*rest)) : NULL;
    if (prefix) {
        value = round(value * pow(base, (double)(prefix - prefixes + 1)));
        rest++;
    }
    if (!(value >= 0 && value <= 0x1p53) || value != floor(value))
        return NULL;
    *result = (uint64_t)value;
    return rest;
}

bool parse_capacity(const char *text, uint64_t *bytes)
{
    const char *rest = parse_scaled(text, 1024, bytes);
    return rest && (!*rest || !g_ascii_strcasecmp(rest, "B") || !g_ascii_strcasecmp(rest, "iB"));
}

bool parse_count(const char *text, uint64_t *count)
{
    const char *rest = parse_scaled(text, 1000, count);
    return rest && !*rest;
}

struct figure format_capacity(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    struct figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%" PRIu64 " %s", bytes, units[unit]);
    return figure;
}
