/* Who wrote the bytes that each place read. */
#include "views/flow.h"

#include <string.h>

static const struct column columns[] = {
    [FLOW_WRITER] = {"writer_", "Writer", COLUMN_PLACE, .role = ROLE_KEY},
    [FLOW_READER] = {"reader_", "Reader", COLUMN_PLACE, .role = ROLE_KEY},
    [FLOW_WRITER_THREAD] = {"writer_thread", "Writing thread", COLUMN_INTEGER, .role = ROLE_KEY},
    [FLOW_READER_THREAD] = {"reader_thread", "Reading thread", COLUMN_INTEGER, .role = ROLE_KEY},
    [FLOW_OBJECT] = {"object", NULL, COLUMN_POINTER, .role = ROLE_DETAIL},
    [FLOW_NAME] = {"name", "Data", COLUMN_NAME, .role = ROLE_KEY},
    [FLOW_KIND] = {"kind", "Kind", COLUMN_TEXT, .role = ROLE_KEY},
    [FLOW_BYTES] = {"bytes", "Bytes", COLUMN_BYTES, .role = ROLE_MEASURE},
    [FLOW_LOCAL_BYTES] = {"local_bytes", "Local bytes", COLUMN_BYTES, .role = ROLE_MEASURE},
    [FLOW_UNIQUE_BYTES] = {"unique_bytes", "Unique bytes", COLUMN_BYTES, .role = ROLE_MEASURE},
    [FLOW_SHOWN_BYTES] = {"shown_bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE, .hidden = true},
    [FLOW_SHOWN_UNIQUE_BYTES] = {"shown_unique_bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE,
                                 .hidden = true},
};

enum {
    SCAN_WRITER = 1,
    SCAN_READER,
    SCAN_BYTES,
    SCAN_LOCAL_BYTES,
    SCAN_FIRST_EXTRA
};

/* Each column read costs time, so a scan asks only for the extra ones that it needs. */
static struct scan *scan_flows(const struct report *report, const char *extras)
{
    g_autofree char *select =
        g_strdup_printf("SELECT part, writer, reader, bytes, local_bytes%s FROM flows", extras);
    return profile_scan(report->query->profile, select);
}

/* Fills in the ends of a row from a scan with threads, if it is by thread, as its first extras.
 * Returns their marks. */
static unsigned read_ends(const struct report *report, bool by_thread, struct scan *scan,
                          union cell *row)
{
    struct query *query = report->query;
    const struct profile_place *writer = query_place(query, scan, SCAN_WRITER);
    const struct profile_place *reader = query_place(query, scan, SCAN_READER);
    memset(row, 0, FLOW_COLUMN_COUNT * sizeof *row);
    if (by_thread) {
        row[FLOW_WRITER_THREAD].number = scan_number(scan, SCAN_FIRST_EXTRA);
        row[FLOW_READER_THREAD].number = scan_number(scan, SCAN_FIRST_EXTRA + 1);
    } else {
        row[FLOW_WRITER].location = query_locate(query, writer, report->grain);
        row[FLOW_READER].location = query_locate(query, reader, report->grain);
    }
    return query_marks(query, writer) | query_marks(query, reader);
}

static unsigned read_object(const struct report *report, struct scan *scan, union cell *row)
{
    const struct profile_object *object =
        profile_object(report->query->profile, scan_number(scan, SCAN_FIRST_EXTRA));
    row[FLOW_OBJECT].pointer = object;
    row[FLOW_NAME].text = object->name;
    row[FLOW_KIND].text = object->kind;
    return report_is_by(report, "data") ? query_name_marks(report->query, object->name) : 0;
}

static bool is_to_itself(const struct report *report, const union cell *row)
{
    if (!row[FLOW_WRITER].location)
        return row[FLOW_WRITER_THREAD].number == row[FLOW_READER_THREAD].number;
    return report->grain != GRAIN_LINE &&
           location_same_code(row[FLOW_WRITER].location, row[FLOW_READER].location);
}

static int64_t shown_bytes(const struct report *report, const union cell *row, int64_t bytes,
                           int64_t local)
{
    return report->query->selection->locals ? bytes
           : is_to_itself(report, row)      ? 0
                                            : bytes - MIN(local, bytes);
}

static void read_bytes(const struct report *report, struct scan *scan, union cell *row)
{
    int64_t bytes = scan_count(scan, SCAN_BYTES), local = scan_count(scan, SCAN_LOCAL_BYTES);
    row[FLOW_BYTES].number = bytes;
    row[FLOW_LOCAL_BYTES].number = MIN(local, bytes);
    row[FLOW_SHOWN_BYTES].number = shown_bytes(report, row, bytes, local);
}

static void add_flows(struct report *report, bool by_thread, bool by_data)
{
    g_autoptr(Scan) scan = scan_flows(report, by_thread ? ", writer_thread, reader_thread"
                                              : by_data ? ", object"
                                                        : "");
    while (query_next(report->query, scan)) {
        union cell row[FLOW_COLUMN_COUNT];
        unsigned marks = read_ends(report, by_thread, scan, row);
        if (by_data)
            marks |= read_object(report, scan, row);
        if (!query_keeps(report->query, marks))
            continue;
        read_bytes(report, scan, row);
        table_add(report->table, row);
    }
}

static void add_unique_bytes(struct report *report, bool by_thread)
{
    const char *bytes = by_thread                                ? "thread_bytes"
                        : report->query->selection->fold_inlined ? "host_bytes"
                                                                 : "function_bytes";
    g_autofree char *select =
        g_strdup_printf("SELECT part, writer, reader, %s, local, writer_thread, reader_thread "
                        "FROM unique_flows WHERE %s > 0",
                        bytes, bytes);
    g_autoptr(Scan) scan = profile_scan(report->query->profile, select);
    while (query_next(report->query, scan)) {
        union cell row[FLOW_COLUMN_COUNT];
        if (!query_keeps(report->query, read_ends(report, by_thread, scan, row)))
            continue;
        int64_t unique = row[FLOW_UNIQUE_BYTES].number = scan_count(scan, SCAN_BYTES);
        row[FLOW_SHOWN_UNIQUE_BYTES].number =
            shown_bytes(report, row, unique, scan_count(scan, SCAN_LOCAL_BYTES) ? unique : 0);
        table_add(report->table, row);
    }
}

void *flow_pair_key(const union cell *row)
{
    return GSIZE_TO_POINTER(row[FLOW_WRITER].location->identity << 32 |
                            row[FLOW_READER].location->identity);
}

struct table *flow_carriers(const struct report *report, size_t limit)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < limit; i++)
        g_hash_table_add(pairs, flow_pair_key(table_row(report->table, i)));

    struct table *table = table_create(columns, FLOW_COLUMN_COUNT);
    table->rank = FLOW_SHOWN_BYTES;
    g_autoptr(Scan) scan = scan_flows(report, ", object");
    while (query_next(report->query, scan)) {
        union cell row[FLOW_COLUMN_COUNT];
        if (!query_keeps(report->query, read_ends(report, false, scan, row)) ||
            !g_hash_table_contains(pairs, flow_pair_key(row)))
            continue;
        read_object(report, scan, row);
        read_bytes(report, scan, row);
        table_add(table, row);
    }
    table_sort(table, NULL, NULL);
    return table;
}

