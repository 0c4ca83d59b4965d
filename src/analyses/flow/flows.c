#include "analyses/flow/flows.h"

#include <stdlib.h>
#include <string.h>

/* Uses of different members of one object, for one, make the same row. */
struct flow_row {
    struct {
        uint32_t writer, reader, writer_thread, reader_thread, object;
    } key;
    uint64_t bytes;
    bool is_local;
    uint8_t novelty;
};

void flows_init(struct flows *flows, struct process *process, GError **error)
{
    *flows = (struct flows){
        .process = process, .error = error, .listed = g_array_new(false, false, sizeof(uint64_t))};
    tally_init(&flows->listed_parties);
    tally_init(&flows->bytes);
}

void flows_deinit(struct flows *flows)
{
    g_array_unref(flows->listed);
    tally_deinit(&flows->listed_parties);
    tally_deinit(&flows->bytes);
}

COLD static uint32_t list_party(struct flows *flows, uint64_t key)
{
    if (flows->listed->len < PARTY_LISTED)
        return PARTY_LISTED | (g_array_append_val(flows->listed, key)->len - 1);
    if (!*flows->error)
        (void)fail(flows->error,
                   "flows cannot tell more than %u pairs of a line and a thread apart; record "
                   "fewer threads, or without the flow analysis",
                   PARTY_LISTED);
    return PARTY_LISTED;
}

HOT_INLINE uint32_t listed_party(struct flows *flows, uint32_t first_party, uint32_t thread)
{
    uint64_t key = tally_pair(thread + 1, first_party);
    uint64_t *party = tally_at(&flows->listed_parties, key);
    return *party ?: (*party = list_party(flows, key));
}

uint32_t flows_party(struct flows *flows, uint32_t actor, uint32_t thread)
{
    return thread == 1 ? actor : listed_party(flows, actor, thread);
}

struct party flows_party_of(const struct flows *flows, uint32_t party)
{
    uint32_t thread = 1;
    if (party & PARTY_LISTED) {
        uint64_t key = g_array_index(flows->listed, uint64_t, party - PARTY_LISTED);
        thread = (key >> 32) - 1;
        party = (uint32_t)key;
    }
    if (!(party & PARTY_USE))
        return (struct party){party, thread, 0};
    const struct data_use *use =
        &g_array_index(flows->process->uses, struct data_use, party - PARTY_USE);
    return (struct party){use->actor, thread, use->object};
}

uint32_t flows_unknown_writer(struct flows *flows)
{
    return flows_party(flows, actor_make(places_named(flows->process->places, "[unknown]"), false),
                       0);
}

/* Writers are actors, and readers are uses while those fit. Masks, and running into the slack, let
 * the compiler use vectors. */
HOT_LOOP static void choose_uses(uint32_t *restrict parties, const struct batch *batch)
{
    const uint32_t *actors = batch->actor, *uses = batch->use;
    const uint16_t *shapes = batch->shape;
    size_t count = ((size_t)batch->access_count + BATCH_SLACK - 1) & -BATCH_SLACK;
    for (size_t i = 0; i < count; i++) {
        uint32_t is_actor = -(((uint32_t)shapes[i] << 31 | (PARTY_USE - 1 - uses[i])) >> 31);
        parties[i] = (actors[i] & is_actor) | ((uses[i] | PARTY_USE) & ~is_actor);
    }
}

const uint32_t *flows_batch_parties(struct flows *flows, const struct batch *batch)
{
    const uint32_t *parties = batch->use ? flows->batch_parties : batch->actor;
    if (batch->use)
        choose_uses(flows->batch_parties, batch);
    if (batch->thread == 1)
        return parties;
    for (size_t i = 0, count = batch->access_count; i < count; i++)
        flows->batch_parties[i] = listed_party(flows, parties[i], batch->thread);
    return flows->batch_parties;
}

static struct flow_row row_of(const struct flows *flows, const struct tally_entry *entry)
{
    struct party writer = flows_party_of(flows, action_party(entry->key >> 32));
    struct party reader = flows_party_of(flows, (uint32_t)entry->key);
    return (struct flow_row){
        {actor_place(writer.actor), actor_place(reader.actor), writer.thread, reader.thread,
         reader.object},
        .bytes = entry->value,
        .is_local = actor_is_local(writer.actor) && actor_is_local(reader.actor),
        .novelty = entry->key >> (32 + PARTY_BITS),
    };
}

static int compare_rows(const void *first, const void *second)
{
    const struct flow_row *a = first, *b = second;
    return memcmp(&a->key, &b->key, sizeof a->key);
}

/* Saves the rows from `row` on that differ in no more than the object, and returns the next. */
static const struct flow_row *save_pair(const struct flow_row *row, const struct flow_row *end,
                                        struct profile_writer *writer, int64_t part)
{
    const struct flow_row *first = row;
    struct profile_value from = sql_integer(row->key.writer), to = sql_integer(row->key.reader);
    struct profile_value from_thread = sql_nonzero(row->key.writer_thread);
    struct profile_value to_thread = sql_integer(row->key.reader_thread);
    uint64_t bytes[2] = {0}, unique[2][NEW_TO_THREAD + 1] = {0}; /* by whether they are local */
    for (; row < end && memcmp(first, row, offsetof(struct flow_row, key.object)) == 0; row++) {
        bytes[row->is_local] += row->bytes;
        for (unsigned kind = 1; kind <= row->novelty; kind *= 2)
            unique[row->is_local][kind] += row->novelty & kind ? row->bytes : 0;
        if (row + 1 < end && compare_rows(row, row + 1) == 0)
            continue;
        profile_insert(writer, "flows", sql_integer(part), from, to, from_thread, to_thread,
                       sql_nonzero(row->key.object), sql_integer(bytes[false] + bytes[true]),
                       sql_integer(bytes[true]));
        bytes[false] = bytes[true] = 0;
    }
    for (int is_local = 0; is_local < 2; is_local++) {
        const uint64_t *sums = unique[is_local];
        if (sums[NEW_TO_FUNCTION] || sums[NEW_TO_HOST] || sums[NEW_TO_THREAD])
            profile_insert(writer, "unique_flows", sql_integer(part), from, to, from_thread,
                           to_thread, sql_integer(is_local), sql_integer(sums[NEW_TO_FUNCTION]),
                           sql_integer(sums[NEW_TO_HOST]), sql_integer(sums[NEW_TO_THREAD]));
    }
    return row;
}

void flows_save(struct flows *flows, struct profile_writer *writer, int64_t part)
{
    tally_catch_up(&flows->bytes, &flows->queue);
    g_autofree struct flow_row *rows = g_new(struct flow_row, flows->bytes.count + 1);
    size_t count = 0;
    for (struct tally_entry *entry = NULL; (entry = tally_next(&flows->bytes, entry));)
        rows[count++] = row_of(flows, entry);
    qsort(rows, count, sizeof *rows, compare_rows);
    for (const struct flow_row *row = rows; row < rows + count;)
        row = save_pair(row, rows + count, writer, part);
}

void flows_zero(struct flows *flows)
{
    tally_catch_up(&flows->bytes, &flows->queue);
    tally_clear(&flows->bytes);
}
