#include "exports/costs.h"

#include "base/text.h"
#include "exports/names.h"

#include <inttypes.h>

/* KCachegrind must find `events:` within the first 2,047 bytes of a Cachegrind file. */
#define HEADER_TEXT_BYTES 600

static const struct {
    const char *name, *meaning;
} events[EVENT_COUNT] = {
    [EVENT_INSTRUCTIONS] = {"Ir", "Instructions"},
    [EVENT_READS] = {"Dr", "Reads (self only)"},
    [EVENT_WRITES] = {"Dw", "Writes (self only)"},
    [EVENT_BYTES_READ] = {"BytesRead", "Bytes read"},
    [EVENT_BYTES_WRITTEN] = {"BytesWritten", "Bytes written"},
    [EVENT_MISSES + MISS_I1] = {"I1mr", "I1 misses"},
    [EVENT_MISSES + MISS_D1_READ] = {"D1mr", "D1 read misses"},
    [EVENT_MISSES + MISS_D1_WRITE] = {"D1mw", "D1 write misses"},
    [EVENT_MISSES + MISS_L2] = {"L2misses", "L2 misses"},
    [EVENT_MISSES + MISS_LL_INSTRUCTION] = {"ILmr", "LL instruction misses"},
    [EVENT_MISSES + MISS_LL_READ] = {"DLmr", "LL read misses"},
    [EVENT_MISSES + MISS_LL_WRITE] = {"DLmw", "LL write misses"},
    [EVENT_CYCLES] = {"Cycles", "Modelled cycles"},
    [EVENT_EXECUTIONS] = {"Executions", "Line executions (self only)"},
    [EVENT_FLOW_IN] = {"FlowIn", "Bytes that flowed in (self only)"},
    [EVENT_FLOW_OUT] = {"FlowOut", "Bytes that flowed out (self only)"},
};

#define KEY_CELLS (offsetof(struct cost_row, calls) / sizeof(union cell))
#define ROW_CELLS (sizeof(struct cost_row) / sizeof(union cell))

static struct table *create_table(void)
{
    struct column columns[ROW_CELLS];
    for (size_t i = 0; i < ROW_CELLS; i++)
        columns[i] = i < KEY_CELLS ? (struct column){.type = COLUMN_POINTER, .role = ROLE_KEY}
                                   : (struct column){.type = COLUMN_COUNT, .role = ROLE_MEASURE};
    return table_create(columns, ROW_CELLS);
}

/* The files have no place for the call stacks that keep one site's heap objects apart. */
static const struct profile_object **find_namesakes(const struct profile *profile)
{
    static const struct column columns[] = {
        {.type = COLUMN_TEXT, .role = ROLE_KEY},        {.type = COLUMN_TEXT, .role = ROLE_KEY},
        {.type = COLUMN_POINTER, .role = ROLE_KEY},     {.type = COLUMN_POINTER, .role = ROLE_KEY},
        {.type = COLUMN_INTEGER, .role = ROLE_MINIMUM},
    };
    g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
    const struct profile_object **namesakes =
        g_new(const struct profile_object *, profile->object_count);
    for (size_t i = 0; i < profile->object_count; i++) {
        const struct profile_object *object = &profile->objects[i];
        const union cell *row = table_add(table, (union cell[]){{.text = object->name},
                                                                {.text = object->kind},
                                                                {.pointer = object->type},
                                                                {.pointer = object->function},
                                                                {(int64_t)i}});
        namesakes[i] = &profile->objects[row[G_N_ELEMENTS(columns) - 1].number];
    }
    return namesakes;
}

struct sheet *sheet_create(struct query *query, GError **error)
{
    g_autoptr(Sheet) sheet = g_new(struct sheet, 1);
    *sheet = (struct sheet){
        .query = query,
        .table = create_table(),
        .rows = g_ptr_array_new(),
        .namesakes = find_namesakes(query->profile),
        .names = g_new0(const char *, query->profile->function_count),
    };
    return query_clock_weights(query, &sheet->weights, error) ? g_steal_pointer(&sheet) : NULL;
}

void sheet_destroy(struct sheet *sheet)
{
    table_destroy(sheet->table);
    g_ptr_array_unref(sheet->rows);
    g_free(sheet->namesakes);
    g_free(sheet->names);
    g_free(sheet);
}

/* The key has no costs. */
static struct cost_row *row_for(struct sheet *sheet, const struct cost_row *key)
{
    return (struct cost_row *)table_add(sheet->table, (const union cell *)key);
}

