/* The text form of the `align` view: grids of size by alignment, and the places that do worst. */
#include "views/align.h"
#include "views/present.h"

#define GRID_COLUMNS 7 /* alignments 1 to 64, the last with all above it */
#define OVERVIEW_ROWS 5

struct tallied {
    int64_t count, misaligned;
};

/* The accesses of one direction and size. */
struct grid_row {
    int64_t size;
    struct tallied all, by_alignment[GRID_COLUMNS];
};

static void tally_row(struct tallied *sum, const union cell *row)
{
    sum->count = add_counts(sum->count, row[ALIGN_COUNT].number);
    sum->misaligned = add_counts(sum->misaligned, row[ALIGN_MISALIGNED_COUNT].number);
}

static int compare_sizes(const void *a, const void *b, void *unused)
{
    return compare_numbers(*(const int64_t *)a, *(const int64_t *)b);
}

/* A tree of struct grid_row by size. */
static GTree *gather_sizes(const struct table *table, const char *access, struct tallied *total)
{
    GTree *sizes = g_tree_new_full(compare_sizes, NULL, NULL, g_free);
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        if (!g_str_equal(row[ALIGN_ACCESS].text, access))
            continue;
        struct grid_row *sized = g_tree_lookup(sizes, &row[ALIGN_SIZE].number);
        if (!sized) {
            sized = g_new0(struct grid_row, 1);
            sized->size = row[ALIGN_SIZE].number;
            g_tree_insert(sizes, &sized->size, sized);
        }
        size_t column = MIN(g_bit_storage(row[ALIGN_ALIGNMENT].number), GRID_COLUMNS) - 1;
        tally_row(&sized->by_alignment[column], row);
        tally_row(&sized->all, row);
        tally_row(total, row);
    }
    return sizes;
}

static gboolean add_grid_row(void *size, void *value, void *grid)
{
    const struct grid_row *row = value;
    grid_cell(grid, STYLE_STRONG, "%s", format_count(row->size).text);
    for (int column = 0; column < GRID_COLUMNS; column++) {
        struct tallied cell = row->by_alignment[column];
        if (!cell.count)
            grid_cell(grid, STYLE_FAINT, "· ");
        else
            grid_cell(grid, cell.misaligned ? STYLE_WARNING : STYLE_PLAIN, "%s%c",
                      format_brief_count(cell.count).text, cell.misaligned ? '*' : ' ');
    }
    grid_cell(grid, STYLE_PLAIN, "%s", format_brief_count(row->all.count).text);
    grid_cell(grid, STYLE_PLAIN, "%s",
              row->all.misaligned ? format_share(row->all.misaligned, row->all.count).text : "");
    return false;
}

static void print_grid(const struct table *table, const char *access, const char *title,
                       struct page *page)
{
    struct tallied total = {0};
    g_autoptr(GTree) sizes = gather_sizes(table, access, &total);
    if (!total.count)
        return;
    page_gap(page);
    page_line(page, STYLE_STRONG, "%s by size and alignment, in bytes: %s, %s misaligned", title,
              format_count(total.count).text, format_share(total.misaligned, total.count).text);
    g_autoptr(Grid) grid = grid_create();
    grid_column(grid, GRID_NUMBER, "Size");
    static const char *const titles[GRID_COLUMNS] = {"1 ", "2 ", "4 ", "8 ", "16 ", "32 ", "64+"};
    for (int column = 0; column < GRID_COLUMNS; column++)
        grid_column(grid, GRID_NUMBER, titles[column]);
    grid_column(grid, GRID_OPTIONAL_NUMBER, "All");
    grid_column(grid, GRID_NUMBER, "Misaligned");
    g_tree_foreach(sizes, add_grid_row, grid);
    grid_print(grid, page);
}

static void add_amounts(struct grid *grid, const union cell *row, size_t rank, enum style style)
{
    static const enum align_column order[] = {ALIGN_MISALIGNED_COUNT, ALIGN_LINE_SPLITS,
                                              ALIGN_PAGE_SPLITS, ALIGN_COUNT};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        grid_cell(grid, order[i] == rank && style == STYLE_PLAIN ? STYLE_STRONG : style, "%s",
                  format_count(row[order[i]].number).text);
}

static bool is_listed(const struct table *table, const union cell *row)
{
    return row[table->rank].number > 0 ||
           (table->rank == ALIGN_MISALIGNED_COUNT && row[ALIGN_LINE_SPLITS].number > 0);
}

