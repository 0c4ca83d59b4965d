/* The text form of the data view. */
#include "base/text.h"
#include "views/data.h"
#include "views/layout.h"
#include "views/present.h"

#include <inttypes.h>
#include <string.h>

#define HEAP_SITES_SHOWN 10
#define LAYOUTS_SHOWN 3
#define FOCUSED_LAYOUTS_SHOWN 10
#define INFERRED_MARK "~"
#define PAGE_BYTES 4096

struct listing {
    const struct report *report;
    struct grid *grid;
    bool shows_inferred, shows_spanning;
};

static void add_counts_cells(struct listing *listing, const union cell *row, enum style style)
{
    int64_t bytes = row[DATA_BYTES].number;
    grid_cell(listing->grid, style == STYLE_PLAIN ? STYLE_STRONG : style, "%s",
              format_bytes(bytes).text);
    grid_cell(listing->grid, STYLE_FAINT, "%s",
              format_share(bytes, report_total(listing->report, "bytes_accessed")).text);
    for (int column = DATA_READS; column <= DATA_WRITES; column++) {
        listing->shows_spanning |= data_touches(row, column) != row[column].number;
        grid_cell(listing->grid, style, "%s", format_brief_count(data_touches(row, column)).text);
    }
}

/* "a[].pos.y", or "buffer +16" for a raw offset. */
static void add_data_cell(struct listing *listing, const union cell *row)
{
    const struct profile_object *object = row[DATA_OBJECT].pointer;
    g_autoptr(GString) text = g_string_new(member_label(object, row[DATA_FIELD].text));
    if (!object->type->id && row[DATA_OFFSET].number != NO_NUMBER)
        g_string_append_printf(text, " +%" PRId64, row[DATA_OFFSET].number);
    bool is_path = text->str[0] == '/';
    grid_cell(listing->grid, STYLE_DATA, "%s", is_path ? path_base_name(text->str) : text->str);
}

static void add_type_cell(struct listing *listing, const union cell *row)
{
    bool is_inferred = row[DATA_TYPE_INFERRED].number;
    listing->shows_inferred |= is_inferred;
    grid_cell(listing->grid, row[DATA_TYPE].text ? STYLE_PLAIN : STYLE_FAINT, "%s%s",
              is_inferred ? INFERRED_MARK : "",
              row[DATA_TYPE].text
                  ?: report_is_by(listing->report, "type") ? "(no type)"
                                                           : "");
}

/* Two cells: the line or else the function, and what it called. */
static void add_place_cells(struct listing *listing, const struct location *location)
{
    bool has_line = location->line != NO_NUMBER;
    g_autofree char *where = has_line ? location_where(location) : location_name(location);
    g_autofree char *brief = has_line ? g_strdup(where) : name_without_parameters(where);
    grid_cell(listing->grid, has_line ? STYLE_PLACE : STYLE_NAME, "%s", brief);
    grid_cell(listing->grid, STYLE_PLAIN, "%s", location->via ?: "");
}

static void add_place_columns(struct grid *grid, const char *title)
{
    grid_column(grid, GRID_PATH, title);
    grid_column(grid, GRID_OPTIONAL_NAME, "Via");
}

static void add_origin_cells(struct listing *listing, const union cell *row)
{
    if (row[DATA_SITE].location) {
        add_place_cells(listing, row[DATA_SITE].location);
        return;
    }
    grid_cell(listing->grid, STYLE_PLACE, "%s", path_base_name(row[DATA_DEFINED_IN].text ?: ""));
    grid_blank(listing->grid);
}

static void add_range_cell(struct listing *listing, int64_t lowest, int64_t highest)
{
    if (lowest == NO_NUMBER)
        grid_blank(listing->grid);
    else if (highest == lowest || highest == NO_NUMBER)
        grid_cell(listing->grid, STYLE_PLAIN, "0x%" PRIx64, lowest);
    else
        grid_cell(listing->grid, STYLE_PLAIN, "0x%" PRIx64 "-%" PRIx64, lowest, highest);
}

static int64_t page_of(int64_t address)
{
    return address == NO_NUMBER ? NO_NUMBER : address & -PAGE_BYTES;
}

