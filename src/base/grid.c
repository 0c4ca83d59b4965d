#include "base/grid.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define GAP 2
/* Optional columns go rather than squeeze a name or path below this. */
#define COMFORTABLE_WIDTH 20
#define LEAST_WIDTH 6
/* A faint span is left out rather than cut below the first, and a source line moves below its row
 * rather than be cut below the second. */
#define LEGIBLE_WIDTH 20
#define SOURCE_WIDTH 40
#define SPAN_WIDTH 60 /* titles wrap to leave this much */

struct grid_column {
    enum grid_kind kind;
    char *title;
    GArray *cells; /* their indices, spans aside */
    bool has_spans;
};

struct grid_cell {
    char *text;
    enum style style;
    unsigned column;
    bool spans, is_source;
};

struct grid {
    GArray *columns, *cells;
    unsigned next_column;
    int widest_span, widest_source;
};

static void clear_column(void *column)
{
    g_free(((struct grid_column *)column)->title);
    g_array_unref(((struct grid_column *)column)->cells);
}

static void clear_cell(void *cell)
{
    g_free(((struct grid_cell *)cell)->text);
}

struct grid *grid_create(void)
{
    struct grid *grid = g_new0(struct grid, 1);
    grid->columns = g_array_new(FALSE, FALSE, sizeof(struct grid_column));
    grid->cells = g_array_new(FALSE, FALSE, sizeof(struct grid_cell));
    g_array_set_clear_func(grid->columns, clear_column);
    g_array_set_clear_func(grid->cells, clear_cell);
    return grid;
}

void grid_destroy(struct grid *grid)
{
    if (!grid)
        return;
    g_array_unref(grid->columns);
    g_array_unref(grid->cells);
    g_free(grid);
}

void grid_column(struct grid *grid, enum grid_kind kind, const char *title)
{
    struct grid_column column = {.kind = kind,
                                 .title = text_printable(title),
                                 .cells = g_array_new(FALSE, FALSE, sizeof(unsigned))};
    g_array_append_val(grid->columns, column);
}

static struct grid_column *column_at(const struct grid *grid, unsigned index)
{
    return &g_array_index(grid->columns, struct grid_column, index);
}

static void add_cell(struct grid *grid, struct grid_cell cell)
{
    cell.column = grid->next_column;
    struct grid_column *column = column_at(grid, cell.column);
    int span_width = cell.spans ? text_width(cell.text) : 0;
    grid->widest_span = MAX(grid->widest_span, span_width);
    grid->widest_source = MAX(grid->widest_source, cell.is_source ? span_width : 0);
    column->has_spans |= span_width > 0;
    if (!cell.spans && *cell.text)
        g_array_append_val(column->cells, grid->cells->len);
    g_array_append_val(grid->cells, cell);
    grid->next_column = cell.spans ? 0 : (cell.column + 1) % grid->columns->len;
}

void grid_cell(struct grid *grid, enum style style, const char *format, ...)
{
    add_cell(grid, (struct grid_cell){.text = PRINTABLE_ARGUMENTS(format), .style = style});
}

void grid_blank(struct grid *grid)
{
    add_cell(grid, (struct grid_cell){.text = g_strdup("")});
}

void grid_span(struct grid *grid, enum style style, const char *format, ...)
{
    add_cell(grid, (struct grid_cell){
                       .text = PRINTABLE_ARGUMENTS(format), .style = style, .spans = true});
}

void grid_source(struct grid *grid, const char *source)
{
    add_cell(grid, (struct grid_cell){.text = text_printable(source ? source : ""),
                                      .style = STYLE_FAINT,
                                      .spans = true,
                                      .is_source = true});
}

static const char *text_at(const struct grid *grid, const struct grid_column *column, unsigned row)
{
    return g_array_index(grid->cells, struct grid_cell, g_array_index(column->cells, unsigned, row))
        .text;
}

static bool can_shrink(enum grid_kind kind)
{
    return kind == GRID_TEXT || kind == GRID_PATH || kind == GRID_NAME ||
           kind == GRID_OPTIONAL_NAME;
}

static char *fit(const char *text, enum grid_kind kind, int width)
{
    if (kind == GRID_NAME || kind == GRID_OPTIONAL_NAME)
        return text_shorten_name(text, width);
    return kind == GRID_PATH ? text_cut_start(text, width) : text_cut_end(text, width);
}

