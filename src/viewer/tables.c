#include "viewer/tables.h"

#include "viewer/address_picture.h"
#include "viewer/ends.h"
#include "views/flow.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FLOW_KEYS "writer_place", "reader_place", "bytes", "unique_bytes"
#define ACCESS_KEYS "reads", "writes", "bytes_read", "bytes_written"
#define ALIGN_KEYS                                                                                 \
    "access", "size", "alignment", "misaligned", "count", "misaligned_count", "line_splits",       \
        "page_splits"
#define DATA_MISS_KEYS "d1_read_misses", "d1_write_misses", "ll_read_misses", "ll_write_misses"
#define MISS_KEYS DATA_MISS_KEYS, "i1_misses", "ll_instruction_misses", "cycles"

/* The most that a cell of the picture of addresses takes, in practice. */
#define TIME_CELL_SIZE 32
/* Enough for every cell of the alignment grid, however many slices share the page. */
#define LEAST_ROOM 6000

struct job {
    struct encoder *encoder;
    json_object *tables;
    size_t end; /* the encoder's size at which the present table and its derived ones must stop */
};

static size_t room_left(const struct job *job)
{
    return job->end - MIN(job->encoder->size, job->end);
}

/* The limit that gives a table this fraction of the room that is left. */
static size_t limit_for(const struct job *job, size_t divisor)
{
    return job->encoder->size + MAX(room_left(job) / divisor, LEAST_ROOM);
}

struct page_table {
    const char *view, *by;
    /* Its claim on the room that the tables before it have left; half is for derived tables. */
    unsigned share;
    const char *const *keys;
    /* An analysis that it needs beside the view's own, or null. */
    const char *analysis;
    /* Adds the tables that derive from this one, of which the page holds some rows; may be null. */
    void (*derive)(struct job *job, const struct report *report, size_t held);
};

static void add_derived(struct job *job, const char *name, struct table *table,
                        const char *const *keys, size_t limit)
{
    json_object_object_add(job->tables, name, encode_table(job->encoder, table, keys, limit, NULL));
    table_destroy(table);
}

/* The ends are never cut, since remainders depend on them. */
static void derive_from_flows(struct job *job, const struct report *report, size_t held)
{
    add_derived(job, "flow/ends", flow_ends(report->table, held),
                KEYS("place", "in", "in_local", "out", "out_local"), SIZE_MAX);
    if (profile_has_analysis(report->query->profile, "data"))
        add_derived(job, "flow/data", flow_carriers(report, held),
                    KEYS("writer_place", "reader_place", "object"), limit_for(job, 1));
}

/* The page may not hold every line, so each member's sum over all lines is a table of its own. */
static void add_members(struct job *job, const struct table *lines)
{
    struct table *members = table_create(lines->columns, lines->column_count);
    members->rank = lines->rank;
    for (size_t column = 0; column < lines->column_count; column++)
        if (lines->columns[column].type == COLUMN_POINTER)
            members->columns[column].role = ROLE_KEY;
    g_autofree union cell *row = g_new0(union cell, lines->column_count);
    for (size_t i = 0; i < lines->row_count; i++) {
        for (size_t column = 0; column < lines->column_count; column++)
            if (lines->columns[column].type == COLUMN_POINTER ||
                lines->columns[column].role == ROLE_MEASURE)
                row[column] = table_row(lines, i)[column];
        table_add(members, row);
    }
    table_sort(members, NULL, NULL);
    add_derived(job, "data/member", members, KEYS("object", "member", ACCESS_KEYS),
                limit_for(job, 3));
}

static void add_picture(struct job *job)
{
    struct encoder *encoder = job->encoder;
    g_auto(AddressPicture) picture =
        address_picture_create(encoder->query, room_left(job) / TIME_CELL_SIZE);
    json_object *ranges =
        encode_table(encoder, picture.ranges, KEYS("level", "duration", "address", "end", "object"),
                     SIZE_MAX, NULL);
    json_object *totals = json_object_new_object();
    json_object_object_add(totals, "pid", json_object_new_int64(picture.pid));
    json_object_object_add(totals, "start", json_object_new_int64(picture.start));
    json_object_object_add(totals, "end", json_object_new_int64(picture.end));
    json_object_object_add(ranges, "totals", totals);
    json_object_object_add(job->tables, "addresses/ranges", ranges);
    json_object_object_add(job->tables, "addresses/cells",
                           encode_table(encoder, picture.cells,
                                        KEYS("range", "column", "object", "place", "writes"),
                                        SIZE_MAX, NULL));
}

static void derive_from_data(struct job *job, const struct report *report, size_t held)
{
    add_members(job, report->table);
    add_picture(job);
}

