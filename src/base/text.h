/* Makes names, paths and source from other people's programs safe and short enough for a terminal.
 * Every function that returns `char *` returns a new string. Widths are in terminal cells, and the
 * functions that take or give one expect text that went through text_printable(). */
#pragma once

#include "base/name_syntax.h"

#include <glib.h>
#include <stdint.h>

/* Valid UTF-8 on one line: tabs become spaces, control characters visible escapes such as \x1b,
 * and bytes that are not UTF-8 the replacement character. */
char *text_printable(const char *text);

/* Appends the same. */
void text_append_printable(GString *out, const char *text);
/* Appends a number in decimal, much faster than printf. */
void text_append_number(GString *out, int64_t number);

/* Inside a function like printf: its arguments, formatted as a new string. */
#define FORMATTED_ARGUMENTS(format)                                                                \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *new_text = g_strdup_vprintf(format, arguments);                                      \
        va_end(arguments);                                                                         \
        new_text;                                                                                  \
    })

/* The same, made printable. */
#define PRINTABLE_ARGUMENTS(format)                                                                \
    ({                                                                                             \
        g_autofree char *formatted = FORMATTED_ARGUMENTS(format);                                  \
        text_printable(formatted);                                                                 \
    })

int text_width(const char *text);

/* Keeps the start, with an ellipsis if the rest does not fit. */
char *text_cut_end(const char *text, int width);

/* Keeps the end, as suits a path. */
char *text_cut_start(const char *text, int width);

/* Shortens a C++ or Rust name until it fits, giving up parameters, template arguments, outer
 * scopes and its middle, in that order. */
char *text_shorten_name(const char *name, int width);

/* What follows the last slash, within `path`. */
const char *path_base_name(const char *path);
/* Likewise for the last `count` components, or all if there are fewer. */
const char *path_last_components(const char *path, int count);
