/* The Cachegrind format, which is strict about its header and its summary, and two uses of it: for
 * code with tags that name data, and for data in the place of code. */
#include "exports/costs.h"

#include "base/text.h"
#include "views/present.h"

/* Where a row goes in the file. */
struct entry {
    const char *file, *function; /* interned */
    int64_t line;
    const struct cost_row *row;
};

typedef struct entry entry_maker(const struct sheet *sheet, const struct cost_row *row);

static int64_t object_id(const struct cost_row *row)
{
    return row->object ? row->object->id : NO_NUMBER;
}

/* In each function the lines with tags come last, so no tag can be taken to cover the others. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const struct cost_row *p = a->row, *q = b->row;
    return compare_texts(a->file, b->file) ?: compare_texts(a->function, b->function) ?:
           compare_numbers(p->object != NULL, q->object != NULL) ?:
           compare_numbers(a->line, b->line) ?: compare_numbers(object_id(p), object_id(q)) ?:
           (p->field ? compare_numbers(p->field->id, q->field->id) : 0) ?:
           (p->place ? compare_numbers(p->place->id, q->place->id) : 0);
}

/* As comments, since readers warn about keys that they do not know, or give up. */
static void write_tags(const struct cost_row *row, GString *text)
{
    export_line(text, "#dt=", row->object->type->name ?: "???");
    export_line(text, "#vr=", row->object->name ?: "???");
    if (row->field->name)
        export_line(text, "#member=", row->field->name);
    if (row->field->offset != NO_NUMBER) {
        text_append_number(g_string_append(text, "#offset="), row->field->offset);
        g_string_append_c(text, '\n');
    }
}

static void write_file(struct sheet *sheet, entry_maker *make_entry, GString *text)
{
    sheet_finish(sheet);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    for (guint i = 0; i < sheet->rows->len; i++) {
        struct entry entry = make_entry(sheet, sheet->rows->pdata[i]);
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);

    sheet_write_description(sheet, text);
    sheet_write_events(sheet, false, text);
    const struct entry *previous = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        bool is_new_file = !previous || entry->file != previous->file;
        if (is_new_file)
            export_line(text, "fl=", entry->file ?: "???");
        if (is_new_file || entry->function != previous->function)
            export_line(text, "fn=", entry->function ?: "???");
        if (entry->row->place && entry->row->object)
            write_tags(entry->row, text);
        sheet_write_costs(sheet, entry->line, entry->row, text);
        previous = entry;
    }
    sheet_write_totals(sheet, "summary:", text);
}

static struct entry code_entry(const struct sheet *sheet, const struct cost_row *row)
{
    const struct profile_place *place = row->place;
    return (struct entry){place->file->path, sheet_name(sheet, place->host), place->line, row};
}

static bool write_code(struct query *query, GString *text, GError **error)
{
    g_autoptr(Sheet) sheet = sheet_create(query, error);
    if (!sheet || !sheet_add_lines(sheet, true, error))
        return false;
    write_file(sheet, code_entry, text);
    return true;
}

static struct entry data_entry(const struct sheet *sheet, const struct cost_row *row)
{
    const struct profile_object *object = row->object;
    struct entry entry = {.file = object->type->name,
                          .function = row->field->name,
                          .line = add_counts(MAX(row->field->offset, -1), 1),
                          .row = row};
    if (!entry.file) {
        g_autofree char *kind = g_strdup_printf("[%s, no type]", object->kind ?: "unknown");
        entry.file = g_intern_string(kind);
    }
    if (!entry.function || !*entry.function) {
        const char *owner = object->function->name;
        g_autofree char *name =
            g_strconcat(object_label(object) ?: "???", owner ? " in " : NULL, owner, NULL);
        entry.function = g_intern_string(name);
    }
    return entry;
}

static bool write_data(struct query *query, GString *text, GError **error)
{
    if (!require_analysis(query->profile, "data", "this export", error))
        return false;
    g_autoptr(Sheet) sheet = sheet_create(query, error);
    if (!sheet)
        return false;
    sheet_add_data(sheet);
    write_file(sheet, data_entry, text);
    return true;
}

const struct exporter cachegrind_export = {
    .name = "cachegrind",
    .purpose = "lines, with tags that name their data, for cg_annotate",
    .write = write_code,
};

const struct exporter cachegrind_data_export = {
    .name = "cachegrind-data",
    .purpose = "types as files and members as functions, for KCachegrind",
    .write = write_data,
};
