/* Where the modelled caches missed, by code or by data, and what that cost. */
#include "views/cache.h"

#include "views/present.h"

#include <math.h>

#define COUNT(key, label, ...)                                                                     \
    {                                                                                              \
        key, label, COLUMN_COUNT, .role = ROLE_MEASURE, __VA_ARGS__                                \
    }

static const struct column columns[] = {
    [CACHE_PLACE] = {"", "Place", COLUMN_PLACE, .role = ROLE_KEY, .without_via = true},
    [CACHE_OBJECT] = {"object", NULL, COLUMN_POINTER, .role = ROLE_DETAIL},
    [CACHE_NAME] = {"name", "Data", COLUMN_NAME, .role = ROLE_KEY},
    [CACHE_FIELD] = {"member", NULL, COLUMN_POINTER, .role = ROLE_KEY},
    [CACHE_FIELD_NAME] = {"field", "Member", COLUMN_NAME, .role = ROLE_KEY},
    [CACHE_FIELD_OFFSET] = {"offset", "Offset", COLUMN_INTEGER, .role = ROLE_KEY},
    [CACHE_FIELD_SIZE] = {"size", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [CACHE_KIND] = {"kind", "Kind", COLUMN_TEXT, .role = ROLE_KEY},
    [CACHE_TYPE] = {"type", NULL, COLUMN_NAME, .role = ROLE_KEY},
    [CACHE_SITE] = {"site_", "From", COLUMN_PLACE, .role = ROLE_KEY},
    [CACHE_CYCLES] = COUNT("cycles", "Modelled cycles"),
    [CACHE_D1_MISSES] = COUNT("d1_misses", "D1 misses"),
    [CACHE_D1_MISS_PERCENT] = {"d1_miss_percent", "D1 miss %", COLUMN_REAL, .role = ROLE_DETAIL,
                               .optional = true},
    [CACHE_LL_MISSES] = COUNT("ll_misses", "LL misses"),
    [CACHE_INSTRUCTIONS] = COUNT("instructions", NULL),
    [CACHE_READS] = COUNT("reads", NULL),
    [CACHE_WRITES] = COUNT("writes", NULL),
    [CACHE_FIRST_MISS + MISS_I1] = COUNT("i1_misses", "I1 misses", .optional = true),
    [CACHE_FIRST_MISS + MISS_D1_READ] = COUNT("d1_read_misses", NULL),
    [CACHE_FIRST_MISS + MISS_D1_WRITE] = COUNT("d1_write_misses", NULL),
    [CACHE_FIRST_MISS + MISS_L2] = COUNT("l2_misses", "L2 misses", .optional = true),
    [CACHE_FIRST_MISS + MISS_LL_INSTRUCTION] = COUNT("ll_instruction_misses", NULL),
    [CACHE_FIRST_MISS + MISS_LL_READ] = COUNT("ll_read_misses", NULL),
    [CACHE_FIRST_MISS + MISS_LL_WRITE] = COUNT("ll_write_misses", NULL),
    [CACHE_FILLS] = COUNT("fills", NULL),
    [CACHE_WRITE_BACKS] = COUNT("write_backs", NULL),
};

/* Text shows these only when it is sorted by them. */
static const char *const sort_labels[CACHE_COLUMN_COUNT] = {
    [CACHE_INSTRUCTIONS] = "Instructions",
    [CACHE_READS] = "Reads",
    [CACHE_WRITES] = "Writes",
    [CACHE_FIRST_MISS + MISS_D1_READ] = "D1 read misses",
    [CACHE_FIRST_MISS + MISS_D1_WRITE] = "D1 write misses",
    [CACHE_FIRST_MISS + MISS_LL_INSTRUCTION] = "LL instruction misses",
    [CACHE_FIRST_MISS + MISS_LL_READ] = "LL read misses",
    [CACHE_FIRST_MISS + MISS_LL_WRITE] = "LL write misses",
    [CACHE_FILLS] = "Fills",
    [CACHE_WRITE_BACKS] = "Write-backs",
};

#define COUNTS "instructions, reads, writes, " MISS_COLUMNS ", fills, write_backs"

/* The counts are selected in the order of the table's columns. */
enum {
    SCAN_PLACE = 1,
    SCAN_OBJECT,
    SCAN_FIELD,
    SCAN_FIRST_COUNT
};

static void read_counts(struct scan *scan, const struct clock_weights *weights, union cell *row)
{
    for (int column = CACHE_INSTRUCTIONS; column < CACHE_COLUMN_COUNT; column++)
        row[column].number = scan_count(scan, SCAN_FIRST_COUNT + column - CACHE_INSTRUCTIONS);
    struct misses misses;
    for (int kind = 0; kind < MISS_KINDS; kind++)
        misses.count[kind] = row[CACHE_FIRST_MISS + kind].number;
    row[CACHE_CYCLES].number = modelled_cycles(weights, row[CACHE_INSTRUCTIONS].number, &misses);
    row[CACHE_D1_MISSES].number =
        add_counts(misses.count[MISS_D1_READ], misses.count[MISS_D1_WRITE]);
    row[CACHE_LL_MISSES].number = misses_last_level(&misses);
}

/* Returns the marks of the data's names. */
static unsigned read_data(const struct report *report, struct scan *scan, union cell *row)
{
    struct query *query = report->query;
    const struct profile_object *object =
        profile_object(query->profile, scan_number(scan, SCAN_OBJECT));
    row[CACHE_OBJECT].pointer = object;
    row[CACHE_NAME].text = object->id ? object->name : g_intern_static_string("[instructions]");
    row[CACHE_KIND].text = object->kind;
    row[CACHE_TYPE].text = object->type->name;
    row[CACHE_SITE].location = query_locate_object(query, object);

    const struct profile_field *field = profile_field(
        query->profile, report_is_by(report, "field") ? scan_number(scan, SCAN_FIELD) : NO_NUMBER);
    row[CACHE_FIELD].pointer = field;
    row[CACHE_FIELD_NAME].text = field->name;
    row[CACHE_FIELD_OFFSET].number = field->id ? field->offset : NO_NUMBER;
    row[CACHE_FIELD_SIZE].number = field->id ? field->size : NO_NUMBER;
    return query_object_marks(query, object) | query_name_marks(query, field->name);
}

static void choose_columns(struct report *report, bool by_data)
{
    struct table *table = report->table;
    for (size_t column = CACHE_NAME; column <= CACHE_SITE; column++) {
        bool is_of_field = column >= CACHE_FIELD && column <= CACHE_FIELD_SIZE;
        if (is_of_field ? !report_is_by(report, "field") : !by_data)
            table_omit(table, column);
    }
    if (by_data)
        table->columns[CACHE_PLACE].label = table->columns[CACHE_FIRST_MISS + MISS_I1].label = NULL;
    if (!profile_setting(report->query->profile, "L2"))
        table_omit(table, CACHE_FIRST_MISS + MISS_L2);
    table->rank = CACHE_CYCLES;
    for (size_t column = CACHE_CYCLES; column < CACHE_COLUMN_COUNT; column++) {
        if (columns[column].role != ROLE_MEASURE || g_strcmp0(report->sort, columns[column].key))
            continue;
        table->rank = column;
        table->columns[column].label = sort_labels[column] ?: columns[column].label;
    }
}

static bool build(struct report *report, GError **error)
{
    struct query *query = report->query;
    bool by_data = report_is_by(report, "object") || report_is_by(report, "field");
    struct clock_weights weights;
    if (!query_clock_weights(query, &weights, error) ||
        (by_data && !require_analysis(query->profile, "data", "the cache view of data", error)))
        return false;

    struct table *table = report->table = table_create(columns, CACHE_COLUMN_COUNT);
    choose_columns(report, by_data);
    g_autoptr(Scan) scan =
        profile_scan(query->profile, by_data ? SELECT_DATA_MISSES(COUNTS) : SELECT_MISSES(COUNTS));
    while (query_next(query, scan)) {
        union cell row[CACHE_COLUMN_COUNT] = {0};
        const struct profile_place *place = query_place(query, scan, SCAN_PLACE);
        unsigned marks = query_marks(query, place);
        if (by_data)
            marks |= read_data(report, scan, row);
        else
            row[CACHE_PLACE].location = query_locate(query, place, report->grain);
        if (!query_keeps(query, marks))
            continue;
        read_counts(scan, &weights, row);
        table_add(table, row);
    }

    table_merge(table);
    for (size_t i = 0; i < table->row_count; i++) {
        union cell *row = table_row(table, i);
        int64_t accesses = add_counts(row[CACHE_READS].number, row[CACHE_WRITES].number);
        row[CACHE_D1_MISS_PERCENT].real =
            accesses ? 100.0 * (double)row[CACHE_D1_MISSES].number / (double)accesses : NAN;
    }
    g_autofree char *model = cache_model_describe(query->profile, &weights);
    report_add_note(report, "%s", model);
    return true;
}

static int64_t total_of(const struct report *report, size_t column)
{
    return report_total(report, columns[column].key);
}

static void print_levels(const struct report *report, struct page *page)
{
    static const struct {
        const char *name;
        size_t count, first_level, last_level;
    } kinds[] = {
        {"Instructions", CACHE_INSTRUCTIONS, MISS_I1, MISS_LL_INSTRUCTION},
        {"Reads", CACHE_READS, MISS_D1_READ, MISS_LL_READ},
        {"Writes", CACHE_WRITES, MISS_D1_WRITE, MISS_LL_WRITE},
    };
    g_autoptr(Grid) grid = grid_create();
    grid_column(grid, GRID_WORD, "");
    grid_column(grid, GRID_NUMBER, "Count");
    grid_column(grid, GRID_NUMBER, "I1 or D1 misses");
    grid_column(grid, GRID_OPTIONAL_NUMBER, "Rate");
    grid_column(grid, GRID_NUMBER, "LL misses");
    grid_column(grid, GRID_OPTIONAL_NUMBER, "Rate");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        int64_t count = total_of(report, kinds[i].count);
        grid_cell(grid, STYLE_PLAIN, "%s", kinds[i].name);
        grid_cell(grid, STYLE_PLAIN, "%s", format_count(count).text);
        for (int level = 0; level < 2; level++) {
            int64_t misses = total_of(
                report, CACHE_FIRST_MISS + (level ? kinds[i].last_level : kinds[i].first_level));
            grid_cell(grid, STYLE_STRONG, "%s", format_count(misses).text);
            grid_cell(grid, STYLE_FAINT, "%s", format_share(misses, count).text);
        }
    }
    grid_print(grid, page);
    page_paragraph(page, STYLE_PLAIN, "Lines read from memory: %s. Written back: %s.",
                   format_count(total_of(report, CACHE_FILLS)).text,
                   format_count(total_of(report, CACHE_WRITE_BACKS)).text);
}

static void print(const struct report *report, struct page *page)
{
    if (report->table->row_count > 0) {
        print_levels(report, page);
        page_gap(page);
    }
    report_print_table(report, page);
}

const struct view cache_view = {
    .name = "cache",
    .purpose = "misses in the modelled caches, and modelled cycles",
    .by = (const char *const[]){"line", "function", "file", "object", "field", NULL},
    .analysis = "cache",
    .options = (const struct view_option[]){CLOCK_OPTIONS, {0}},
    .build = build,
    .print = print,
};
