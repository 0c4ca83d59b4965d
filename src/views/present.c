#include "views/present.h"

#include "views/parts.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void report_print_body(const struct report *report, struct page *page)
{
    (report->view->print ?: report_print_table)(report, page);
}

void report_print(const struct report *report, struct page *page)
{
    g_autofree char *parts = describe_parts(report->query);
    if (parts) {
        page_paragraph(page, STYLE_PLAIN, "%s", parts);
        page_gap(page);
    }
    report_print_body(report, page);
    if (report->notes->len > 0)
        page_gap(page);
    for (size_t i = 0; i < report->notes->len; i++)
        page_paragraph(page, STYLE_WARNING, "%s", (const char *)report->notes->pdata[i]);
}

void report_print_heading(const struct report *report, const char *subjects, struct page *page)
{
    const struct table *table = report->table;
    g_autofree char *key = g_strdup(report->sort ?: table->columns[table->rank].key);
    page_paragraph(page, STYLE_STRONG, "%s, sorted by %s", subjects, g_strdelimit(key, "_", ' '));
    page_gap(page);
}

void report_print_table(const struct report *report, struct page *page)
{
    table_print(report->table, report_row_limit(report, report->table->row_count),
                report->query->profile, page);
}

struct figure format_cell(enum column_type type, union cell cell)
{
    struct figure figure = {0};
    if (cell_is_unknown(type, cell))
        return figure;
    switch (type) {
    case COLUMN_COUNT:
        return format_count(cell.number);
    case COLUMN_BYTES:
        return format_bytes(cell.number);
    case COLUMN_BOOLEAN:
        return cell.number ? (struct figure){"yes"} : (struct figure){"no"};
    case COLUMN_ADDRESS:
        g_snprintf(figure.text, sizeof figure.text, "0x%" PRIx64, cell.number);
        return figure;
    case COLUMN_REAL:
        if (fabs(cell.real) >= 99.95 && fabs(cell.real) < 1e18)
            return format_count(llround(cell.real));
        g_snprintf(figure.text, sizeof figure.text, "%.1f", cell.real);
        return figure;
    default:
        g_snprintf(figure.text, sizeof figure.text, "%" PRId64, cell.number);
        return figure;
    }
}

static void add_place_columns(struct grid *grid, const char *title, enum grid_kind names)
{
    grid_column(grid, GRID_PATH, title);
    grid_column(grid, names, "Function");
    grid_column(grid, names, "Via");
}

void grid_place_columns(struct grid *grid, const char *title)
{
    add_place_columns(grid, title, GRID_NAME);
}

void grid_place(struct grid *grid, const struct location *location)
{
    g_autofree char *where = location ? location_where(location) : g_strdup("");
    g_autofree char *name = location ? location_name(location) : g_strdup("");
    grid_cell(grid, STYLE_PLACE, "%s", where);
    grid_cell(grid, STYLE_NAME, "%s", name);
    grid_cell(grid, STYLE_PLAIN, "%s", location && location->via ? location->via : "");
}

void page_place(struct page *page, const struct location *location, int width)
{
    g_auto(LocationWords) words = location_words(location, width);
    page_add(page, STYLE_PLACE, "%s", words.where);
    page_add(page, STYLE_PLAIN, "%s", *words.where && *words.name ? " " : "");
    page_add(page, STYLE_NAME, "%s", words.name);
    if (*words.via)
        page_add(page, STYLE_PLAIN, " via %s", words.via);
}

const char *location_source(struct profile *profile, const struct location *location)
{
    const char *text = profile_source_line(profile, location->file, location->line);
    return text ? text + strspn(text, " \t") : NULL;
}

const char *object_label(const struct profile_object *object)
{
    if (!object->name || !object->is_array)
        return object->name;
    g_autofree char *label = g_strconcat(object->name, "[]", NULL);
    return g_intern_string(label);
}

const char *member_label(const struct profile_object *object, const char *member)
{
    if (!object->name || !member)
        return object_label(object);
    /* A block that is named by where it was allocated reads badly with a dot after it. */
    const char *joint = g_str_has_prefix(object->name, "heap@") ? " ." : ".";
    g_autofree char *label = g_strconcat(object_label(object), joint, member, NULL);
    return g_intern_string(label);
}

/* The amounts of a table as text shows them: each labelled one, with a share after the rank. */
struct amounts {
    const struct table *table;
    int64_t whole; /* of which the rank is a share */
    struct grid *grid;
};

