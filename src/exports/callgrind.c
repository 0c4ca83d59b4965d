/* The Callgrind format: costs by line and calls with their inclusive cost, as one part. Code is
 * listed under the function that holds it, with `fi=` for the files of what was inlined. */
#include "exports/costs.h"

#include "base/text.h"

#include <inttypes.h>

enum name_space {
    NAMES_OF_BINARIES,
    NAMES_OF_FILES,
    NAMES_OF_FUNCTIONS,
    NAME_SPACES
};

struct writer {
    const struct sheet *sheet;
    GString *text;
    GHashTable *numbers[NAME_SPACES]; /* interned name to its number */
    const struct profile_function *function;
    const struct profile_file *file;
};

/* A name is spelled once, and goes by a number from then on. */
static void write_name(struct writer *writer, const char *key, enum name_space space,
                       const char *name)
{
    GHashTable *numbers = writer->numbers[space];
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    bool is_new = !number;
    if (is_new) {
        number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(number));
    }
    text_append_number(g_string_append(g_string_append(writer->text, key), "=("), number);
    g_string_append_c(writer->text, ')');
    if (is_new)
        export_line(writer->text, " ", name && *name ? name : "???");
    else
        g_string_append_c(writer->text, '\n');
}

static void move_to(struct writer *writer, const struct profile_place *place)
{
    const struct profile_function *host = place->host;
    if (!writer->function || host != writer->function) {
        g_string_append_c(writer->text, '\n');
        if (!writer->function || host->binary != writer->function->binary)
            write_name(writer, "ob", NAMES_OF_BINARIES, host->binary->path);
        write_name(writer, "fl", NAMES_OF_FILES, host->file->path);
        write_name(writer, "fn", NAMES_OF_FUNCTIONS, sheet_name(writer->sheet, host));
        writer->function = host;
        writer->file = host->file;
    }
    if (place->file != writer->file)
        write_name(writer, "fi", NAMES_OF_FILES, place->file->path);
    writer->file = place->file;
}

static void write_call(struct writer *writer, const struct cost_row *row)
{
    const struct profile_function *callee = row->callee;
    if (callee->binary != writer->function->binary)
        write_name(writer, "cob", NAMES_OF_BINARIES, callee->binary->path);
    if (callee->file != writer->file)
        write_name(writer, "cfi", NAMES_OF_FILES, callee->file->path);
    write_name(writer, "cfn", NAMES_OF_FUNCTIONS, sheet_name(writer->sheet, callee));
    /* A call that began before the part is written as one call: after `calls=0`,
     * callgrind_annotate would book its whole cost as the caller's own. */
    g_string_append_printf(writer->text, "calls=%" PRId64 " %" PRId64 "\n", MAX(row->calls, 1),
                           MAX(callee->line, 0));
}

static int compare_rows(const void *left, const void *right)
{
    const struct cost_row *a = *(struct cost_row *const *)left;
    const struct cost_row *b = *(struct cost_row *const *)right;
    const struct profile_place *p = a->place, *q = b->place;
    return compare_numbers(p->host->binary->id, q->host->binary->id)             ?:
           compare_numbers(p->host->id, q->host->id)                             ?:
           compare_numbers(p->file != p->host->file, q->file != q->host->file)   ?:
           compare_numbers(p->file->id, q->file->id)                             ?:
           compare_numbers(p->line, q->line)                                     ?:
           compare_numbers(a->callee ? a->callee->id : -1, b->callee ? b->callee->id : -1) ?:
           compare_numbers(p->id, q->id);
}

static bool write_callgrind(struct query *query, GString *text, GError **error)
{
    g_autoptr(Sheet) sheet = sheet_create(query, error);
    if (!sheet)
        return false;
    /* Flows alone are worth a file. */
    bool has_flows = profile_has_analysis(query->profile, "flow");
    if (!sheet_add_lines(sheet, false, has_flows ? NULL : error) && !has_flows)
        return false;
    sheet_add_flows(sheet);
    sheet_add_calls(sheet);
    sheet_finish(sheet);
    g_ptr_array_sort(sheet->rows, compare_rows);

    g_string_append(text, "# callgrind format\nversion: 1\ncreator: bandsaw " BANDSAW_VERSION "\n");
    sheet_write_description(sheet, text);
    g_string_append(text, "positions: line\n");
    sheet_write_events(sheet, true, text);
    sheet_write_totals(sheet, "summary:", text);

    struct writer writer = {.sheet = sheet, .text = text};
    for (int space = 0; space < NAME_SPACES; space++)
        writer.numbers[space] = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sheet->rows->len; i++) {
        const struct cost_row *row = sheet->rows->pdata[i];
        move_to(&writer, row->place);
        if (row->callee)
            write_call(&writer, row);
        sheet_write_costs(sheet, row->place->line, row, text);
    }
    for (int space = 0; space < NAME_SPACES; space++)
        g_hash_table_unref(writer.numbers[space]);
    sheet_write_totals(sheet, "\ntotals:", text);
    return true;
}

const struct exporter callgrind_export = {
    .name = "callgrind",
    .purpose = "lines, calls and flow bytes, for KCachegrind and callgrind_annotate",
    .write = write_callgrind,
};
