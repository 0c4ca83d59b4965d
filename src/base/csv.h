/* Text as a field of a CSV file. */
#pragma once

#include <glib.h>

/* Quotes the text as RFC 4180 asks. Text that a spreadsheet would run as a formula gets an
 * apostrophe in front, and what a terminal would obey is spelled out, as in \x1b. */
void csv_append_text(GString *line, const char *text);
