/* Writes reports and tables as JSON and CSV. Names stay text whatever they hold. Write errors are
 * left in the stream, for whoever closes it. */
#pragma once

#include "views/view.h"

#define JSON_VERSION 1

/* In the format of the report's selection. */
void output_report(const struct report *report, FILE *stream);

/* One object: version, view, command, settings, totals, notes, sections and rows. */
void output_json(const struct report *report, FILE *stream);
/* An array with an object for each of the first `limit` rows. */
void output_json_rows(const struct table *table, size_t limit, FILE *stream);
