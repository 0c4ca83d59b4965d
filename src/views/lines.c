/* How often each line ran, and what its instructions did. */
#include "views/lines.h"

#include "views/parts.h"
#include "views/present.h"

enum {
    PLACE,
    EXECUTIONS,
    INSTRUCTIONS,
    READS,
    WRITES,
    BYTES_READ,
    BYTES_WRITTEN,
    COLUMN_TOTAL
};

static const struct column columns[] = {
    [PLACE] = {"", "Line", COLUMN_PLACE, .role = ROLE_KEY, .without_via = true},
    [EXECUTIONS] = {"executions", "Line executions", COLUMN_COUNT, .role = ROLE_MEASURE},
    [INSTRUCTIONS] = {"instructions", "Instructions", COLUMN_COUNT, .role = ROLE_MEASURE},
    [READS] = {"reads", "Reads", COLUMN_COUNT, .role = ROLE_MEASURE, .optional = true},
    [WRITES] = {"writes", "Writes", COLUMN_COUNT, .role = ROLE_MEASURE, .optional = true},
    [BYTES_READ] = {"bytes_read", "Bytes read", COLUMN_BYTES, .role = ROLE_MEASURE,
                    .optional = true},
    [BYTES_WRITTEN] = {"bytes_written", "Bytes written", COLUMN_BYTES, .role = ROLE_MEASURE,
                       .optional = true},
};

int64_t query_executions(const struct query *query, struct scan *scan, int place_column, int column)
{
    const struct profile_place *place =
        profile_place(query->profile, scan_number(scan, place_column));
    /* The line that called inlined code has executions of its own. */
    return query->selection->fold_inlined && place->inlined_at ? 0 : scan_number(scan, column);
}

/* Returns whether any executions follow optimised code. */
static bool add_counts_of_lines(struct report *report)
{
    struct query *query = report->query;
    g_autoptr(Scan) scan =
        profile_scan(query->profile, "SELECT part, place, executions, instructions, reads, writes, "
                                     "bytes_read, bytes_written, optimised FROM line_counts");
    bool optimised = false;
    for (const struct profile_place *place; (place = query_next_place(query, scan));) {
        union cell row[COLUMN_TOTAL] = {
            [PLACE].location = query_locate(query, place, report->grain),
            [EXECUTIONS].number = query_executions(query, scan, 1, 2),
        };
        for (int i = INSTRUCTIONS; i < COLUMN_TOTAL; i++)
            row[i].number = scan_count(scan, i + 1);
        table_add(report->table, row);
        optimised = optimised || (place->own && scan_count(scan, 8));
    }
    return optimised;
}

static void add_lines_that_never_ran(struct report *report)
{
    struct query *query = report->query;
    g_autoptr(Scan) scan = profile_scan(query->profile, "SELECT place FROM code_lines");
    while (scan_next(scan)) {
        const struct profile_place *place = query_place(query, scan, 0);
        union cell row[COLUMN_TOTAL] = {[PLACE].location =
                                            query_locate(query, place, report->grain)};
        if (query_keeps(query, query_marks(query, place)))
            table_add(report->table, row);
    }
}

static void adjust_columns(struct report *report)
{
    struct column *own = report->table->columns;
    struct profile_part totals = query_totals(report->query);
    own[INSTRUCTIONS].whole = totals.instructions;
    own[READS].whole = totals.reads;
    own[WRITES].whole = totals.writes;
    own[BYTES_READ].whole = totals.bytes_read;
    own[BYTES_WRITTEN].whole = totals.bytes_written;
    if (report->grain == GRAIN_LINE)
        return;
    own[PLACE].label = "File";
    /* Summed over a function's lines, they would be taken for its calls. */
    if (g_strcmp0(report->sort, own[EXECUTIONS].key) != 0)
        own[EXECUTIONS].label = NULL;
}

static bool build(struct report *report, GError **error)
{
    report->table = table_create(columns, COLUMN_TOTAL);
    report->table->rank = INSTRUCTIONS;
    adjust_columns(report);
    bool has_executions =
        report->table->columns[EXECUTIONS].label || report->query->selection->format != FORMAT_TEXT;
    if (add_counts_of_lines(report) && has_executions)
        report_add_note(report, OPTIMISED_NOTE);
    add_lines_that_never_ran(report);
    if (g_strcmp0(profile_setting(report->query->profile, "code_lines"), "partial") == 0)
        report_add_note(report, "The program is so large that functions which never ran are left "
                                "out; `bandsaw record --all-lines` lists them too.");
    return true;
}

static void print(const struct report *report, struct page *page)
{
    static const char *const subjects[GRAIN_COUNT] = {
        [GRAIN_LINE] = "Lines",
        [GRAIN_FUNCTION] = "Functions",
        [GRAIN_FILE] = "Files",
    };
    report_print_heading(report, subjects[report->grain], page);
    report_print_table(report, page);
}

const struct view lines_view = {
    .name = "lines",
    .purpose = "how often each line ran",
    .by = (const char *const[]){"line", "function", "file", NULL},
    .analysis = "counts",
    .build = build,
    .print = print,
};
