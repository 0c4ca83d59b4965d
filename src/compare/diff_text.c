#include "compare/diff_text.h"

#include "views/present.h"

#include <math.h>

#define SCREENFUL 20
#define HIGHLIGHT_ROWS 5

static struct figure format_change(enum column_type type, const int64_t *values)
{
    int64_t change = subtract_counts(values[SIDE_NEW], values[SIDE_OLD]);
    struct figure size =
        format_cell(type, (union cell){change < 0 ? subtract_counts(0, change) : change});
    struct figure figure = {"0"};
    if (change)
        g_snprintf(figure.text, sizeof figure.text, "%c%s", change < 0 ? '-' : '+', size.text);
    return figure;
}

static struct figure format_relative_change(const int64_t *values)
{
    double old = values[SIDE_OLD], new = values[SIDE_NEW];
    double percent = 100 * (new - old) / MAX(old, 1);
    struct figure figure = {""};
    if (values[SIDE_OLD] == values[SIDE_NEW])
        return figure;
    if (old == 0 || new == 0)
        g_strlcpy(figure.text, old == 0 ? "new" : "gone", sizeof figure.text);
    else if (percent >= 900)
        g_snprintf(figure.text, sizeof figure.text, "x%.0f", new / old);
    else if (fabs(percent) < 0.05)
        g_strlcpy(figure.text, "<0.1%", sizeof figure.text);
    else
        g_snprintf(figure.text, sizeof figure.text, "%+.1f%%", MAX(percent, -99.9));
    return figure;
}

char *describe_change(const struct compared_total *total)
{
    return g_strdup_printf(
        "%s went from %s to %s (%s, %s)", total->key, format_count(total->values[SIDE_OLD]).text,
        format_count(total->values[SIDE_NEW]).text, format_change(COLUMN_COUNT, total->values).text,
        format_relative_change(total->values).text);
}

static struct grid *create_change_grid(void)
{
    struct grid *grid = grid_create();
    grid_column(grid, GRID_NUMBER, "Old");
    grid_column(grid, GRID_NUMBER, "New");
    grid_column(grid, GRID_NUMBER, "Change");
    grid_column(grid, GRID_OPTIONAL_NUMBER, "");
    return grid;
}

static void add_change(struct grid *grid, enum column_type type, const int64_t *values, bool faint)
{
    enum style plain = faint ? STYLE_FAINT : STYLE_PLAIN;
    enum style strong = values[SIDE_NEW] > values[SIDE_OLD] ? STYLE_WARNING : STYLE_STRONG;
    for (int side = 0; side < SIDES; side++)
        grid_cell(grid, plain, "%s", format_cell(type, (union cell){values[side]}).text);
    grid_cell(grid, faint ? STYLE_FAINT : strong, "%s", format_change(type, values).text);
    grid_cell(grid, plain, "%s", format_relative_change(values).text);
}

static void print_totals(const struct comparison *comparison, struct page *page)
{
    g_autoptr(Grid) grid = create_change_grid();
    grid_column(grid, GRID_WORD, "Total");
    for (size_t i = 0; i < comparison->totals->len; i++) {
        const struct compared_total *total =
            &g_array_index(comparison->totals, struct compared_total, i);
        add_change(grid, total->type, total->values,
                   total->values[SIDE_OLD] == total->values[SIDE_NEW]);
        grid_cell(grid, STYLE_PLAIN, "%s", total->key);
    }
    page_gap(page);
    grid_print(grid, page);
}

static void declare_description(struct grid *grid, const struct column *column)
{
    if (column->type == COLUMN_PLACE)
        grid_place_columns(grid, column->label);
    else
        grid_column(grid, column_is_text(column->type) ? GRID_NAME : GRID_NUMBER, column->label);
}

