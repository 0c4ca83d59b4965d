/* Which variables, heap blocks and mappings were accessed, and which of their members. */
#include "views/data.h"

#include "views/layout.h"
#include "views/present.h"

#include <string.h>

static const struct column columns[] = {
    [DATA_PLACE] = {"", "Place", COLUMN_PLACE, .role = ROLE_KEY},
    [DATA_OBJECT] = {"object", NULL, COLUMN_POINTER, .role = ROLE_DETAIL},
    [DATA_KIND] = {"kind", "Kind", COLUMN_TEXT, .role = ROLE_KEY},
    [DATA_NAME] = {"name", "Data", COLUMN_NAME, .role = ROLE_KEY},
    [DATA_TYPE] = {"type", "Type", COLUMN_NAME, .role = ROLE_KEY},
    [DATA_TYPE_SIZE] = {"type_size", NULL, COLUMN_INTEGER, .role = ROLE_DETAIL},
    [DATA_TYPE_INFERRED] = {"type_inferred", NULL, COLUMN_BOOLEAN, .role = ROLE_DETAIL},
    [DATA_SITE] = {"site_", "From", COLUMN_PLACE, .role = ROLE_KEY},
    [DATA_DEFINED_IN] = {"defined_in", NULL, COLUMN_PATH, .role = ROLE_KEY},
    [DATA_CALL_STACK] = {"call_stack", NULL, COLUMN_TEXT, .role = ROLE_KEY},
    [DATA_MEMBER] = {"member", NULL, COLUMN_POINTER, .role = ROLE_DETAIL},
    [DATA_FIELD] = {"field", "Member", COLUMN_NAME, .role = ROLE_KEY},
    [DATA_OFFSET] = {"offset", "Offset", COLUMN_INTEGER, .role = ROLE_KEY},
    [DATA_SIZE] = {"size", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [DATA_BYTES] = {"bytes_accessed", "Bytes", COLUMN_BYTES, .role = ROLE_MEASURE},
    [DATA_READS] = {"reads", "Reads", COLUMN_COUNT, .role = ROLE_MEASURE},
    [DATA_WRITES] = {"writes", "Writes", COLUMN_COUNT, .role = ROLE_MEASURE},
    [DATA_BYTES_READ] = {"bytes_read", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [DATA_BYTES_WRITTEN] = {"bytes_written", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [DATA_SPANNING_READS] = {"spanning_reads", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [DATA_SPANNING_WRITES] = {"spanning_writes", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [DATA_BLOCKS] = {"blocks", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [DATA_BYTES_ALLOCATED] = {"bytes_allocated", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [DATA_PEAK_BYTES] = {"peak_bytes", NULL, COLUMN_BYTES, .role = ROLE_MAXIMUM},
    [DATA_ADDRESS_MIN] = {"address_min", NULL, COLUMN_ADDRESS, .role = ROLE_MINIMUM},
    [DATA_ADDRESS_MAX] = {"address_max", NULL, COLUMN_ADDRESS, .role = ROLE_MAXIMUM},
    [DATA_STRIDE] = {"stride", NULL, COLUMN_INTEGER, .role = ROLE_DETAIL},
    [DATA_PHYSICAL_MIN] = {"physical_min", NULL, COLUMN_ADDRESS, .role = ROLE_MINIMUM},
    [DATA_PHYSICAL_MAX] = {"physical_max", NULL, COLUMN_ADDRESS, .role = ROLE_MAXIMUM},
};

enum {
    SCAN_PLACE = 1,
    SCAN_OBJECT,
    SCAN_FIELD,
    SCAN_FIRST_COUNT,                     /* in the order of the table's columns */
    SCAN_ADDRESSES = SCAN_FIRST_COUNT + 6 /* likewise */
};

/* How much of the selected bytes has less than a variable or a type to its name. */
struct coverage {
    int64_t all, unattributed, unnamed, heap, untyped_heap;
};

/* What a row says of an object; worked out once for each. */
struct description {
    bool is_known;
    unsigned marks;
    union cell cells[DATA_COLUMN_COUNT];
};

struct gathering {
    struct report *report;
    bool by_line, by_member, by_type, by_stack;
    struct description *descriptions; /* by index in the profile's objects */
    struct coverage coverage;
};

static void describe_object(const struct gathering *gathering, const struct profile_object *object,
                            union cell *row)
{
    struct query *query = gathering->report->query;
    for (int column = DATA_OFFSET; column < DATA_COLUMN_COUNT; column++)
        row[column].number = NO_NUMBER;
    for (int column = DATA_BYTES; column <= DATA_BYTES_WRITTEN; column++)
        row[column].number = 0;
    row[DATA_OBJECT].pointer = object;
    row[DATA_KIND].text = object->kind;
    row[DATA_TYPE].text = object->type->name;
    row[DATA_TYPE_SIZE].number = object->type->id ? object->type->size : NO_NUMBER;
    row[DATA_TYPE_INFERRED].number = object->type_inferred;
    if (gathering->by_type)
        return;
    row[DATA_NAME].text = object->name;
    row[DATA_DEFINED_IN].text = object->defined_in;
    row[DATA_CALL_STACK].text = gathering->by_stack ? object->call_stack : NULL;
    row[DATA_SITE].location = query_locate_object(query, object);
}

static const struct description *description_of(struct gathering *gathering, int64_t id)
{
    struct query *query = gathering->report->query;
    const struct profile_object *object = profile_object(query->profile, id);
    struct description *description = &gathering->descriptions[object - query->profile->objects];
    if (!description->is_known) {
        description->is_known = true;
        description->marks = query_object_marks(query, object);
        describe_object(gathering, object, description->cells);
    }
    return description;
}

static void add_coverage(struct coverage *coverage, const struct profile_object *object,
                         int64_t bytes)
{
    int64_t *share = NULL;
    if (!object->kind || g_str_equal(object->kind, "unknown")) {
        share = &coverage->unattributed;
    } else if (g_str_equal(object->kind, "heap")) {
        coverage->heap = add_counts(coverage->heap, bytes);
        share = object->type->id ? NULL : &coverage->untyped_heap;
    } else if (object->name && object->name[0] == '[') {
        share = &coverage->unnamed;
    }
    coverage->all = add_counts(coverage->all, bytes);
    if (share)
        *share = add_counts(*share, bytes);
}

static void add_accesses(struct gathering *gathering)
{
    struct query *query = gathering->report->query;
    g_autofree char *select = g_strdup_printf(
        "SELECT part, place, object, field, reads, writes, bytes_read, bytes_written%s%s "
        "FROM data_accesses",
        gathering->by_member ? ", spanning_reads, spanning_writes" : "",
        gathering->by_line ? ", address_min, address_max, stride, physical_min, physical_max" : "");
    g_autoptr(Scan) scan = profile_scan(query->profile, select);
    int last_count = gathering->by_member ? DATA_SPANNING_WRITES : DATA_BYTES_WRITTEN;
    bool filters = query->selection->focus || query->selection->ignore;
    while (query_next(query, scan)) {
        const struct description *object =
            description_of(gathering, scan_number(scan, SCAN_OBJECT));
        const struct profile_field *field = profile_field(
            query->profile, filters || gathering->by_member ? scan_number(scan, SCAN_FIELD) : 0);
        if (filters &&
            !query_keeps(query, query_marks(query, query_place(query, scan, SCAN_PLACE)) |
                                    object->marks | query_name_marks(query, field->name)))
            continue;
        union cell row[DATA_COLUMN_COUNT];
        memcpy(row, object->cells, sizeof row);
        for (int column = DATA_READS; column <= last_count; column++)
            row[column].number = scan_count(scan, SCAN_FIRST_COUNT + column - DATA_READS);
        row[DATA_BYTES].number =
            add_counts(row[DATA_BYTES_READ].number, row[DATA_BYTES_WRITTEN].number);
        if (gathering->by_member) {
            row[DATA_MEMBER].pointer = field;
            row[DATA_FIELD].text = field->name;
            row[DATA_OFFSET].number = field->id ? field->offset : NO_NUMBER;
            row[DATA_SIZE].number = field->id ? field->size : NO_NUMBER;
        }
        if (gathering->by_line) {
            row[DATA_PLACE].location =
                query_locate(query, query_place(query, scan, SCAN_PLACE), GRAIN_LINE);
            for (int column = DATA_ADDRESS_MIN; column < DATA_COLUMN_COUNT; column++)
                row[column].number = scan_number(scan, SCAN_ADDRESSES + column - DATA_ADDRESS_MIN);
        }
        add_coverage(&gathering->coverage, row[DATA_OBJECT].pointer, row[DATA_BYTES].number);
        table_add(gathering->report->table, row);
    }
}

/* The objects of a row need not peak together, so in each part their peaks are summed only up to
 * that of their whole site. Over parts and processes, the greatest counts. */
static void add_heap_sites(struct gathering *gathering)
{
    enum {
        PART = DATA_OFFSET,
        SITE_PEAK = DATA_ADDRESS_MAX
    }; /* columns that are free here */
    struct query *query = gathering->report->query;
    g_autoptr(Table) parts = table_create(gathering->report->table->columns, DATA_COLUMN_COUNT);
    parts->columns[DATA_PEAK_BYTES].role = ROLE_MEASURE;
    parts->rank = DATA_BYTES_ALLOCATED;
    g_autoptr(Scan) scan = profile_scan(
        query->profile,
        "SELECT part, object, blocks, bytes, peak_bytes, site_peak_bytes FROM heap_sites");
    while (query_next(query, scan)) {
        const struct description *description = description_of(gathering, scan_number(scan, 1));
        const struct profile_object *object = description->cells[DATA_OBJECT].pointer;
        if (!query_keeps(query, description->marks | query_marks(query, object->site)))
            continue;
        union cell row[DATA_COLUMN_COUNT];
        memcpy(row, description->cells, sizeof row);
        row[PART].number = scan_number(scan, 0);
        for (int column = DATA_BLOCKS; column <= DATA_PEAK_BYTES; column++)
            row[column].number = scan_count(scan, 2 + column - DATA_BLOCKS);
        row[SITE_PEAK].number = scan_number(scan, 5);
        table_add(parts, row);
    }
    table_merge(parts);
    for (size_t i = 0; i < parts->row_count; i++) {
        union cell *row = table_row(parts, i);
        if (row[SITE_PEAK].number != NO_NUMBER && !query->selection->fold_inlined)
            row[DATA_PEAK_BYTES].number = MIN(row[DATA_PEAK_BYTES].number, row[SITE_PEAK].number);
        row[PART].number = row[SITE_PEAK].number = NO_NUMBER;
        table_add(gathering->report->table, row);
    }
}

static void omit_columns(struct table *table, size_t first, size_t last)
{
    for (size_t column = first; column <= last; column++)
        table_omit(table, column);
}

static void choose_columns(const struct gathering *gathering)
{
    struct table *table = gathering->report->table;
    if (!gathering->by_line) {
        table->columns[DATA_PLACE].label = NULL;
        omit_columns(table, DATA_ADDRESS_MIN, DATA_PHYSICAL_MAX);
    }
    if (gathering->by_member)
        omit_columns(table, DATA_BLOCKS, DATA_PEAK_BYTES);
    else
        omit_columns(table, DATA_MEMBER, DATA_SIZE);
    if (!gathering->by_member)
        omit_columns(table, DATA_SPANNING_READS, DATA_SPANNING_WRITES);
    if (!gathering->by_stack)
        table_omit(table, DATA_CALL_STACK);
    if (gathering->by_type) {
        table->columns[DATA_KIND].role = ROLE_DETAIL;
        table->columns[DATA_KIND].label = table->columns[DATA_NAME].label = NULL;
        omit_columns(table, DATA_SITE, DATA_DEFINED_IN);
        table_omit(table, DATA_PEAK_BYTES);
    }
}

static void report_coverage(struct report *report, struct coverage coverage)
{
    report_add_total(report, "unattributed_bytes", COLUMN_BYTES, coverage.unattributed);
    report_add_total(report, "unnamed_bytes", COLUMN_BYTES, coverage.unnamed);
    report_add_total(report, "heap_bytes", COLUMN_BYTES, coverage.heap);
    report_add_total(report, "untyped_heap_bytes", COLUMN_BYTES, coverage.untyped_heap);
    if (!coverage.all)
        return;
    g_autofree char *heap =
        coverage.heap ? g_strdup_printf(" Of heap bytes, %s have no type.",
                                        format_share(coverage.untyped_heap, coverage.heap).text)
                      : NULL;
    report_add_note(report,
                    "Unattributed: %s of bytes have no object, and %s are in a frame, section or "
                    "mapping but in no known variable.%s",
                    format_share(coverage.unattributed, coverage.all).text,
                    format_share(coverage.unnamed, coverage.all).text, heap ?: "");
}

static bool build(struct report *report, GError **error)
{
    g_autofree struct description *descriptions =
        g_new0(struct description, report->query->profile->object_count);
    struct gathering gathering = {
        .report = report,
        .by_line = report_is_by(report, "line"),
        .by_member = report_is_by(report, "line") || report_is_by(report, "field"),
        .by_type = report_is_by(report, "type"),
        .by_stack = report_is_by(report, "stack"),
        .descriptions = descriptions,
    };
    report->table = table_create(columns, DATA_COLUMN_COUNT);
    choose_columns(&gathering);
    add_accesses(&gathering);
    if (!gathering.by_member)
        add_heap_sites(&gathering);
    report_coverage(report, gathering.coverage);
    if (report_is_by(report, "field"))
        report_add_section(report, "layouts", layouts_create(report));
    return true;
}

const struct view data_view = {
    .name = "data",
    .purpose = "accesses by variable, heap site, type and member",
    .by = (const char *const[]){"object", "type", "field", "line", "stack", NULL},
    .analysis = "data",
    .build = build,
    .print = data_print,
};
