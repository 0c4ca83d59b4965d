#include "viewer/ends.h"

#include "views/flow.h"

enum {
    END_PLACE,
    END_BYTES,
    END_IN,
    END_IN_LOCAL,
    END_OUT,
    END_OUT_LOCAL,
    END_COLUMN_COUNT
};

static const struct column columns[END_COLUMN_COUNT] = {
    [END_PLACE] = {"", NULL, COLUMN_PLACE, .role = ROLE_KEY},
    [END_BYTES] = {"bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [END_IN] = {"in", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [END_IN_LOCAL] = {"in_local", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [END_OUT] = {"out", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [END_OUT_LOCAL] = {"out_local", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
};

static guint hash_code(const void *key)
{
    const struct location *location = key;
    if (location->line != NO_NUMBER)
        return g_direct_hash(location->file->path) * 31 + (guint)location->line;
    return g_direct_hash(location->function->name) * 31 + (guint)location->binary_offset;
}

static gboolean same_code(const void *a, const void *b)
{
    return location_same_code(a, b);
}

/* `column` takes the flow's bytes, and the next one its local bytes. */
static void add_end(struct table *ends, const struct location *line, const union cell *flow,
                    size_t column)
{
    union cell row[END_COLUMN_COUNT] = {[END_PLACE].location = line};
    row[END_BYTES] = row[column] = flow[FLOW_SHOWN_BYTES];
    row[column + 1].number =
        subtract_counts(flow[FLOW_BYTES].number, flow[FLOW_SHOWN_BYTES].number);
    table_add(ends, row);
}

struct table *flow_ends(const struct table *flows, size_t held)
{
    /* The first location seen of each line stands for it. */
    g_autoptr(GHashTable) lines = g_hash_table_new(hash_code, same_code);
    struct table *ends = table_create(columns, END_COLUMN_COUNT);
    for (size_t i = 0; i < flows->row_count; i++) {
        const union cell *flow = table_row(flows, i);
        for (size_t end = FLOW_WRITER; end <= FLOW_READER; end++) {
            const struct location *line = g_hash_table_lookup(lines, flow[end].location);
            if (!line && i < held) {
                line = flow[end].location;
                g_hash_table_add(lines, (void *)line);
            }
            if (line)
                add_end(ends, line, flow, end == FLOW_WRITER ? END_OUT : END_IN);
        }
    }
    table_sort(ends, NULL, NULL);
    return ends;
}