static void add_columns(struct cost_row *row, enum event first, int count, struct scan *scan,
                        int first_column)
{
    for (int i = 0; i < count; i++)
        row->costs[first + i] =
            add_counts(row->costs[first + i], scan_count(scan, first_column + i));
}

static void turn_on(struct sheet *sheet, enum event first, enum event last)
{
    for (enum event event = first; event <= last; event++)
        sheet->has_event[event] = true;
}

static void turn_on_misses(struct sheet *sheet)
{
    turn_on(sheet, EVENT_MISSES, EVENT_CYCLES);
    sheet->has_event[EVENT_MISSES + MISS_L2] = profile_setting(sheet->query->profile, "L2");
}

static bool has(const struct sheet *sheet, const char *analysis)
{
    return profile_has_analysis(sheet->query->profile, analysis);
}

/* Steps to the next selected row of a scan whose columns begin with part and place. */
static bool next_place(struct sheet *sheet, struct scan *scan, struct cost_row *key_ret)
{
    *key_ret = (struct cost_row){.place = query_next_place(sheet->query, scan)};
    return key_ret->place != NULL;
}

/* From columns 2 and 3. */
static void set_data(const struct sheet *sheet, struct scan *scan, struct cost_row *key)
{
    if (scan_number(scan, 2) == NO_NUMBER)
        return;
    const struct profile *profile = sheet->query->profile;
    key->object =
        sheet->namesakes[profile_object(profile, scan_number(scan, 2)) - profile->objects];
    key->field = profile_field(profile, scan_number(scan, 3));
}

static void add_line_counts(struct sheet *sheet, bool with_costs)
{
    struct profile *profile = sheet->query->profile;
    g_autoptr(Scan) scan = profile_scan(
        profile, "SELECT part, place, executions, instructions, reads, writes FROM line_counts");
    for (struct cost_row key; next_place(sheet, scan, &key);) {
        struct cost_row *row = row_for(sheet, &key);
        /* Inlined code that was folded is already in its caller's executions. */
        if (key.place->id == scan_number(scan, 1))
            add_columns(row, EVENT_EXECUTIONS, 1, scan, 2);
        if (with_costs)
            add_columns(row, EVENT_INSTRUCTIONS, 3, scan, 3);
    }
    turn_on(sheet, EVENT_INSTRUCTIONS, EVENT_WRITES);
    sheet->has_event[EVENT_EXECUTIONS] = true;
}

#define MISSES_AND_REFERENCES MISS_COLUMNS ", instructions, reads, writes"

static void add_cache_misses(struct sheet *sheet, bool by_data, bool with_references)
{
    g_autoptr(Scan) scan =
        profile_scan(sheet->query->profile, by_data ? SELECT_DATA_MISSES(MISSES_AND_REFERENCES)
                                                    : SELECT_MISSES(MISSES_AND_REFERENCES));
    for (struct cost_row key; next_place(sheet, scan, &key);) {
        set_data(sheet, scan, &key);
        struct cost_row *row = row_for(sheet, &key);
        add_columns(row, EVENT_MISSES, MISS_KINDS, scan, 4);
        if (with_references)
            add_columns(row, EVENT_INSTRUCTIONS, 3, scan, 4 + MISS_KINDS);
    }
    turn_on(sheet, EVENT_INSTRUCTIONS, EVENT_WRITES);
    turn_on_misses(sheet);
}

#define SELECT_DATA_ACCESSES                                                                       \
    "SELECT part, place, object, field, reads, writes, bytes_read, bytes_written "                 \
    "FROM data_accesses"

/* Moves accesses from the lines' rows to rows with an object. What the runtime did for a line is
 * charged to that line there, but here it stays at its true place, with no object. */
static void split_by_data(struct sheet *sheet)
{
    g_autoptr(Scan) scan = profile_scan(sheet->query->profile, SELECT_DATA_ACCESSES);
    for (struct cost_row key; next_place(sheet, scan, &key);) {
        if (profile_place(sheet->query->profile, scan_number(scan, 1))->via)
            continue;
        struct cost_row *line = row_for(sheet, &key);
        set_data(sheet, scan, &key);
        struct cost_row *data = row_for(sheet, &key);
        for (enum event event = EVENT_READS; event <= EVENT_WRITES; event++) {
            int64_t moved = MIN(scan_count(scan, 4 + event - EVENT_READS), line->costs[event]);
            line->costs[event] -= moved;
            data->costs[event] = add_counts(data->costs[event], moved);
        }
    }
}

