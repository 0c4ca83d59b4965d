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

void flows_init(struct flows *flows, struct process *process)
{
    flows->process = process;
    flows->parties = g_array_new(false, false, sizeof(struct party));
    tally_init(&flows->listed);
    tally_init(&flows->bytes[false]);
    tally_init(&flows->bytes[true]);
}

void flows_deinit(struct flows *flows)
{
    g_array_unref(flows->parties);
    tally_deinit(&flows->listed);
    tally_deinit(&flows->bytes[false]);
    tally_deinit(&flows->bytes[true]);
}

HOT_INLINE uint32_t listed_party(struct flows *flows, uint32_t id, uint32_t thread)
{
    uint64_t *party = tally_at(&flows->listed, tally_pair(thread + 1, id));
    if (!*party) {
        *party = PARTY_LISTED | flows->parties->len;
        g_array_append_vals(flows->parties, &(struct party){id, thread}, 1);
    }
    return *party;
}

uint32_t flows_party(struct flows *flows, uint32_t id, uint32_t thread)
{
    return thread == 1 ? id : listed_party(flows, id, thread);
}

struct party flows_party_of(const struct flows *flows, uint32_t party)
{
    return party & PARTY_LISTED ? g_array_index(flows->parties, struct party, party - PARTY_LISTED)
                                : (struct party){party, 1};
}

uint32_t flows_unknown_writer(struct flows *flows)
{
    return flows_party(flows, actor_make(places_named(flows->process->places, "[unknown]"), false),
                       0);
}

struct batch_parties flows_batch_parties(struct flows *flows, const struct batch *batch)
{
    struct batch_parties parties = {batch->actor, batch->use ?: batch->actor, batch->use};
    if (batch->thread == 1)
        return parties;
    const uint32_t *ids[] = {parties.readers, parties.writers};
    for (uint32_t i = 0; i < batch->access_count; i++)
        flows->batch_parties[i] =
            listed_party(flows, ids[shape_is_write(batch->shape[i])][i], batch->thread);
    parties.writers = parties.readers = flows->batch_parties;
    return parties;
}

static struct flow_row row_of(const struct flows *flows, const struct tally_entry *entry,
                              bool by_use)
{
    struct party writer = flows_party_of(flows, (entry->key >> 32) % (1U << PARTY_BITS));
    struct party reader = flows_party_of(flows, (uint32_t)entry->key);
    struct data_use use = {.actor = reader.id};
    if (by_use)
        use = g_array_index(flows->process->uses, struct data_use, reader.id);
    return (struct flow_row){
        {actor_place(writer.id), actor_place(use.actor), writer.thread, reader.thread, use.object},
        .bytes = entry->value,
        .is_local = actor_is_local(writer.id) && actor_is_local(use.actor),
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
    g_autofree struct flow_row *rows =
        g_new(struct flow_row, flows->bytes[false].count + flows->bytes[true].count + 1);
    size_t count = 0;
    for (int by_use = 0; by_use < 2; by_use++)
        for (struct tally_entry *entry = NULL; (entry = tally_next(&flows->bytes[by_use], entry));)
            rows[count++] = row_of(flows, entry, by_use);
    qsort(rows, count, sizeof *rows, compare_rows);
    for (const struct flow_row *row = rows; row < rows + count;)
        row = save_pair(row, rows + count, writer, part);
}

void flows_zero(struct flows *flows)
{
    tally_clear(&flows->bytes[false]);
    tally_clear(&flows->bytes[true]);
}
