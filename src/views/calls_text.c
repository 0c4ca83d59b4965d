/* The calls view as text: the flat profile, arcs, and a function's callers and callees. */
#include "base/text.h"
#include "views/calls.h"
#include "views/present.h"

/* So many of the focused functions get their callers and callees listed. */
#define FUNCTIONS_IN_DETAIL 5

enum shown_ends {
    SHOW_CALLER = 1,
    SHOW_CALLEE = 2
};

static void add_name(struct grid *grid, const struct location *function, bool shown)
{
    g_autofree char *name = function ? location_name(function) : g_strdup("[start or signal]");
    if (shown && function && !function->function->name && function->binary->path)
        grid_cell(grid, STYLE_NAME, "%s+%s", path_base_name(function->binary->path), name);
    else
        grid_cell(grid, STYLE_NAME, "%s", shown ? name : "");
}

/* `arcs` holds rows of a table by arc. */
static void print_arcs(const struct report *report, const GPtrArray *arcs, unsigned ends,
                       struct page *page)
{
    g_autoptr(Grid) grid = grid_create();
    grid_column(grid, GRID_NUMBER, "Calls");
    grid_column(grid, GRID_NUMBER, "Instructions inside");
    grid_column(grid, GRID_NAME, "Caller");
    grid_column(grid, GRID_NAME, "Callee");
    grid_column(grid, GRID_PATH, "Call site");
    grid_column(grid, GRID_TEXT, "");

    size_t limit = report_row_limit(report, arcs->len);
    for (size_t i = 0; i < limit; i++) {
        const union cell *row = arcs->pdata[i];
        const struct location *site = row[ARC_SITE_PLACE].location;
        g_autofree char *where = site ? location_where(site) : g_strdup("");
        const char *source = site ? location_source(report->query->profile, site) : NULL;
        grid_cell(grid, STYLE_PLAIN, "%s", format_count(row[ARC_CALLS].number).text);
        grid_cell(grid, STYLE_PLAIN, "%s",
                  format_count(row[ARC_INCLUSIVE_INSTRUCTIONS].number).text);
        add_name(grid, row[ARC_CALLER_PLACE].location, ends & SHOW_CALLER);
        add_name(grid, row[ARC_CALLEE_PLACE].location, ends & SHOW_CALLEE);
        grid_cell(grid, STYLE_PLACE, "%s", where);
        grid_span(grid, STYLE_FAINT, "%s", source ? source : "");
    }

    int64_t others = (int64_t)(arcs->len - limit), other_calls = 0;
    for (size_t i = limit; i < arcs->len; i++)
        other_calls =
            add_counts(other_calls, ((const union cell *)arcs->pdata[i])[ARC_CALLS].number);
    if (others > 0) {
        grid_cell(grid, STYLE_FAINT, "%s", format_count(other_calls).text);
        grid_blank(grid);
        grid_span(grid, STYLE_FAINT, "in %s more arc%s", format_count(others).text, plural(others));
    }
    grid_print(grid, page);
}

/* The arcs with the function at one end, or all of them if it is null. */
static GPtrArray *select_arcs(const struct table *arcs, enum arc_column end,
                              const struct location *function)
{
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < arcs->row_count; i++) {
        const struct location *location = table_row(arcs, i)[end].location;
        if (!function || (location && location->identity == function->identity))
            g_ptr_array_add(rows, table_row(arcs, i));
    }
    return rows;
}

static void print_neighbours(const struct report *report, const struct location *function,
                             enum shown_ends end, struct page *page)
{
    const struct table *all = g_array_index(report->sections, struct section, 0).table;
    g_autoptr(GPtrArray) arcs =
        select_arcs(all, end == SHOW_CALLER ? ARC_CALLEE_PLACE : ARC_CALLER_PLACE, function);
    if (arcs->len == 0)
        return;
    page_gap(page);
    page_add(page, STYLE_STRONG, "%s of ", end == SHOW_CALLER ? "Callers" : "Callees");
    page_place(page, function, page_room(page));
    page_newline(page);
    print_arcs(report, arcs, end, page);
}

void calls_print(const struct report *report, struct page *page)
{
    const struct table *table = report->table;
    report_print_heading(report, report_is_by(report, "arc") ? "Call sites" : "Functions", page);
    if (report_is_by(report, "arc") && table->row_count > 0) {
        g_autoptr(GPtrArray) arcs = select_arcs(table, ARC_CALLER_PLACE, NULL);
        print_arcs(report, arcs, SHOW_CALLER | SHOW_CALLEE, page);
        return;
    }
    report_print_table(report, page);
    if (report->sections->len == 0) {
        page_gap(page);
        page_paragraph(page, STYLE_FAINT, "--focus FUNCTION lists its callers and callees.");
        return;
    }
    for (size_t i = 0; i < report_row_limit(report, MIN(table->row_count, FUNCTIONS_IN_DETAIL));
         i++) {
        const struct location *function = table_row(table, i)[CALLS_FUNCTION].location;
        print_neighbours(report, function, SHOW_CALLER, page);
        print_neighbours(report, function, SHOW_CALLEE, page);
    }
}