static bool is_amount(const struct column *column)
{
    return column->label && column->role != ROLE_KEY &&
           (column->type == COLUMN_COUNT || column->type == COLUMN_BYTES ||
            column->type == COLUMN_REAL);
}

static bool is_description(const struct column *column)
{
    return column->label && column->type != COLUMN_POINTER && !is_amount(column);
}

static void add_columns(const struct table *table, struct grid *grid)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!is_amount(column))
            continue;
        bool optional = column->optional && i != table->rank;
        grid_column(grid, optional ? GRID_OPTIONAL_NUMBER : GRID_NUMBER, column->label);
        if (i == table->rank)
            grid_column(grid, GRID_NUMBER, "Share");
    }
    for (size_t i = 0, described = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!is_description(column))
            continue;
        bool is_subject = described++ == 0;
        if (column->type == COLUMN_PLACE)
            add_place_columns(grid, column->label, is_subject ? GRID_NAME : GRID_OPTIONAL_NAME);
        else
            grid_column(grid,
                        column->type == COLUMN_TEXT   ? GRID_TEXT
                        : column->type == COLUMN_NAME ? GRID_NAME
                        : column->type == COLUMN_PATH ? GRID_PATH
                        : column->optional            ? GRID_OPTIONAL_NUMBER
                                                      : GRID_NUMBER,
                        column->label);
    }
    grid_column(grid, GRID_TEXT, ""); /* where the source starts */
}

static void add_amounts(const struct amounts *amounts, const union cell *row, enum style style)
{
    const struct table *table = amounts->table;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!is_amount(&table->columns[i]))
            continue;
        grid_cell(amounts->grid, style, "%s", format_cell(table->columns[i].type, row[i]).text);
        if (i == table->rank)
            grid_cell(
                amounts->grid, STYLE_FAINT, "%s",
                row[i].number == NO_NUMBER ? "" : format_share(row[i].number, amounts->whole).text);
    }
}

static void add_descriptions(const struct table *table, const union cell *row,
                             struct profile *profile, struct grid *grid)
{
    const char *source = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!is_description(column))
            continue;
        if (column->type == COLUMN_PLACE) {
            grid_place(grid, row[i].location);
            if (row[i].location && column->role == ROLE_KEY && !source)
                source = location_source(profile, row[i].location);
        } else if (column_is_text(column->type)) {
            grid_cell(grid, STYLE_PLAIN, "%s", row[i].text ?: "");
        } else {
            grid_cell(grid, STYLE_PLAIN, "%s", format_cell(column->type, row[i]).text);
        }
    }
    grid_source(grid, source);
}

/* One row that stands for all rows from `first` on. */
static void add_sums(const struct amounts *amounts, size_t first, enum style style)
{
    const struct table *table = amounts->table;
    g_autofree union cell *sums = g_new0(union cell, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        sums[i] = column->type == COLUMN_REAL ? (union cell){.real = NAN} : (union cell){NO_NUMBER};
        if (column->role != ROLE_MEASURE || column->overlaps)
            continue;
        for (size_t row = first; row < table->row_count; row++)
            sums[i].number = add_counts(sums[i].number, table_row(table, row)[i].number);
    }
    add_amounts(amounts, sums, style);
}

void table_print(const struct table *table, size_t limit, struct profile *profile,
                 struct page *page)
{
    if (table->row_count == 0) {
        page_line(page, STYLE_FAINT, "Nothing to show.");
        return;
    }
    g_autoptr(Grid) grid = grid_create();
    struct amounts amounts = {table, table->columns[table->rank].whole, grid};
    if (!amounts.whole && !table->columns[table->rank].overlaps)
        amounts.whole = add_counts(table_sum(table, table->rank), 0);
    add_columns(table, grid);
    limit = MIN(limit, table->row_count);
    for (size_t i = 0; i < limit; i++) {
        add_amounts(&amounts, table_row(table, i), STYLE_PLAIN);
        add_descriptions(table, table_row(table, i), profile, grid);
    }
    if (limit < table->row_count) {
        int64_t others = (int64_t)(table->row_count - limit);
        add_sums(&amounts, limit, STYLE_FAINT);
        grid_span(grid, STYLE_FAINT, "in %s more row%s", format_count(others).text, plural(others));
    }
    if (table->row_count > 1) {
        add_sums(&amounts, 0, STYLE_STRONG);
        grid_span(grid, STYLE_STRONG, "in all");
    }
    grid_print(grid, page);
}
