/* What JSON and CSV share: writing a table's rows quickly. Private to this folder. */
#pragma once

#include "views/table.h"

#include <stdio.h>

struct syntax {
    const char *first_row_start, *row_start, *row_end;
    const char *unknown;
    bool keyed; /* each value follows its key */
    void (*append_text)(GString *out, const char *text);
};

void append_cell(GString *out, const struct syntax *syntax, enum column_type type, union cell cell);
void write_rows(const struct table *table, size_t limit, const struct syntax *syntax, FILE *stream);
