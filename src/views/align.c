/* The `align` view: accesses by direction, size and alignment, overall or for each place. */
#include "views/align.h"

static const struct column columns[ALIGN_COLUMNS] = {
    [ALIGN_PLACE] = {"", "Place", COLUMN_PLACE, ROLE_KEY, .without_via = true},
    [ALIGN_OWN] = {"own", NULL, COLUMN_BOOLEAN, ROLE_DETAIL},
    [ALIGN_ACCESS] = {"access", "Access", COLUMN_TEXT, ROLE_KEY},
    [ALIGN_SIZE] = {"size", "Size", COLUMN_INTEGER, ROLE_KEY},
    [ALIGN_ELEMENT_SIZE] = {"element_size", "Element size", COLUMN_INTEGER, ROLE_KEY},
    [ALIGN_ALIGNMENT] = {"alignment", "Alignment", COLUMN_INTEGER, ROLE_KEY},
    [ALIGN_MISALIGNED] = {"misaligned", NULL, COLUMN_BOOLEAN, ROLE_KEY},
    [ALIGN_COUNT] = {"count", "Accesses", COLUMN_COUNT, ROLE_MEASURE},
    [ALIGN_MISALIGNED_COUNT] = {"misaligned_count", "Misaligned", COLUMN_COUNT, ROLE_MEASURE},
    [ALIGN_LINE_SPLITS] = {"line_splits", "Line splits", COLUMN_COUNT, ROLE_MEASURE},
    [ALIGN_PAGE_SPLITS] = {"page_splits", "Page splits", COLUMN_COUNT, ROLE_MEASURE},
};

static bool parse_rule(const struct query *query, struct align_rule *rule, GError **error)
{
    g_autofree char *given = g_strjoinv(",", (char **)query_option_values(query, "misaligned"));
    g_auto(GStrv) words = g_strsplit(given, ",", -1);
    for (char **word = words; *word; word++) {
        gint64 cap;
        if (g_str_equal(*word, "size") || g_str_equal(*word, "element"))
            rule->by_element = g_str_equal(*word, "element");
        else if (g_ascii_string_to_signed(*word, 10, 1, 4096, &cap, NULL) && !(cap & (cap - 1)))
            rule->cap = cap;
        else
            return fail_usage(error,
                              "--misaligned takes size, element or a power of two up to 4096, "
                              "not '%s'",
                              *word);
    }
    return true;
}

static int64_t required_alignment(const struct align_rule *rule, int64_t size, int64_t element_size)
{
    int64_t width = MAX(rule->by_element ? element_size : size, 1);
    int64_t rounded = INT64_C(1) << (g_bit_storage(width) - 1);
    return rule->cap ? MIN(rounded, rule->cap) : rounded;
}

/* The table of places ranks by what --sort names, if that is an amount. */
static size_t place_rank(const struct selection *selection)
{
    for (size_t column = ALIGN_COUNT; column < ALIGN_COLUMNS; column++)
        if (g_strcmp0(selection->sort, columns[column].key) == 0)
            return column;
    return ALIGN_MISALIGNED_COUNT;
}

static struct table *create_place_table(const struct selection *selection)
{
    struct table *table = table_create(columns, ALIGN_COLUMNS);
    for (size_t column = ALIGN_ACCESS; column <= ALIGN_MISALIGNED; column++)
        table->columns[column].role = ROLE_DETAIL;
    table->rank = place_rank(selection);
    return table;
}

static void destroy_details(void *data)
{
    struct align_details *details = data;
    for (int grain = 0; grain < GRAIN_COUNT; grain++)
        g_clear_pointer(&details->places[grain], table_destroy);
    g_free(details);
}

static void add_at_place(struct table *table, struct query *query, union cell *cells,
                         const struct profile_place *place, enum grain grain)
{
    cells[ALIGN_PLACE].location = query_locate(query, place, grain);
    cells[ALIGN_OWN].number = place->own;
    table_add(table, cells);
}

static void add_facts(struct report *report, struct align_details *details)
{
    struct query *query = report->query;
    const char *accesses[] = {g_intern_static_string("read"), g_intern_static_string("write")};
    bool by_size = report_is_by(report, "size");
    g_autoptr(Scan) scan =
        profile_scan(query->profile, "SELECT part, place, is_write, size, element_size, alignment,"
                                     " count, line_splits, page_splits FROM alignments");
    while (query_next(query, scan)) {
        const struct profile_place *place = query_place(query, scan, 1);
        if (!query_keeps(query, query_marks(query, place)))
            continue;
        int64_t size = scan_count(scan, 3), element_size = scan_count(scan, 4);
        int64_t alignment = scan_count(scan, 5), count = scan_count(scan, 6);
        bool misaligned = alignment < required_alignment(&details->rule, size, element_size);
        union cell cells[ALIGN_COLUMNS] = {
            [ALIGN_OWN].number = NO_NUMBER,
            [ALIGN_ACCESS].text = accesses[scan_count(scan, 2) != 0],
            [ALIGN_SIZE].number = size,
            [ALIGN_ELEMENT_SIZE].number = details->rule.by_element ? element_size : NO_NUMBER,
            [ALIGN_ALIGNMENT].number = alignment,
            [ALIGN_MISALIGNED].number = misaligned,
            [ALIGN_COUNT].number = count,
            [ALIGN_MISALIGNED_COUNT].number = misaligned ? count : 0,
            [ALIGN_LINE_SPLITS].number = scan_count(scan, 7),
            [ALIGN_PAGE_SPLITS].number = scan_count(scan, 8),
        };
        if (by_size)
            table_add(report->table, cells);
        else
            add_at_place(report->table, query, cells, place, report->grain);
        for (int grain = 0; grain < GRAIN_COUNT; grain++)
            if (details->places[grain])
                add_at_place(details->places[grain], query, cells, place, grain);
    }
}

static bool build_align(struct report *report, GError **error)
{
    const struct selection *selection = report->query->selection;
    struct align_details *details = report->details = g_new0(struct align_details, 1);
    report->destroy_details = destroy_details;
    if (!parse_rule(report->query, &details->rule, error))
        return false;

    report->table = table_create(columns, ALIGN_COLUMNS);
    bool by_size = report_is_by(report, "size");
    report->table->rank = ALIGN_MISALIGNED_COUNT;
    if (by_size)
        report->table->columns[ALIGN_PLACE].label = NULL;
    /* Whoever sorts by this flag wants the most misaligned first. */
    if (g_strcmp0(report->sort, "misaligned") == 0)
        report->sort = NULL;
    if (selection->format == FORMAT_TEXT) {
        details->places[report->grain] = create_place_table(selection);
        if (by_size)
            details->places[GRAIN_FUNCTION] = create_place_table(selection);
    }
    add_facts(report, details);
    for (int grain = 0; grain < GRAIN_COUNT; grain++) {
        if (!details->places[grain])
            continue;
        table_merge(details->places[grain]);
        if (!table_sort(details->places[grain], by_size ? NULL : report->sort, error))
            return false;
    }
    return true;
}

const struct view align_view = {
    .name = "align",
    .purpose = "access sizes, alignments and split lines",
    .by = (const char *const[]){"size", "line", "function", NULL},
    .analysis = "align",
    .options =
        (const struct view_option[]){
            {"misaligned", "RULE",
             "Require alignment to the access's size (the default), to one element of a pair or "
             "vector, or to at most N bytes: size, element, N or element,N"},
            {0},
        },
    .build = build_align,
    .print = align_print,
};