static void add_data_accesses(struct sheet *sheet)
{
    g_autoptr(Scan) scan = profile_scan(sheet->query->profile, SELECT_DATA_ACCESSES);
    for (struct cost_row key; next_place(sheet, scan, &key);) {
        set_data(sheet, scan, &key);
        add_columns(row_for(sheet, &key), EVENT_READS, 2, scan, 4);
    }
    turn_on(sheet, EVENT_READS, EVENT_WRITES);
}

bool sheet_add_lines(struct sheet *sheet, bool by_data, GError **error)
{
    by_data &= has(sheet, "data");
    bool cache_has_references = has(sheet, "cache") && (by_data || !has(sheet, "counts"));
    if (has(sheet, "counts"))
        add_line_counts(sheet, !cache_has_references);
    if (has(sheet, "cache"))
        add_cache_misses(sheet, by_data, cache_has_references);
    else if (by_data && has(sheet, "counts"))
        split_by_data(sheet);
    else if (by_data)
        add_data_accesses(sheet);
    else
        return require_analysis(sheet->query->profile, "counts", "this export", error);
    return true;
}

void sheet_add_flows(struct sheet *sheet)
{
    if (!has(sheet, "flow"))
        return;
    struct query *query = sheet->query;
    g_autoptr(Scan) scan =
        profile_scan(query->profile, "SELECT part, writer, reader, bytes, local_bytes FROM flows");
    while (query_next(query, scan)) {
        int64_t bytes = scan_count(scan, 3) - (query->selection->locals ? 0 : scan_count(scan, 4));
        struct cost_row writer = {.place = query_place(query, scan, 1)};
        struct cost_row reader = {.place = query_place(query, scan, 2)};
        if (bytes <= 0 || !query_keeps(query, query_marks(query, writer.place) |
                                                  query_marks(query, reader.place)))
            continue;
        int64_t *out = &row_for(sheet, &writer)->costs[EVENT_FLOW_OUT];
        *out = add_counts(*out, bytes);
        int64_t *in = &row_for(sheet, &reader)->costs[EVENT_FLOW_IN];
        *in = add_counts(*in, bytes);
    }
    turn_on(sheet, EVENT_FLOW_IN, EVENT_FLOW_OUT);
}

/* The row for the next arc of a scan whose columns begin with part, site and callee. A thread's
 * first function and a signal handler have no caller, and become roots. */
static struct cost_row *next_arc(struct sheet *sheet, struct scan *scan)
{
    struct query *query = sheet->query;
    for (struct cost_row key; next_place(sheet, scan, &key);) {
        key.callee = profile_function(query->profile, scan_number(scan, 2));
        if (key.place->id && query_keeps(query, query_marks(query, key.place) |
                                                    query_function_marks(query, key.callee)))
            return row_for(sheet, &key);
    }
    return NULL;
}

void sheet_add_calls(struct sheet *sheet)
{
    struct profile *profile = sheet->query->profile;
    g_autoptr(Scan) calls =
        profile_scan(profile, "SELECT part, site, callee, calls, instructions FROM calls");
    for (struct cost_row *row; (row = next_arc(sheet, calls));) {
        row->calls = add_counts(row->calls, scan_count(calls, 3));
        add_columns(row, EVENT_INSTRUCTIONS, 1, calls, 4);
    }
    g_autoptr(Scan) misses =
        profile_scan(profile, "SELECT part, site, callee, " MISS_COLUMNS " FROM call_misses");
    for (struct cost_row *row; (row = next_arc(sheet, misses));)
        add_columns(row, EVENT_MISSES, MISS_KINDS, misses, 3);
}

/* The row for the next selected data of a scan that begins with part, place, object and field. */
static struct cost_row *next_data(struct sheet *sheet, struct scan *scan)
{
    struct query *query = sheet->query;
    while (query_next(query, scan)) {
        struct cost_row key = {0};
        set_data(sheet, scan, &key);
        if (key.object && query_keeps(query, query_marks(query, query_place(query, scan, 1)) |
                                                 query_object_marks(query, key.object)))
            return row_for(sheet, &key);
    }
    return NULL;
}

void sheet_add_data(struct sheet *sheet)
{
    struct profile *profile = sheet->query->profile;
    g_autoptr(Scan) accesses = profile_scan(profile, SELECT_DATA_ACCESSES);
    for (struct cost_row *row; (row = next_data(sheet, accesses));)
        add_columns(row, EVENT_READS, 4, accesses, 4);
    turn_on(sheet, EVENT_READS, EVENT_BYTES_WRITTEN);
    if (!has(sheet, "cache"))
        return;
    g_autoptr(Scan) misses =
        profile_scan(profile, SELECT_DATA_MISSES(MISS_COLUMNS) " WHERE " HAS_MISSES);
    for (struct cost_row *row; (row = next_data(sheet, misses));)
        add_columns(row, EVENT_MISSES, MISS_KINDS, misses, 4);
    turn_on_misses(sheet);
    sheet->has_event[EVENT_MISSES + MISS_I1] = false;
    sheet->has_event[EVENT_MISSES + MISS_LL_INSTRUCTION] = false;
}

