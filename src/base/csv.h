/* Text as a field of a CSV file. */
#pragma once

#include <glib.h>

/* Quotes the text as RFC 4180 asks. Text that a spreadsheet would run as a formula gets an
 * apostrophe in front. */
void csv_append_text(GString *line, const char *text);