static const struct page_table page_tables[] = {
    {"flow", "line", 48, .keys = KEYS(FLOW_KEYS), .derive = derive_from_flows},
    {"flow", "thread", 1, .keys = KEYS("writer_thread", "reader_thread", "bytes", "unique_bytes")},
    {"flow", "file", 2, .keys = KEYS(FLOW_KEYS)},
    {"flow", "function", 5, .keys = KEYS(FLOW_KEYS)},
    {"lines", "file", 1, .keys = KEYS("place", "instructions", ACCESS_KEYS)},
    {"lines", "function", 3, .keys = KEYS("place", "instructions", ACCESS_KEYS)},
    {"lines", "line", 8, .keys = KEYS("place", "executions", "instructions", ACCESS_KEYS)},
    {"calls", "function", 4,
     .keys = KEYS("place", "calls", "instructions", "inclusive_instructions")},
    {"calls", "arc", 8,
     .keys = KEYS("caller_place", "callee_place", "site_place", "calls", "instructions")},
    {"align", "size", 1, .keys = KEYS(ALIGN_KEYS)},
    {"align", "line", 6, .keys = KEYS("place", ALIGN_KEYS)},
    {"cache", "file", 1, .keys = KEYS("place", MISS_KEYS)},
    {"cache", "function", 2, .keys = KEYS("place", MISS_KEYS)},
    {"cache", "line", 4, .keys = KEYS("place", MISS_KEYS)},
    {"cache", "object", 2, .keys = KEYS("object", MISS_KEYS), .analysis = "data"},
    {"cache", "field", 2, .keys = KEYS("object", "member", DATA_MISS_KEYS), .analysis = "data"},
    {"copies", "line", 2,
     .keys = KEYS("place", "bytes_copied", "dead_bytes", "recopied_bytes", "source_place",
                  "reader_place")},
    {"dead", "line", 3,
     .keys =
         KEYS("place", "bytes_written", "dead_bytes", "left_at_exit", "fate", "ended_by_place")},
    {"data", "object", 8, .keys = KEYS("object", "blocks", "peak_bytes", ACCESS_KEYS)},
    {"data", "line", 28, .keys = KEYS("place", "object", "member", "stride", ACCESS_KEYS),
     .derive = derive_from_data},
};

static json_object *encode_totals(const struct report *report)
{
    json_object *totals = json_object_new_object();
    for (size_t i = 0; i < report->totals->len; i++) {
        const struct total *total = &g_array_index(report->totals, struct total, i);
        if (total->type == COLUMN_COUNT || total->type == COLUMN_BYTES)
            json_object_object_add(totals, total->key,
                                   json_object_new_int64(report_total(report, total->key)));
    }
    return totals;
}

static bool add_table(struct job *job, const struct page_table *wanted, GError **error)
{
    struct encoder *encoder = job->encoder;
    const struct profile *profile = encoder->query->profile;
    g_autofree char *name = g_strdup_printf("%s/%s", wanted->view, wanted->by);
    g_autoptr(GError) off = NULL;
    const struct view *view = view_find(wanted->view, &off);
    if (!view || !require_analysis(profile, view->analysis, "This view", &off) ||
        (wanted->analysis && !require_analysis(profile, wanted->analysis, "This view", &off))) {
        json_object_object_add(job->tables, name, encode_text(encoder, off->message));
        return true;
    }

    g_autoptr(Report) report = view_run(view, encoder->query, wanted->by, error);
    if (!report)
        return false;
    size_t held;
    json_object *table = encode_table(encoder, report->table, wanted->keys,
                                      limit_for(job, wanted->derive ? 2 : 1), &held);
    json_object_object_add(table, "totals", encode_totals(report));
    json_object_object_add(table, "notes", encode_sentences(encoder, report->notes));
    json_object_object_add(job->tables, name, table);
    if (wanted->derive)
        wanted->derive(job, report, held);
    return true;
}

json_object *encode_tables(struct encoder *encoder, size_t budget, GError **error)
{
    g_autoptr(json_object) tables = json_object_new_object();
    size_t end = encoder->size + budget, shares = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(page_tables); i++)
        shares += page_tables[i].share;
    for (size_t i = 0; i < G_N_ELEMENTS(page_tables); i++) {
        size_t room = (end - MIN(encoder->size, end)) * page_tables[i].share / shares;
        shares -= page_tables[i].share;
        struct job job = {encoder, tables, encoder->size + room};
        if (!add_table(&job, &page_tables[i], error))
            return NULL;
    }
    return g_steal_pointer(&tables);
}
