/* The flat profile, and who calls whom. */
#include "views/calls.h"

#include "views/cache_cost.h"
#include "views/parts.h"
#include "views/patterns.h"

#include <math.h>

enum {
    CALLS = CALLS_FUNCTION + 1,
    INSTRUCTIONS,
    INCLUSIVE_INSTRUCTIONS,
    INSTRUCTIONS_PER_CALL,
    INCLUSIVE_PER_CALL,
    CYCLES, /* from here on, only if `cache` ran */
    INCLUSIVE_CYCLES,
    FIRST_LEVEL_MISSES,
    LAST_LEVEL_MISSES,
    INCLUSIVE_FIRST_LEVEL_MISSES,
    INCLUSIVE_LAST_LEVEL_MISSES,
    FUNCTION_COLUMN_COUNT,
};

#define MEASURE(key, label, ...)                                                                   \
    {                                                                                              \
        key, label, COLUMN_COUNT, .role = ROLE_MEASURE, __VA_ARGS__                                \
    }
#define DETAIL(key, label, type, ...)                                                              \
    {                                                                                              \
        key, label, type, .role = ROLE_DETAIL, __VA_ARGS__                                         \
    }

static const struct column function_columns[] = {
    [CALLS_FUNCTION] = {"", "File", COLUMN_PLACE, .role = ROLE_KEY, .without_via = true},
    [CALLS] = MEASURE("calls", "Calls"),
    [INSTRUCTIONS] = MEASURE("instructions", "Own instructions"),
    [INCLUSIVE_INSTRUCTIONS] = MEASURE("inclusive_instructions", "With callees", .overlaps = true),
    [INSTRUCTIONS_PER_CALL] =
        DETAIL("instructions_per_call", "Own per call", COLUMN_REAL, .optional = true),
    [INCLUSIVE_PER_CALL] =
        DETAIL("inclusive_instructions_per_call", "With callees per call", COLUMN_REAL),
    [CYCLES] = MEASURE("cycles", "Modelled cycles", .optional = true),
    [INCLUSIVE_CYCLES] =
        MEASURE("inclusive_cycles", "Modelled cycles with callees", .overlaps = true),
    [FIRST_LEVEL_MISSES] = MEASURE("first_level_misses", "First-level misses", .optional = true),
    [LAST_LEVEL_MISSES] = MEASURE("last_level_misses", "Last-level misses", .optional = true),
    [INCLUSIVE_FIRST_LEVEL_MISSES] = MEASURE("inclusive_first_level_misses",
                                             "First-level misses with callees", .overlaps = true),
    [INCLUSIVE_LAST_LEVEL_MISSES] =
        MEASURE("inclusive_last_level_misses", "Last-level misses with callees", .overlaps = true),
};

static const struct column arc_columns[] = {
    [ARC_CALLER_PLACE] = {"caller_", NULL, COLUMN_PLACE, .role = ROLE_KEY, .hidden = true},
    [ARC_CALLEE_PLACE] = {"callee_", NULL, COLUMN_PLACE, .role = ROLE_KEY, .hidden = true},
    [ARC_SITE_PLACE] = {"site_", NULL, COLUMN_PLACE, .role = ROLE_KEY, .hidden = true},
    [ARC_CALLER] = DETAIL("caller", "Caller", COLUMN_NAME),
    [ARC_CALLEE] = DETAIL("callee", "Callee", COLUMN_NAME),
    [ARC_FILE] = DETAIL("file", "File", COLUMN_PATH),
    [ARC_LINE] = DETAIL("line", "Line", COLUMN_INTEGER),
    [ARC_BINARY] = DETAIL("binary", NULL, COLUMN_PATH),
    [ARC_BINARY_OFFSET] = DETAIL("binary_offset", NULL, COLUMN_ADDRESS),
    [ARC_CALLEE_FILE] = DETAIL("callee_file", NULL, COLUMN_PATH),
    [ARC_CALLEE_BINARY] = DETAIL("callee_binary", NULL, COLUMN_PATH),
    [ARC_CALLEE_BINARY_OFFSET] = DETAIL("callee_binary_offset", NULL, COLUMN_ADDRESS),
    [ARC_CALLS] = MEASURE("calls", "Calls"),
    [ARC_INSTRUCTIONS] = MEASURE("instructions", NULL, .overlaps = true),
    [ARC_INCLUSIVE_INSTRUCTIONS] =
        MEASURE("inclusive_instructions", "Instructions inside", .overlaps = true),
};

struct cost {
    int64_t instructions;
    struct misses misses;
};

/* What is known of one of the profile's functions. */
struct function_costs {
    bool seen, called;
    int64_t calls;
    struct cost own, inside_calls_to, inside_calls_from;
};