static void add_callers(struct listing *listing, const char *call_stack, int indent)
{
    g_auto(GStrv) callers = g_strsplit(call_stack ?: "", "\n", -1);
    for (char **caller = callers; *caller; caller++) {
        for (int i = 0; i < indent; i++)
            grid_blank(listing->grid);
        grid_span(listing->grid, STYLE_FAINT, "  called by %s", *caller);
    }
}

static void add_row(struct listing *listing, const union cell *row)
{
    const struct report *report = listing->report;
    add_counts_cells(listing, row, STYLE_PLAIN);
    if (report_is_by(report, "type")) {
        grid_cell(listing->grid, STYLE_PLAIN, "%s",
                  format_cell(COLUMN_COUNT, row[DATA_TYPE_SIZE]).text);
        grid_cell(listing->grid, STYLE_PLAIN, "%s",
                  format_cell(COLUMN_COUNT, row[DATA_BLOCKS]).text);
        add_type_cell(listing, row);
    } else if (report_is_by(report, "line")) {
        add_place_cells(listing, row[DATA_PLACE].location);
        add_data_cell(listing, row);
        grid_cell(listing->grid, STYLE_PLAIN, "%s",
                  format_cell(COLUMN_INTEGER, row[DATA_STRIDE]).text);
        add_range_cell(listing, row[DATA_ADDRESS_MIN].number, row[DATA_ADDRESS_MAX].number);
        add_range_cell(listing, page_of(row[DATA_PHYSICAL_MIN].number),
                       page_of(row[DATA_PHYSICAL_MAX].number));
    } else {
        grid_cell(listing->grid, STYLE_PLAIN, "%s", row[DATA_KIND].text ?: "");
        add_data_cell(listing, row);
        add_type_cell(listing, row);
        add_origin_cells(listing, row);
        add_callers(listing, row[DATA_CALL_STACK].text, 5);
    }
}

static void add_columns(const struct listing *listing)
{
    struct grid *grid = listing->grid;
    grid_column(grid, GRID_NUMBER, "Bytes");
    grid_column(grid, GRID_OPTIONAL_NUMBER, "Share");
    grid_column(grid, GRID_NUMBER, "Reads");
    grid_column(grid, GRID_NUMBER, "Writes");
    if (report_is_by(listing->report, "type")) {
        grid_column(grid, GRID_NUMBER, "Size");
        grid_column(grid, GRID_OPTIONAL_NUMBER, "Heap blocks");
        grid_column(grid, GRID_NAME, "Type");
    } else if (report_is_by(listing->report, "line")) {
        add_place_columns(grid, "Line");
        grid_column(grid, GRID_NAME, "Data");
        grid_column(grid, GRID_NUMBER, "Stride");
        grid_column(grid, GRID_WORD, "Addresses");
        grid_column(grid, GRID_WORD, "Physical pages");
    } else {
        grid_column(grid, GRID_WORD, "Kind");
        grid_column(grid, GRID_NAME, "Data");
        grid_column(grid, GRID_NAME, "Type");
        add_place_columns(grid, "From");
    }
}

static void add_to_sums(union cell *sums, const union cell *row)
{
    for (int column = DATA_BYTES; column <= DATA_WRITES; column++)
        sums[column].number = add_counts(sums[column].number, row[column].number);
}

/* What is in a frame but in no variable would top most lists, and says little. */
static bool is_folded(const struct report *report, const union cell *row)
{
    return !report->query->selection->locals && row[DATA_NAME].text &&
           row[DATA_NAME].text[0] == '[' && g_strcmp0(row[DATA_KIND].text, "stack") == 0;
}