static bool is_empty(const struct sheet *sheet, const struct cost_row *row)
{
    for (enum event event = 0; event < EVENT_COUNT; event++)
        if (sheet->has_event[event] && row->costs[event])
            return false;
    return !row->calls;
}

void sheet_finish(struct sheet *sheet)
{
    const struct profile *profile = sheet->query->profile;
    g_autofree bool *wanted = g_new0(bool, profile->function_count);
    for (size_t i = 0; i < sheet->table->row_count; i++) {
        struct cost_row *row = (struct cost_row *)table_row(sheet->table, i);
        struct misses misses;
        memcpy(misses.count, &row->costs[EVENT_MISSES], sizeof misses.count);
        row->costs[EVENT_CYCLES] =
            modelled_cycles(&sheet->weights, row->costs[EVENT_INSTRUCTIONS], &misses);
        if (is_empty(sheet, row))
            continue;
        g_ptr_array_add(sheet->rows, row);
        if (row->place)
            wanted[row->place->host - profile->functions] = true;
        if (row->callee)
            wanted[row->callee - profile->functions] = true;
    }
    name_functions(profile, wanted, sheet->names);
}

const char *sheet_name(const struct sheet *sheet, const struct profile_function *function)
{
    return sheet->names[function - sheet->query->profile->functions];
}

static void write_header_line(GString *text, const char *key, const char *value)
{
    g_autofree char *printable = text_printable(value);
    g_autoptr(GString) line = g_string_new(printable);
    /* cg_annotate looks for this anywhere in a line. */
    g_string_replace(line, "desc: ", "desc:\\x20", 0);
    if (line->len > HEADER_TEXT_BYTES) {
        char *end = g_utf8_find_prev_char(line->str, line->str + HEADER_TEXT_BYTES);
        g_string_append(g_string_truncate(line, end - line->str), "...");
    }
    export_line(text, key, line->str);
}

void sheet_write_description(const struct sheet *sheet, GString *text)
{
    const struct profile *profile = sheet->query->profile;
    const struct selection *selection = sheet->query->selection;
    static const char *const caches[] = {"I1", "D1", "L2", "LL"};
    for (size_t i = 0; has(sheet, "cache") && i < G_N_ELEMENTS(caches); i++) {
        g_autofree char *key = g_strdup_printf("desc: %s cache (bytes, ways, line): ", caches[i]);
        if (profile_setting(profile, caches[i]))
            write_header_line(text, key, profile_setting(profile, caches[i]));
    }
    if (selection->part)
        write_header_line(text, "desc: Part: ", selection->part);
    g_string_append(text, "desc: Recorded by: Bandsaw\n");
    write_header_line(text, "cmd: ", profile_setting(profile, "command") ?: "???");
}

void sheet_write_events(const struct sheet *sheet, bool long_names, GString *text)
{
    g_autoptr(GString) names = g_string_new("events:");
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        if (!sheet->has_event[event])
            continue;
        g_string_append_printf(names, " %s", events[event].name);
        if (long_names)
            g_string_append_printf(text, "event: %s : %s\n", events[event].name,
                                   events[event].meaning);
    }
    export_line(text, "", names->str);
}

static void write_counts(const struct sheet *sheet, const int64_t *costs, GString *text)
{
    for (enum event event = 0; event < EVENT_COUNT; event++)
        if (sheet->has_event[event])
            text_append_number(g_string_append_c(text, ' '), costs[event]);
    g_string_append_c(text, '\n');
}

void sheet_write_costs(const struct sheet *sheet, int64_t line, const struct cost_row *row,
                       GString *text)
{
    text_append_number(text, MAX(line, 0));
    write_counts(sheet, row->costs, text);
}

void sheet_write_totals(const struct sheet *sheet, const char *key, GString *text)
{
    int64_t totals[EVENT_COUNT] = {0};
    for (guint i = 0; i < sheet->rows->len; i++) {
        const struct cost_row *row = sheet->rows->pdata[i];
        for (enum event event = 0; !row->callee && event < EVENT_COUNT; event++)
            totals[event] = add_counts(totals[event], row->costs[event]);
    }
    write_counts(sheet, totals, g_string_append(text, key));
}
