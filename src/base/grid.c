#include "base/grid.h"

#include "base/text.h"

#include <string.h>

#define GAP 2
/* Optional columns go rather than squeeze a name or path below this. */
#define COMFORTABLE_WIDTH 20
#define LEAST_WIDTH 6
#define SPAN_WIDTH 60

struct grid_column {
    enum grid_kind kind;
    char *title;
};

struct grid_cell {
    char *text;
    enum style style;
    unsigned column;
    bool spans;
};

struct grid {
    GArray *columns, *cells;
    unsigned next_column;
};

static void clear_column(void *column)
{
    g_free(((struct grid_column *)column)->title);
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
    struct grid_column column = {kind, text_printable(title)};
    g_array_append_val(grid->columns, column);
}

static void add_cell(struct grid *grid, struct grid_cell cell)
{
    cell.column = grid->next_column;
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

static const struct grid_column *column_at(const struct grid *grid, unsigned index)
{
    return &g_array_index(grid->columns, struct grid_column, index);
}

static bool can_shrink(enum grid_kind kind)
{
    return kind == GRID_TEXT || kind == GRID_PATH || kind == GRID_NAME;
}

static char *fit(const char *text, enum grid_kind kind, int width)
{
    if (kind == GRID_NAME)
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
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const struct grid_cell *cell = &g_array_index(grid->cells, struct grid_cell, i);
        if (cell->column != index || cell->spans)
            continue;
        g_autofree char *text = fit(cell->text, column->kind, limit);
        int cell_width = text_width(text);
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

/* How much room beside the columns the rows' closing texts could use. */
static int room_for_spans(const struct grid *grid)
{
    int room = 0;
    for (unsigned i = 0; i < grid->cells->len && room < SPAN_WIDTH; i++) {
        const struct grid_cell *cell = &g_array_index(grid->cells, struct grid_cell, i);
        int width = cell->spans ? text_width(cell->text) : 0;
        room = MAX(room, width);
    }
    return MIN(room, SPAN_WIDTH);
}

static int *choose_widths(const struct grid *grid, int room)
{
    unsigned count = grid->columns->len;
    int *widths = g_new0(int, count);
    for (unsigned i = 0; i < count; i++)
        widths[i] = measure(grid, i, room);

    for (unsigned i = count; i-- > 0 && total_width(grid, widths, COMFORTABLE_WIDTH) > room;)
        if (column_at(grid, i)->kind == GRID_OPTIONAL_NUMBER)
            widths[i] = 0;

    /* Names shorten in big steps, so what one column gives up can go to those after it. */
    for (unsigned i = 0; i < count; i++) {
        int limit = room;
        while (limit > LEAST_WIDTH && total_width(grid, widths, limit) > room)
            limit--;
        if (can_shrink(column_at(grid, i)->kind) && widths[i] > limit)
            widths[i] = measure(grid, i, limit);
    }

    /* Titles stay on one line if all of them can. */
    g_autofree int *unwrapped = g_new0(int, count);
    for (unsigned i = 0; i < count; i++) {
        int title_width = text_width(column_at(grid, i)->title);
        unwrapped[i] = widths[i] ? MAX(widths[i], title_width) : 0;
    }
    if (total_width(grid, unwrapped, room) + room_for_spans(grid) <= room)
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
    page_add(page, STYLE_PLAIN, "%*s", before, "");
    page_add(page, style, "%s", fitted);
    page_add(page, STYLE_PLAIN, "%*s", padding - before + GAP, "");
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
    for (unsigned i = 0; i < titles->len; i++)
        print_cell(page, STYLE_STRONG, titles->pdata[i], column_at(grid, i)->kind, widths[i]);
    page_newline(page);
}

void grid_print(const struct grid *grid, struct page *page)
{
    g_autofree int *widths = choose_widths(grid, page->width);
    print_titles(grid, widths, true, page);
    print_titles(grid, widths, false, page);
    for (unsigned i = 0; i < grid->cells->len; i++) {
        const struct grid_cell *cell = &g_array_index(grid->cells, struct grid_cell, i);
        if (cell->spans) {
            bool legible = page_room(page) >= MIN(text_width(cell->text), 2 * LEAST_WIDTH);
            page_line(page, cell->style, "%s", legible ? cell->text : "");
            continue;
        }
        print_cell(page, cell->style, cell->text, column_at(grid, cell->column)->kind,
                   widths[cell->column]);
        if (cell->column + 1 == grid->columns->len || i + 1 == grid->cells->len)
            page_newline(page);
    }
}