/* Where to break a title so that its two lines are narrowest; null if it is one word. */
static const char *title_break(const char *title, int *width)
{
    const char *best = NULL;
    int whole = *width = text_width(title);
    for (const char *space = title; (space = strchr(space, ' ')); space++) {
        int below = text_width(space + 1), widest = MAX(below, whole - below - 1);
        if (widest < *width) {
            *width = widest;
            best = space;
        }
    }
    return best;
}

/* The width of a column whose cells are shortened to `limit`; 0 if they are all empty. */
static int measure(const struct grid *grid, unsigned index, int limit)
{
    const struct grid_column *column = column_at(grid, index);
    int width = 0;
    for (unsigned i = 0; i < column->cells->len && width < limit; i++) {
        int cell_width = text_width(text_at(grid, column, i));
        if (cell_width > limit) {
            g_autofree char *text = fit(text_at(grid, column, i), column->kind, limit);
            cell_width = text_width(text);
        }
        width = MAX(width, cell_width);
    }
    int title_width;
    title_break(column->title, &title_width);
    return width ? MAX(width, MIN(title_width, limit)) : 0;
}

/* The grid's width if no column that can shrink is wider than `limit`. */
static int total_width(const struct grid *grid, const int *widths, int limit)
{
    int total = -GAP;
    for (unsigned i = 0; i < grid->columns->len; i++)
        if (widths[i])
            total +=
                GAP + (can_shrink(column_at(grid, i)->kind) ? MIN(widths[i], limit) : widths[i]);
    return total;
}

/* A new array: how many of a column's cells are at least as wide as each index, up to `limit`. */
static unsigned *count_wide_cells(const struct grid *grid, unsigned index, int limit)
{
    const struct grid_column *column = column_at(grid, index);
    unsigned *counts = g_new0(unsigned, limit + 1);
    for (unsigned i = 0; i < column->cells->len; i++) {
        int width = text_width(text_at(grid, column, i));
        counts[MIN(width, limit)]++;
    }
    for (int width = limit; width > 0; width--)
        counts[width - 1] += counts[width];
    return counts;
}

/* Narrows the columns from `first` on, a cell at a time, where that hurts least: in a wide column
 * with few long cells. */
static void narrow(const struct grid *grid, const GPtrArray *wide_cells, unsigned first,
                   int *widths, int room)
{
    for (int excess = total_width(grid, widths, G_MAXINT) - room; excess > 0; excess--) {
        int *best = NULL;
        double least = 0;
        for (unsigned i = first; i < grid->columns->len; i++) {
            if (!can_shrink(column_at(grid, i)->kind) || widths[i] <= LEAST_WIDTH)
                continue;
            const unsigned *counts = wide_cells->pdata[i];
            double harm = MAX(counts[widths[i]], 1) / pow(widths[i], 3);
            if (!best || harm < least) {
                best = &widths[i];
                least = harm;
            }
        }
        if (best)
            --*best;
    }
}

/* Names shorten in big steps, so what one column gives up can go to those after it. */
static void shrink(const struct grid *grid, int *widths, int room)
{
    unsigned count = grid->columns->len;
    g_autoptr(GPtrArray) wide_cells = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(wide_cells, count_wide_cells(grid, i, widths[i]));
    for (unsigned i = 0; i < count; i++) {
        g_autofree int *shares = g_memdup2(widths, count * sizeof *widths);
        narrow(grid, wide_cells, i, shares, room);
        if (shares[i] < widths[i])
            widths[i] = measure(grid, i, shares[i]);
    }
}

static void drop_optional(const struct grid *grid, int *widths, int room)
{
    for (unsigned i = grid->columns->len;
         i-- > 0 && total_width(grid, widths, COMFORTABLE_WIDTH) > room;)
        if (column_at(grid, i)->kind == GRID_OPTIONAL_NUMBER ||
            column_at(grid, i)->kind == GRID_OPTIONAL_NAME)
            widths[i] = 0;
}

/* The room to keep for source beside the columns; 0 if there is none or it must go below. */
static int room_for_source(const struct grid *grid, const int *widths, int room)
{
    int wanted = grid->widest_source ? MIN(grid->widest_source, SOURCE_WIDTH) + GAP : 0;
    g_autofree int *needed = g_memdup2(widths, grid->columns->len * sizeof *widths);
    drop_optional(grid, needed, 0);
    return total_width(grid, needed, COMFORTABLE_WIDTH) + wanted <= room ? wanted : 0;
}