static void add_description(struct grid *grid, const struct column *column, const union cell *cell)
{
    if (column->type != COLUMN_PLACE) {
        grid_cell(grid, STYLE_PLAIN, "%s",
                  column_is_text(column->type) ? cell->text ?: ""
                                               : format_cell(column->type, *cell).text);
        return;
    }
    int64_t old_line = cell[1].number;
    if (!cell->location || cell->location->line != NO_NUMBER || old_line == NO_NUMBER) {
        grid_place(grid, cell->location);
        return;
    }
    struct profile_file file = *cell->location->file;
    g_autofree char *marked = g_strconcat("(old) ", file.short_path, NULL);
    file.short_path = marked;
    struct location removed = *cell->location;
    removed.file = &file;
    removed.line = old_line;
    grid_place(grid, &removed);
}

/* The rows that are not listed. */
struct remainder {
    int64_t rows, values[SIDES];
};

static void add_remainder(struct grid *grid, enum column_type type, const struct remainder *rest,
                          const char *words)
{
    if (!rest->rows)
        return;
    add_change(grid, type, rest->values, true);
    grid_span(grid, STYLE_FAINT, "%s %s row%s", format_count(rest->rows).text, words,
              plural(rest->rows));
}

/* Returns how many rows changed. */
static size_t add_rows(struct grid *grid, const struct join *join, size_t limit)
{
    const struct table *table = join->table;
    enum column_type type = join->ordering->source.type;
    struct remainder changed = {0}, same = {0};
    size_t listed = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i), *amount = row + join->ordering->first;
        int64_t values[SIDES] = {add_counts(amount[AMOUNT_OLD].number, 0),
                                 add_counts(amount[AMOUNT_NEW].number, 0)};
        bool differs = values[SIDE_OLD] != values[SIDE_NEW];
        if (differs && listed < limit) {
            listed++;
            add_change(grid, type, values, false);
            for (size_t column = 0; column < join->status; column++)
                if (table->columns[column].label)
                    add_description(grid, &table->columns[column], &row[column]);
        } else if (differs || values[SIDE_NEW]) {
            struct remainder *rest = differs ? &changed : &same;
            rest->rows++;
            for (int side = 0; side < SIDES; side++)
                rest->values[side] = add_counts(rest->values[side], values[side]);
        }
    }
    if (!join->ordering->source.overlaps) {
        add_remainder(grid, type, &changed, "more changed");
        add_remainder(grid, type, &same, "unchanged");
    }
    return listed + changed.rows;
}

static void print_rows(const struct comparison *comparison, size_t limit, struct page *page)
{
    const struct join *join = comparison->join;
    const struct report *report = comparison->reports[SIDE_NEW];
    g_autoptr(Grid) grid = create_change_grid();
    for (size_t column = 0; column < join->status; column++)
        if (join->table->columns[column].label)
            declare_description(grid, &join->table->columns[column]);
    size_t changed = add_rows(grid, join, limit);

    page_gap(page);
    page_add(page, STYLE_STRONG, "%s by %s: %s row%s changed in %s", report->view->name, report->by,
             changed ? format_count(changed).text : "no", plural(changed), join->rank->source.key);
    page_line(page, STYLE_FAINT, "%s", join->ordering != join->rank ? ", without locals" : "");
    if (changed)
        grid_print(grid, page);
}

void diff_print(const struct diff *diff, struct page *page)
{
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = diff->queries[side]->profile;
        page_add(page, STYLE_PLAIN, "%s  ", side == SIDE_OLD ? "old" : "new");
        page_add(page, STYLE_STRONG, "%s", profile->path);
        page_line(page, STYLE_FAINT, "  %s", profile_setting(profile, "command") ?: "");
    }
    print_totals(diff->comparisons->pdata[0], page);
    int top = diff->selection->top;
    for (size_t i = 0; i < diff->comparisons->len; i++) {
        const struct comparison *comparison = diff->comparisons->pdata[i];
        size_t limit = top == TOP_ALL ? SIZE_MAX
                       : top          ? (size_t)top
                       : i            ? HIGHLIGHT_ROWS
                                      : SCREENFUL;
        if (comparison->join)
            print_rows(comparison, limit, page);
    }
}
