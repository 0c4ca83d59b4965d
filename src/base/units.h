/* Numbers as people read them. Each function returns its text by value, so `format_bytes(n).text`
 * can be an argument of any call; it lasts until the end of that statement. */
#pragma once

#include <stdint.h>

struct figure {
    char text[32];
};

/* "512 B", "40.0 MB": decimal units and three digits. */
struct figure format_bytes(int64_t bytes);

/* "10,000,000". */
struct figure format_count(int64_t count);

/* "512", "40.0k", "1.25G": three digits, where there is no room for all. */
struct figure format_brief_count(int64_t count);

/* "12.5%", "<0.1%", ">99.9%", or "" if the whole is 0. */
struct figure format_share(int64_t part, int64_t whole);

/* "s", or "" after a count of 1. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