static bool build(struct report *report, GError **error)
{
    const struct profile *profile = report->query->profile;
    bool by_thread = report_is_by(report, "thread"), by_data = report_is_by(report, "data");
    if (by_data && !require_analysis(profile, "data", "the flow view by data", error))
        return false;

    struct table *table = report->table = table_create(columns, FLOW_COLUMN_COUNT);
    if (report->query->selection->format == FORMAT_TEXT) {
        table->rank = FLOW_SHOWN_BYTES;
        if (g_strcmp0(report->query->selection->sort, "bytes") == 0)
            report->sort = NULL; /* the bytes that text shows */
    }
    if (by_thread) {
        table->columns[FLOW_WRITER].label = table->columns[FLOW_READER].label = NULL;
    } else {
        table_omit(table, FLOW_WRITER_THREAD);
        table_omit(table, FLOW_READER_THREAD);
    }
    if (!by_data) {
        table_omit(table, FLOW_NAME);
        table_omit(table, FLOW_KIND);
    }
    add_flows(report, by_thread, by_data);

    bool may_be_unique = by_thread || report->grain == GRAIN_FUNCTION;
    if (may_be_unique && profile_has_analysis(profile, "transfer"))
        add_unique_bytes(report, by_thread);
    else
        table_omit(table, FLOW_UNIQUE_BYTES);
    if (may_be_unique && !profile_has_analysis(profile, "transfer"))
        report_add_note(report,
                        "These flows count every read. For unique bytes, which count a written "
                        "byte once, record with --analyses flow,transfer.");
    report->screenful = report->grain == GRAIN_LINE && !by_thread ? 12 : report->screenful;
    return true;
}

const struct view flow_view = {
    .name = "flow",
    .purpose = "bytes that one place wrote and another read",
    .by = (const char *const[]){"line", "function", "file", "thread", "data", NULL},
    .analysis = "flow",
    .build = build,
    .print = flow_print,
};