struct gathering {
    struct query *query;
    struct function_costs *functions;
};

static struct function_costs *costs_of(const struct gathering *gathering,
                                       const struct profile_function *function)
{
    struct function_costs *costs =
        &gathering->functions[function - gathering->query->profile->functions];
    costs->seen = true;
    return costs;
}

static const struct profile_function *scan_host(const struct query *query, struct scan *scan)
{
    return query_place(query, scan, 1)->host;
}

static void add_to(int64_t *sum, int64_t count)
{
    *sum = add_counts(*sum, count);
}

static void gather_instructions(const struct gathering *gathering)
{
    const struct query *query = gathering->query;
    g_autoptr(Scan) lines =
        profile_scan(query->profile, "SELECT part, place, instructions FROM line_counts");
    while (query_next(query, lines))
        add_to(&costs_of(gathering, scan_host(query, lines))->own.instructions,
               scan_count(lines, 2));

    g_autoptr(Scan) calls = profile_scan(
        query->profile, "SELECT part, site, callee, calls, outermost_instructions FROM calls");
    while (query_next(query, calls)) {
        struct function_costs *callee =
            costs_of(gathering, profile_function(query->profile, scan_number(calls, 2)));
        callee->called = true;
        add_to(&callee->calls, scan_count(calls, 3));
        add_to(&callee->inside_calls_to.instructions, scan_count(calls, 4));
        if (scan_number(calls, 1) != NO_NUMBER)
            add_to(&costs_of(gathering, scan_host(query, calls))->inside_calls_from.instructions,
                   scan_count(calls, 4));
    }
}

static void gather_misses(const struct gathering *gathering)
{
    const struct query *query = gathering->query;
    g_autoptr(Scan) lines =
        profile_scan(query->profile, "SELECT part, place, " MISS_COLUMNS " FROM cache_misses");
    while (query_next(query, lines))
        misses_add_scan(&costs_of(gathering, scan_host(query, lines))->own.misses, lines, 2);

    g_autoptr(Scan) calls = profile_scan(
        query->profile, "SELECT part, site, callee, outermost, " MISS_COLUMNS " FROM call_misses");
    while (query_next(query, calls)) {
        if (!scan_count(calls, 3))
            continue;
        const struct profile_function *callee =
            profile_function(query->profile, scan_number(calls, 2));
        misses_add_scan(&costs_of(gathering, callee)->inside_calls_to.misses, calls, 4);
        if (scan_number(calls, 1) != NO_NUMBER)
            misses_add_scan(&costs_of(gathering, scan_host(query, calls))->inside_calls_from.misses,
                            calls, 4);
    }
}

/* Code that was never seen to be called, such as what ran when counting began, includes itself and
 * its own calls. */
static struct cost inclusive_cost(const struct function_costs *costs)
{
    if (costs->called && costs->inside_calls_to.instructions >= costs->own.instructions)
        return costs->inside_calls_to;
    struct cost cost = costs->own;
    if (costs->called)
        return cost;
    add_to(&cost.instructions, costs->inside_calls_from.instructions);
    for (int kind = 0; kind < MISS_KINDS; kind++)
        add_to(&cost.misses.count[kind], costs->inside_calls_from.misses.count[kind]);
    return cost;
}

static void add_function(struct report *report, const struct profile_function *function,
                         const struct function_costs *costs, const struct clock_weights *weights)
{
    const struct cost *own = &costs->own, inclusive = inclusive_cost(costs);
    const union cell row[FUNCTION_COLUMN_COUNT] = {
        [CALLS_FUNCTION].location = query_locate_function(report->query, function),
        [CALLS] = {costs->calls},
        [INSTRUCTIONS] = {own->instructions},
        [INCLUSIVE_INSTRUCTIONS] = {inclusive.instructions},
        [CYCLES] = {modelled_cycles(weights, own->instructions, &own->misses)},
        [INCLUSIVE_CYCLES] = {modelled_cycles(weights, inclusive.instructions, &inclusive.misses)},
        [FIRST_LEVEL_MISSES] = {misses_first_level(&own->misses)},
        [LAST_LEVEL_MISSES] = {misses_last_level(&own->misses)},
        [INCLUSIVE_FIRST_LEVEL_MISSES] = {misses_first_level(&inclusive.misses)},
        [INCLUSIVE_LAST_LEVEL_MISSES] = {misses_last_level(&inclusive.misses)},
    };
    table_add(report->table, row);
}

static void divide_by_calls(struct table *table)
{
    table_merge(table);
    for (size_t i = 0; i < table->row_count; i++) {
        union cell *row = table_row(table, i);
        double calls = row[CALLS].number > 0 ? (double)row[CALLS].number : NAN;
        row[INSTRUCTIONS_PER_CALL].real = (double)row[INSTRUCTIONS].number / calls;
        row[INCLUSIVE_PER_CALL].real = (double)row[INCLUSIVE_INSTRUCTIONS].number / calls;
    }
}

