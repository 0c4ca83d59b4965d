#include "output/output.h"

#include "base/csv.h"
#include "output/rows.h"
#include "views/present.h"

static void output_csv(const struct table *table, size_t limit, FILE *stream)
{
    static const struct syntax csv_syntax = {
        .first_row_start = "",
        .row_start = "",
        .row_end = "\n",
        .unknown = "",
        .append_text = csv_append_text,
    };
    g_autoptr(GArray) columns = table_flatten(table);
    for (size_t i = 0; i < columns->len; i++)
        fprintf(stream, "%s%s", i ? "," : "", g_array_index(columns, struct flat_column, i).key);
    fputc('\n', stream);
    write_rows(table, limit, &csv_syntax, stream);
}

static void output_totals_csv(const GArray *totals, FILE *stream)
{
    g_autofree struct column *columns = g_new(struct column, totals->len);
    g_autofree union cell *cells = g_new(union cell, totals->len);
    for (size_t i = 0; i < totals->len; i++) {
        const struct total *total = &g_array_index(totals, struct total, i);
        columns[i] = (struct column){.key = total->key, .type = total->type};
        cells[i] = total->value;
    }
    g_autoptr(Table) table = table_create(columns, totals->len);
    table_add(table, cells);
    output_csv(table, 1, stream);
}

void output_report(const struct report *report, FILE *stream)
{
    enum format format = report->query->selection->format;
    if (format == FORMAT_JSON) {
        output_json(report, stream);
    } else if (format == FORMAT_CSV && report->table) {
        output_csv(report->table, report_row_limit(report, report->table->row_count), stream);
    } else if (format == FORMAT_CSV) {
        output_totals_csv(report->totals, stream);
    } else {
        g_autoptr(Page) page = page_create_for(stream);
        report_print(report, page);
        fputs(page->text->str, stream);
    }
}