static int *choose_widths(const struct grid *grid, int room, bool *is_source_beside_ret)
{
    unsigned count = grid->columns->len;
    int *widths = g_new0(int, count);
    for (unsigned i = 0; i < count; i++)
        widths[i] = measure(grid, i, room);
    int kept = room_for_source(grid, widths, room);
    *is_source_beside_ret = kept > 0;
    drop_optional(grid, widths, room - kept);
    for (unsigned i = count; i-- > 1 && total_width(grid, widths, LEAST_WIDTH) > room;)
        if (!can_shrink(column_at(grid, i)->kind))
            widths[i] = 0;
    shrink(grid, widths, room - kept);

    /* Titles stay on one line if all of them can. */
    g_autofree int *unwrapped = g_new0(int, count);
    for (unsigned i = 0; i < count; i++) {
        int title_width = text_width(column_at(grid, i)->title);
        unwrapped[i] = widths[i] ? MAX(widths[i], title_width) : 0;
    }
    if (total_width(grid, unwrapped, room) + MIN(grid->widest_span, SPAN_WIDTH) <= room)
        memcpy(widths, unwrapped, count * sizeof *widths);
    return widths;
}

static void print_cell(struct page *page, enum style style, const char *text, enum grid_kind kind,
                       int width)
{
    if (width == 0)
        return;
    g_autofree char *fitted = fit(text, kind, width);
    int padding = width - text_width(fitted);
    int before = kind == GRID_NUMBER || kind == GRID_OPTIONAL_NUMBER ? padding : 0;
    page_pad(page, before);
    page_add(page, style, "%s", fitted);
    page_pad(page, padding - before + GAP);
}

static void print_titles(const struct grid *grid, const int *widths, bool upper, struct page *page)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    bool any = false;
    for (unsigned i = 0; i < grid->columns->len; i++) {
        const char *title = widths[i] ? column_at(grid, i)->title : "";
        int narrowest;
        const char *space = text_width(title) > widths[i] ? title_break(title, &narrowest) : NULL;
        char *text = upper ? g_strndup(title, space ? space - title : 0)
                           : g_strdup(space ? space + 1 : title);
        any |= *text != '\0';
        g_ptr_array_add(titles, text);
    }
    if (!any)
        return;
    for (unsigned i = 0; i < titles->len; i++) {
        const struct grid_column *column = column_at(grid, i);
        if (!upper && !widths[i] && column->has_spans &&
            page_room(page) >= text_width(column->title))
            page_add(page, STYLE_STRONG, "%s", column->title);
        print_cell(page, STYLE_STRONG, titles->pdata[i], column->kind, widths[i]);
    }
    page_newline(page);
}

/* Below the first name or path, and a little to its right. */
static int source_indent(const struct grid *grid, const int *widths)
{
    int indent = GAP;
    for (unsigned i = 0; i < grid->columns->len && !can_shrink(column_at(grid, i)->kind); i++)
        indent += widths[i] ? widths[i] + GAP : 0;
    return indent;
}

void grid_print(const struct grid *grid, struct page *page)
{
    bool is_source_beside;
    g_autofree int *widths = choose_widths(grid, page->width, &is_source_beside);
    int indent = MIN(source_indent(grid, widths), page->width - SOURCE_WIDTH);
    print_titles(grid, widths, true, page);
    print_titles(grid, widths, false, page);
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const struct grid_cell *cell = &g_array_index(grid->cells, struct grid_cell, i);
        if (cell->is_source && *cell->text && !is_source_beside) {
            page_newline(page);
            page_pad(page, indent);
        }
        if (cell->spans) {
            bool legible = page_room(page) >= MIN(text_width(cell->text), LEGIBLE_WIDTH) ||
                           cell->style != STYLE_FAINT;
            page_line(page, cell->style, "%s", legible ? cell->text : "");
            continue;
        }
        print_cell(page, cell->style, cell->text, column_at(grid, cell->column)->kind,
                   widths[cell->column]);
        if (cell->column + 1 == grid->columns->len || i + 1 == grid->cells->len)
            page_newline(page);
    }
}
