/* Converts what a query selects of a profile into the text of another tool's file. To add a format,
 * define a `struct exporter` and list it in export.c. */
#pragma once

#include "views/view.h"

struct exporter {
    const char *name;
    const char *purpose; /* one line for --help */
    bool is_graph;       /* takes --by and --top */
    bool (*write)(struct query *query, GString *text, GError **error);
};

extern const struct exporter callgrind_export, cachegrind_export, cachegrind_data_export,
    lcov_export, dot_export;

/* Every format, null-terminated. */
const struct exporter *const *export_list(void);
const struct exporter *export_find(const char *name, GError **error);

/* Appends a line: `key`, then `value` with whatever could end the line made visible. */
void export_line(GString *text, const char *key, const char *value);