/* Text always shows the column that it is sorted by, and some columns only then. */
static void adjust_columns(struct report *report)
{
    struct column *columns = report->table->columns;
    columns[INSTRUCTIONS].whole = columns[INCLUSIVE_INSTRUCTIONS].whole =
        query_totals(report->query).instructions;
    for (size_t i = INSTRUCTIONS_PER_CALL; i < FUNCTION_COLUMN_COUNT; i++) {
        if (g_strcmp0(report->sort, columns[i].key) == 0)
            columns[i].optional = false;
        else if (!columns[i].optional)
            columns[i].label = NULL;
    }
}

static bool build_functions(struct report *report, GError **error)
{
    struct query *query = report->query;
    const struct profile *profile = query->profile;
    report->table = table_create(function_columns, FUNCTION_COLUMN_COUNT);
    report->table->rank = INSTRUCTIONS;
    adjust_columns(report);

    g_autofree struct function_costs *functions =
        g_new0(struct function_costs, profile->function_count);
    const struct gathering gathering = {query, functions};
    struct clock_weights weights = {0};
    gather_instructions(&gathering);
    if (profile_has_analysis(profile, "cache")) {
        if (!query_clock_weights(query, &weights, error))
            return false;
        gather_misses(&gathering);
    } else {
        for (size_t column = CYCLES; column < FUNCTION_COLUMN_COUNT; column++)
            table_omit(report->table, column);
    }

    for (size_t i = 0; i < profile->function_count; i++)
        if (functions[i].seen &&
            query_keeps(query, query_function_marks(query, &profile->functions[i])))
            add_function(report, &profile->functions[i], &functions[i], &weights);
    divide_by_calls(report->table);
    return true;
}

static void add_arc(struct table *table, struct query *query, struct scan *scan)
{
    const struct profile_place *site = query_place(query, scan, 1);
    const struct profile_function *function =
        profile_function(query->profile, scan_number(scan, 2));
    if (!query_keeps(query, query_function_marks(query, site->host) |
                                patterns_mark_line(query->patterns, site->file->path, site->line) |
                                query_function_marks(query, function)))
        return;
    bool has_site = site != query->profile->places;
    const struct location *caller = query_locate_function(query, site->host);
    const struct location *callee = query_locate_function(query, function);
    const union cell row[ARC_COLUMN_COUNT] = {
        [ARC_CALLER_PLACE].location = has_site ? caller : NULL,
        [ARC_CALLEE_PLACE].location = callee,
        [ARC_SITE_PLACE].location = has_site ? query_locate(query, site, GRAIN_LINE) : NULL,
        [ARC_CALLER].text = caller->function->name,
        [ARC_CALLEE].text = callee->function->name,
        [ARC_FILE].text = site->file->path,
        [ARC_LINE] = {site->line},
        [ARC_BINARY].text = site->binary->path,
        [ARC_BINARY_OFFSET] = {site->binary_offset},
        [ARC_CALLEE_FILE].text = callee->file->path,
        [ARC_CALLEE_BINARY].text = callee->binary->path,
        [ARC_CALLEE_BINARY_OFFSET] = {callee->binary_offset},
        [ARC_CALLS] = {scan_count(scan, 3)},
        [ARC_INSTRUCTIONS] = {scan_count(scan, 4)},
        [ARC_INCLUSIVE_INSTRUCTIONS] = {scan_count(scan, 5)},
    };
    table_add(table, row);
}

static struct table *build_arcs(struct query *query)
{
    struct table *table = table_create(arc_columns, ARC_COLUMN_COUNT);
    g_autoptr(Scan) scan =
        profile_scan(query->profile, "SELECT part, site, callee, calls, instructions, "
                                     "outermost_instructions FROM calls");
    while (query_next(query, scan))
        add_arc(table, query, scan);
    return table;
}

static bool build(struct report *report, GError **error)
{
    if (report_is_by(report, "arc")) {
        report->table = build_arcs(report->query);
        return true;
    }
    if (report->query->selection->focus) {
        struct table *arcs = build_arcs(report->query);
        table_sort(arcs, "inclusive_instructions", NULL);
        report_add_section(report, "arcs", arcs);
    }
    return build_functions(report, error);
}

const struct view calls_view = {
    .name = "calls",
    .purpose = "calls and instructions of each function",
    .by = (const char *const[]){"function", "arc", NULL},
    .analysis = "counts",
    .options = (const struct view_option[]){CLOCK_OPTIONS, {0}},
    .build = build,
    .print = calls_print,
};