static void print_accesses(struct listing *listing, struct page *page)
{
    const struct table *table = listing->report->table;
    g_autoptr(Grid) grid = listing->grid = grid_create();
    add_columns(listing);
    union cell others[DATA_COLUMN_COUNT] = {0}, folded[DATA_COLUMN_COUNT] = {0},
               all[DATA_COLUMN_COUNT] = {0};
    int64_t shown = 0, limit = (int64_t)report_row_limit(listing->report, table->row_count);
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        add_to_sums(all, row);
        if (is_folded(listing->report, row))
            add_to_sums(folded, row);
        else if (shown++ < limit)
            add_row(listing, row);
        else
            add_to_sums(others, row);
    }
    if (shown > limit) {
        add_counts_cells(listing, others, STYLE_FAINT);
        grid_span(grid, STYLE_FAINT, "in %s more row%s", format_count(shown - limit).text,
                  plural(shown - limit));
    }
    if (folded[DATA_BYTES].number) {
        add_counts_cells(listing, folded, STYLE_FAINT);
        grid_span(grid, STYLE_FAINT, "in the rest of frames (--locals shows them)");
    }
    add_counts_cells(listing, all, STYLE_STRONG);
    grid_span(grid, STYLE_STRONG, "in all");
    grid_print(grid, page);
}

static int compare_allocated(const void *left, const void *right)
{
    const union cell *a = *(const union cell *const *)left, *b = *(const union cell *const *)right;
    return compare_numbers(b[DATA_BYTES_ALLOCATED].number, a[DATA_BYTES_ALLOCATED].number);
}

static void print_heap_sites(struct listing *listing, struct page *page)
{
    const struct report *report = listing->report;
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    for (size_t i = 0; i < report->table->row_count; i++)
        if (table_row(report->table, i)[DATA_BLOCKS].number != NO_NUMBER)
            g_ptr_array_add(sites, table_row(report->table, i));
    if (!sites->len)
        return;
    if (!report->sort)
        g_ptr_array_sort(sites, compare_allocated);
    page_gap(page);
    int64_t blocks = report_total(report, "blocks");
    page_line(page, STYLE_STRONG, "Heap: %s in %s block%s, from %u site%s",
              format_bytes(report_total(report, "bytes_allocated")).text, format_count(blocks).text,
              plural(blocks), sites->len, plural(sites->len));
    g_autoptr(Grid) grid = listing->grid = grid_create();
    grid_column(grid, GRID_NUMBER, "Allocated");
    grid_column(grid, GRID_NUMBER, "Blocks");
    grid_column(grid, GRID_NUMBER, "Peak");
    grid_column(grid, GRID_NAME, "Data");
    grid_column(grid, GRID_NAME, "Type");
    add_place_columns(grid, "From");
    size_t limit = report_row_limit(report, sites->len);
    for (size_t i = 0; i < (report->query->selection->top ? limit : MIN(limit, HEAP_SITES_SHOWN));
         i++) {
        const union cell *row = sites->pdata[i];
        grid_cell(grid, STYLE_STRONG, "%s", format_bytes(row[DATA_BYTES_ALLOCATED].number).text);
        grid_cell(grid, STYLE_PLAIN, "%s", format_count(row[DATA_BLOCKS].number).text);
        grid_cell(grid, STYLE_PLAIN, "%s", format_bytes(row[DATA_PEAK_BYTES].number).text);
        add_data_cell(listing, row);
        add_type_cell(listing, row);
        add_origin_cells(listing, row);
        add_callers(listing, row[DATA_CALL_STACK].text, 3);
    }
    grid_print(grid, page);
}

void data_print(const struct report *report, struct page *page)
{
    if (report->table->row_count == 0) {
        report_print_table(report, page);
        return;
    }
    struct listing listing = {.report = report};
    print_accesses(&listing, page);
    if (report_is_by(report, "object") || report_is_by(report, "stack"))
        print_heap_sites(&listing, page);
    if (report_is_by(report, "field"))
        layouts_print(g_array_index(report->sections, struct section, 0).table,
                      report->query->selection->focus ? FOCUSED_LAYOUTS_SHOWN : LAYOUTS_SHOWN,
                      page);
    if (listing.shows_inferred || listing.shows_spanning)
        page_gap(page);
    if (listing.shows_spanning)
        page_paragraph(page, STYLE_FAINT,
                       "An access that spans members counts for each of them, and once in all.");
    if (listing.shows_inferred) {
        page_paragraph(page, STYLE_FAINT,
                       INFERRED_MARK " marks a type that is inferred from the pointers to the "
                                     "blocks. To give another, record with --heap-type.");
    }
}
