#include "output/rows.h"

#include "base/text.h"

#include <inttypes.h>

#define BLOCK_SIZE (1 << 18)

void append_cell(GString *out, const struct syntax *syntax, enum column_type type, union cell cell)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (cell_is_unknown(type, cell)) {
        g_string_append(out, syntax->unknown);
    } else if (column_is_text(type)) {
        syntax->append_text(out, cell.text);
    } else if (type == COLUMN_BOOLEAN) {
        g_string_append(out, cell.number ? "true" : "false");
    } else if (type == COLUMN_REAL) {
        g_string_append(out, g_ascii_formatd(number, sizeof number, "%.15g", cell.real));
    } else if (type == COLUMN_ADDRESS) {
        g_snprintf(number, sizeof number, "0x%" PRIx64, cell.number);
        syntax->append_text(out, number);
    } else {
        text_append_number(out, cell.number);
    }
}

/* The flat columns that come from one cell. Places, names and small numbers repeat so often that
 * the text of each is made once. */
struct run {
    const struct flat_column *first, *end;
    GHashTable *texts; /* from the cell's bits to a GString */
};

#define SMALL_NUMBER 4096

static void append_run(GString *out, const struct syntax *syntax, const struct run *run,
                       bool starts_row, const union cell *row)
{
    for (const struct flat_column *flat = run->first; flat < run->end; flat++) {
        if (!starts_row || flat != run->first)
            g_string_append_c(out, ',');
        if (syntax->keyed) {
            g_string_append_c(out, '"');
            g_string_append(out, flat->key);
            g_string_append(out, "\":");
        }
        append_cell(out, syntax, flat->type, flat_cell(flat, row));
    }
}

static void append_repeating_run(GString *out, const struct syntax *syntax, const struct run *run,
                                 bool starts_row, const union cell *row)
{
    union cell cell = row[run->first->column];
    if (run->first->part == PLACE_NONE && !column_is_text(run->first->type) &&
        cell.number >= SMALL_NUMBER) {
        append_run(out, syntax, run, starts_row, row);
        return;
    }
    const GString *text = g_hash_table_lookup(run->texts, cell.pointer);
    if (text) {
        g_string_append_len(out, text->str, (gssize)text->len);
        return;
    }
    size_t start = out->len;
    append_run(out, syntax, run, starts_row, row);
    g_hash_table_insert(run->texts, (void *)cell.pointer,
                        g_string_new_len(out->str + start, (gssize)(out->len - start)));
}

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

void write_rows(const struct table *table, size_t limit, const struct syntax *syntax, FILE *stream)
{
    g_autoptr(GArray) columns = table_flatten(table);
    g_autofree struct run *runs = g_new(struct run, columns->len);
    size_t run_count = 0;
    for (size_t i = 0; i < columns->len; i++) {
        const struct flat_column *flat = &g_array_index(columns, struct flat_column, i);
        if (run_count == 0 || runs[run_count - 1].first->column != flat->column)
            runs[run_count++] =
                (struct run){flat, .texts = g_hash_table_new_full(NULL, NULL, NULL, free_text)};
        runs[run_count - 1].end = flat + 1;
    }

    g_autoptr(GString) out = g_string_new(NULL);
    limit = MIN(limit, table->row_count);
    for (size_t row = 0; row < limit; row++) {
        g_string_append(out, row == 0 ? syntax->first_row_start : syntax->row_start);
        for (size_t i = 0; i < run_count; i++)
            append_repeating_run(out, syntax, &runs[i], i == 0, table_row(table, row));
        g_string_append(out, syntax->row_end);
        if (out->len >= BLOCK_SIZE || row + 1 == limit) {
            fwrite(out->str, 1, out->len, stream);
            g_string_truncate(out, 0);
        }
    }
    for (size_t i = 0; i < run_count; i++)
        g_hash_table_unref(runs[i].texts);
}