static void print_places(const struct table *table, bool own, const char *title, size_t limit,
                         struct page *page)
{
    g_autoptr(Grid) grid = grid_create();
    grid_column(grid, GRID_NUMBER, "Misaligned");
    grid_column(grid, GRID_NUMBER, "Line splits");
    grid_column(grid, GRID_NUMBER, "Page splits");
    grid_column(grid, GRID_OPTIONAL_NUMBER, "Accesses");
    grid_column(grid, GRID_WORD, "Mostly");
    grid_place_columns(grid, "Place");

    size_t listed = 0;
    union cell rest[ALIGN_COLUMNS] = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        if (row[ALIGN_OWN].number != own || !is_listed(table, row))
            continue;
        if (listed++ >= limit) {
            for (size_t column = ALIGN_COUNT; column < ALIGN_COLUMNS; column++)
                rest[column].number = add_counts(rest[column].number, row[column].number);
            continue;
        }
        add_amounts(grid, row, table->rank, STYLE_PLAIN);
        grid_cell(grid, STYLE_PLAIN, "%s %s@%s", row[ALIGN_ACCESS].text,
                  format_count(row[ALIGN_SIZE].number).text,
                  format_count(row[ALIGN_ALIGNMENT].number).text);
        grid_place(grid, row[ALIGN_PLACE].location);
    }
    if (listed > limit) {
        add_amounts(grid, rest, table->rank, STYLE_FAINT);
        grid_span(grid, STYLE_FAINT, "%s more", format_count(listed - limit).text);
    }
    page_gap(page);
    page_line(page, STYLE_STRONG, "%s%s", title, listed ? "" : ": none");
    if (listed)
        grid_print(grid, page);
}

/* Without any, the table by line would only repeat the one by function. */
static bool has_own_lines(const struct table *table)
{
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        if (row[ALIGN_OWN].number && row[ALIGN_PLACE].location->line != NO_NUMBER)
            return true;
    }
    return false;
}

static void print_totals(const struct report *report, struct page *page)
{
    int64_t count = report_total(report, "count");
    int64_t misaligned = report_total(report, "misaligned_count");
    if (!count) {
        page_line(page, STYLE_STRONG, "No accesses");
        return;
    }
    page_paragraph(page, STYLE_STRONG,
                   "%s accesses: %s misaligned (%s), %s split a cache line, %s split a page",
                   format_count(count).text, format_count(misaligned).text,
                   format_share(misaligned, count).text,
                   format_count(report_total(report, "line_splits")).text,
                   format_count(report_total(report, "page_splits")).text);
}

static void print_legend(const struct report *report, struct page *page)
{
    const struct align_rule *rule = &((const struct align_details *)report->details)->rule;
    g_autofree char *cap =
        rule->cap ? g_strdup_printf(" or %d bytes, whichever is less", (int)rule->cap) : NULL;
    page_gap(page);
    page_paragraph(page, STYLE_FAINT,
                   "Misaligned%s: aligned to less than %s rounded down to a power of two%s "
                   "(--misaligned changes that). 8@4 is 8 bytes at an alignment of 4. Lines are "
                   "64 bytes and pages 4,096.",
                   report_is_by(report, "size") ? " (*)" : "",
                   rule->by_element ? "the size of one element" : "the size", cap ? cap : "");
}

void align_print(const struct report *report, struct page *page)
{
    const struct align_details *details = report->details;
    struct table *const *places = details->places;
    print_totals(report, page);
    if (report_is_by(report, "size")) {
        print_grid(report->table, "read", "Reads", page);
        print_grid(report->table, "write", "Writes", page);
        size_t limit =
            report->query->selection->top ? report_row_limit(report, SIZE_MAX) : OVERVIEW_ROWS;
        if (has_own_lines(places[GRAIN_LINE]))
            print_places(places[GRAIN_LINE], true, "Worst lines of own code", limit, page);
        print_places(places[GRAIN_FUNCTION], true, "Worst functions of own code", limit, page);
        print_places(places[GRAIN_FUNCTION], false, "Worst functions of the runtime", limit, page);
    } else {
        size_t limit = report_row_limit(report, places[report->grain]->row_count);
        print_places(places[report->grain], true, "Own code", limit, page);
        print_places(places[report->grain], false, "Runtime", limit, page);
    }
    print_legend(report, page);
}
