#include "views/layout.h"

#include "base/text.h"
#include "views/data.h"
#include "views/present.h"

#include <inttypes.h>
#include <string.h>

#define CACHE_LINE 64
/* A longer run of unused members takes one line of text. */
#define MOST_UNUSED_LISTED 6

enum {
    LAYOUT_TYPE_ROW,
    LAYOUT_TYPE,
    LAYOUT_TYPE_SIZE,
    LAYOUT_FIELD,
    LAYOUT_FIELD_TYPE,
    LAYOUT_OFFSET,
    LAYOUT_SIZE,
    LAYOUT_CACHE_LINE,
    LAYOUT_PADDING,
    LAYOUT_USED,
    LAYOUT_READS, /* these four in the order of the data view; with spanning accesses */
    LAYOUT_WRITES,
    LAYOUT_BYTES_READ,
    LAYOUT_BYTES_WRITTEN,
    LAYOUT_COLUMN_COUNT
};

#define COUNTS (LAYOUT_COLUMN_COUNT - LAYOUT_READS)

static const struct column columns[] = {
    [LAYOUT_TYPE_ROW] = {"type_row", NULL, COLUMN_POINTER, .role = ROLE_KEY},
    [LAYOUT_TYPE] = {"type", NULL, COLUMN_NAME, .role = ROLE_KEY},
    [LAYOUT_TYPE_SIZE] = {"type_size", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [LAYOUT_FIELD] = {"field", NULL, COLUMN_NAME, .role = ROLE_KEY},
    [LAYOUT_FIELD_TYPE] = {"field_type", NULL, COLUMN_NAME, .role = ROLE_DETAIL},
    [LAYOUT_OFFSET] = {"offset", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [LAYOUT_SIZE] = {"size", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [LAYOUT_CACHE_LINE] = {"cache_line", NULL, COLUMN_INTEGER, .role = ROLE_DETAIL},
    [LAYOUT_PADDING] = {"padding", NULL, COLUMN_BOOLEAN, .role = ROLE_KEY},
    [LAYOUT_USED] = {"used", NULL, COLUMN_BOOLEAN, .role = ROLE_DETAIL},
    [LAYOUT_READS] = {"reads", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [LAYOUT_WRITES] = {"writes", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [LAYOUT_BYTES_READ] = {"bytes_read", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [LAYOUT_BYTES_WRITTEN] = {"bytes_written", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
};

struct member_counts {
    const struct profile_field *field;
    int64_t counts[COUNTS];
};

struct struct_counts {
    const struct profile_type *type;
    int64_t bytes;
    GPtrArray *members; /* struct member_counts */
};

static int compare_structs(const void *left, const void *right)
{
    const struct struct_counts *a = left, *b = right;
    return compare_numbers(b->bytes, a->bytes) ?: compare_texts(a->type->name, b->type->name) ?:
           compare_numbers(a->type->id, b->type->id);
}

static int64_t end_of(const struct profile_field *field)
{
    return add_counts(field->offset, field->size);
}

/* A union comes before its members, which keep the order of their declaration. */
static int compare_members(const void *left, const void *right)
{
    const struct profile_field *a = (*(struct member_counts *const *)left)->field;
    const struct profile_field *b = (*(struct member_counts *const *)right)->field;
    return compare_numbers(a->offset, b->offset) ?: compare_numbers(a->id, b->id);
}

static void add_layout_row(struct table *table, const struct profile_type *type,
                           const struct member_counts *member, bool is_used)
{
    const struct profile_field *field = member->field;
    union cell row[LAYOUT_COLUMN_COUNT] = {
        [LAYOUT_TYPE_ROW].pointer = type,
        [LAYOUT_TYPE].text = type->name,
        [LAYOUT_TYPE_SIZE].number = type->size,
        [LAYOUT_FIELD].text = field->name,
        [LAYOUT_FIELD_TYPE].text = field->type_name,
        [LAYOUT_OFFSET].number = field->offset,
        [LAYOUT_SIZE].number = field->size,
        [LAYOUT_CACHE_LINE].number = field->offset / CACHE_LINE,
        [LAYOUT_PADDING].number = !field->id,
        [LAYOUT_USED].number = is_used,
    };
    for (int i = 0; i < COUNTS; i++)
        row[LAYOUT_READS + i].number = member->counts[i];
    table_add(table, row);
}

static void add_padding(struct table *table, const struct profile_type *type, int64_t start,
                        int64_t end)
{
    if (start >= end)
        return;
    struct profile_field padding = {.offset = start, .size = end - start};
    add_layout_row(table, type, &(struct member_counts){.field = &padding}, false);
}

static void add_struct(struct table *table, const struct struct_counts *counts)
{
    g_ptr_array_sort(counts->members, compare_members);
    /* The members of an array of structs are listed once, and its other elements are no padding. */
    int64_t end = 0, copies_end = 0, used_end = 0;
    for (guint i = 0; i < counts->members->len; i++) {
        const struct member_counts *member = counts->members->pdata[i];
        const struct profile_field *field = member->field;
        add_padding(table, counts->type, field->offset < copies_end ? end : MAX(end, copies_end),
                    field->offset);
        /* Accesses that fit several members of a union count for the union. */
        bool has_bytes = member->counts[2] || member->counts[3];
        add_layout_row(table, counts->type, member, has_bytes || field->offset < used_end);
        used_end = has_bytes && i + 1 < counts->members->len && end <= field->offset ? end_of(field)
                                                                                     : used_end;
        end = MAX(end, end_of(field));
        copies_end = MAX(copies_end, add_counts(field->offset, MAX(field->extent, 0)));
    }
    add_padding(table, counts->type, MAX(end, copies_end), counts->type->size);
}

struct table *layouts_create(const struct report *report)
{
    const struct profile *profile = report->query->profile;
    g_autofree struct member_counts *members = g_new0(struct member_counts, profile->field_count);
    g_autofree struct struct_counts *structs = g_new0(struct struct_counts, profile->type_count);
    for (size_t i = 0; i < report->table->row_count; i++) {
        const union cell *row = table_row(report->table, i);
        const struct profile_field *field = row[DATA_MEMBER].pointer;
        int64_t *counts = members[field - profile->fields].counts;
        for (int k = 0; k < COUNTS; k++)
            counts[k] = add_counts(counts[k], k < 2 ? data_touches(row, DATA_READS + k)
                                                    : row[DATA_READS + k].number);
        struct struct_counts *owner = &structs[field->type - profile->types];
        owner->bytes = add_counts(owner->bytes, field->name ? row[DATA_BYTES].number : 0);
    }
    for (size_t i = 0; i < profile->type_count; i++) {
        structs[i].type = &profile->types[i];
        structs[i].members = g_ptr_array_new();
    }
    for (size_t i = 1; i < profile->field_count; i++) {
        const struct profile_field *field = members[i].field = &profile->fields[i];
        if (field->offset >= 0 && field->size >= 0)
            g_ptr_array_add(structs[field->type - profile->types].members, &members[i]);
    }

    qsort(structs, profile->type_count, sizeof *structs, compare_structs);
    struct table *table = table_create(columns, LAYOUT_COLUMN_COUNT);
    for (size_t i = 0; i < profile->type_count; i++) {
        if (structs[i].bytes && structs[i].type->id)
            add_struct(table, &structs[i]);
        g_ptr_array_unref(structs[i].members);
    }
    table_merge(table);
    return table;
}

/* ---- Text ---- */

static bool is_unused_member(const union cell *row)
{
    return !row[LAYOUT_USED].number && !row[LAYOUT_PADDING].number;
}

static void print_heading(const struct table *layouts, size_t first, size_t end, struct page *page)
{
    int64_t padding = 0, unused = 0, members = 0;
    for (size_t i = first; i < end; i++) {
        const union cell *row = table_row(layouts, i);
        padding = add_counts(padding, row[LAYOUT_PADDING].number ? row[LAYOUT_SIZE].number : 0);
        members += !row[LAYOUT_PADDING].number;
        unused += is_unused_member(row);
    }
    const union cell *row = table_row(layouts, first);
    g_autofree char *printable = text_printable(row[LAYOUT_TYPE].text ?: "");
    g_autofree char *name = text_shorten_name(printable, page->width / 2);
    page_gap(page);
    page_add(page, STYLE_DATA, "%s", name);
    page_line(page, STYLE_PLAIN,
              ": %s bytes, %s of padding; %" PRId64 " of %" PRId64 " member%s never used",
              format_count(MAX(row[LAYOUT_TYPE_SIZE].number, 0)).text, format_count(padding).text,
              unused, members, plural(members));
}

static void add_member(struct grid *grid, const union cell *row)
{
    enum style style = row[LAYOUT_USED].number ? STYLE_PLAIN : STYLE_FAINT;
    int64_t bytes = add_counts(row[LAYOUT_BYTES_READ].number, row[LAYOUT_BYTES_WRITTEN].number);
    grid_cell(grid, style, "%" PRId64, row[LAYOUT_OFFSET].number);
    grid_cell(grid, style, "%" PRId64, row[LAYOUT_SIZE].number);
    grid_cell(grid, style, "%s", bytes ? format_count(row[LAYOUT_READS].number).text : "");
    grid_cell(grid, style, "%s", bytes ? format_count(row[LAYOUT_WRITES].number).text : "");
    grid_cell(grid, STYLE_STRONG, "%s", bytes ? format_bytes(bytes).text : "");
    if (row[LAYOUT_PADDING].number) {
        grid_span(grid, STYLE_FAINT, "(padding)");
        return;
    }
    grid_cell(grid, bytes ? STYLE_DATA : style, "%s", row[LAYOUT_FIELD].text ?: "(any member)");
    grid_cell(grid, style, "%s", row[LAYOUT_FIELD_TYPE].text ?: "");
    grid_cell(grid, STYLE_WARNING, "%s",
              !row[LAYOUT_USED].number            ? "never used"
              : !bytes                            ? ""
              : !row[LAYOUT_BYTES_READ].number    ? "never read"
              : !row[LAYOUT_BYTES_WRITTEN].number ? "never written"
                                                  : "");
}

/* Adds one line for the rows from `first` on, if many of them in a row are unused. Returns the
 * number of those rows, or 0. */
static size_t add_unused_run(struct grid *grid, const struct table *layouts, size_t first,
                             size_t end)
{
    size_t last = first, members = 0;
    for (size_t i = first; i < end && !table_row(layouts, i)[LAYOUT_USED].number; i++) {
        members += is_unused_member(table_row(layouts, i));
        last = is_unused_member(table_row(layouts, i)) ? i : last;
    }
    if (members <= MOST_UNUSED_LISTED || !is_unused_member(table_row(layouts, first)))
        return 0;
    grid_cell(grid, STYLE_FAINT, "%" PRId64, table_row(layouts, first)[LAYOUT_OFFSET].number);
    for (int i = 0; i < 4; i++)
        grid_blank(grid);
    grid_span(grid, STYLE_FAINT, "%zu members never used, from %s to %s", members,
              table_row(layouts, first)[LAYOUT_FIELD].text ?: "",
              table_row(layouts, last)[LAYOUT_FIELD].text ?: "");
    return last + 1 - first;
}

static void print_struct(const struct table *layouts, size_t first, size_t end, struct page *page)
{
    print_heading(layouts, first, end, page);
    g_autoptr(Grid) grid = grid_create();
    static const char *const numbers[] = {"Offset", "Size", "Reads", "Writes", "Bytes"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        grid_column(grid, GRID_NUMBER, numbers[i]);
    grid_column(grid, GRID_NAME, "Member");
    grid_column(grid, GRID_NAME, "Type");
    grid_column(grid, GRID_WORD, "");
    int64_t cache_line = 0;
    for (size_t i = first; i < end;) {
        const union cell *row = table_row(layouts, i);
        if (row[LAYOUT_CACHE_LINE].number > cache_line) {
            cache_line = row[LAYOUT_CACHE_LINE].number;
            grid_span(grid, STYLE_FAINT, "────── cache line %" PRId64 ", from offset %" PRId64,
                      cache_line, cache_line * CACHE_LINE);
        }
        size_t folded = add_unused_run(grid, layouts, i, end);
        if (!folded)
            add_member(grid, row);
        i += MAX(folded, 1);
    }
    grid_print(grid, page);
}

void layouts_print(const struct table *layouts, size_t limit, struct page *page)
{
    size_t types = 0;
    for (size_t first = 0, end = 0; first < layouts->row_count; first = end) {
        const void *type = table_row(layouts, first)[LAYOUT_TYPE_ROW].pointer;
        while (end < layouts->row_count && table_row(layouts, end)[LAYOUT_TYPE_ROW].pointer == type)
            end++;
        if (types++ < limit)
            print_struct(layouts, first, end, page);
    }
    if (types > limit) {
        page_gap(page);
        page_paragraph(page, STYLE_FAINT, "%zu more struct%s; see one with --focus TYPE.",
                       types - limit, plural((int64_t)(types - limit)));
    }
}
