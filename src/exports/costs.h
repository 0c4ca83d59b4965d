/* What the Callgrind and Cachegrind formats share: a sheet of costs with one column per event, how
 * it is filled from the analyses that ran, and the common lines of the files. */
#pragma once

#include "exports/export.h"
#include "views/cache_cost.h"
#include "views/table.h"

enum event {
    EVENT_INSTRUCTIONS,
    EVENT_READS,
    EVENT_WRITES,
    EVENT_BYTES_READ,
    EVENT_BYTES_WRITTEN,
    EVENT_MISSES, /* the first of MISS_KINDS */
    EVENT_CYCLES = EVENT_MISSES + MISS_KINDS,
    EVENT_EXECUTIONS,
    EVENT_FLOW_IN,
    EVENT_FLOW_OUT,
    EVENT_COUNT
};

/* The cells of a row of a table, so rows are summed if they agree in all their pointers. */
struct cost_row {
    const struct profile_place *place;
    const struct profile_function *callee; /* if set, these are the inclusive costs of calls */
    const struct profile_object *object;   /* null unless the costs are those of some data */
    const struct profile_field *field;
    int64_t calls;
    int64_t costs[EVENT_COUNT];
};

typedef struct sheet {
    struct query *query;
    struct clock_weights weights;
    bool has_event[EVENT_COUNT];
    struct table *table;
    GPtrArray *rows; /* those of the table that have something to show, once it is finished */
    const struct profile_object **namesakes; /* for each object, the first that is shown alike */
    const char **names; /* of the rows' hosts and callees, by index in the profile's functions */
} Sheet;

struct sheet *sheet_create(struct query *query, GError **error);
void sheet_destroy(struct sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_destroy)

/* Each of these adds what its analyses have recorded, if they ran, and turns on their events. */

/* Instructions, accesses and misses at their true places. With `by_data`, accesses and misses have
 * an object where that is known. Fails if no analysis has any of them. */
bool sheet_add_lines(struct sheet *sheet, bool by_data, GError **error);
void sheet_add_flows(struct sheet *sheet);
void sheet_add_calls(struct sheet *sheet);
/* Accesses and misses by object and field alone. */
void sheet_add_data(struct sheet *sheet);

/* Ends the adding: fills in cycles and names, and drops the rows that have nothing to show. */
void sheet_finish(struct sheet *sheet);

const char *sheet_name(const struct sheet *sheet, const struct profile_function *function);

/* The `desc:` lines and `cmd:`. */
void sheet_write_description(const struct sheet *sheet, GString *text);
/* `events:`, and with `long_names` an `event:` line for each before it. */
void sheet_write_events(const struct sheet *sheet, bool long_names, GString *text);
void sheet_write_costs(const struct sheet *sheet, int64_t line, const struct cost_row *row,
                       GString *text);
/* `key` is "summary:" or "totals:". */
void sheet_write_totals(const struct sheet *sheet, const char *key, GString *text);
