#include "analyses/transfer/waste.h"

#include "base/arrays.h"

#define FATE_BITS 4

/* A period is the time between two zeros. The current one is not yet in `parts`. */
struct write {
    uint32_t actor;
    uint32_t period;
    enum routine_kind routine;
};

void waste_init(struct waste *waste)
{
    *waste = (struct waste){
        .writes = array_new_from_one(sizeof(struct write)),
        .parts = g_array_new(false, false, sizeof(int64_t)),
    };
    tally_init(&waste->ids);
    tally_init(&waste->fates);
}

void waste_deinit(struct waste *waste)
{
    g_array_unref(waste->writes);
    g_array_unref(waste->parts);
    tally_deinit(&waste->ids);
    tally_deinit(&waste->fates);
}

uint32_t waste_write(struct waste *waste, uint32_t actor, enum routine_kind routine)
{
    uint64_t *id = tally_at(&waste->ids, tally_pair(routine + 1, actor));
    if (!*id) {
        *id = waste->writes->len;
        g_array_append_vals(waste->writes, &(struct write){actor, waste->parts->len, routine}, 1);
    }
    return *id;
}

enum routine_kind waste_routine(const struct waste *waste, uint32_t write)
{
    return g_array_index(waste->writes, struct write, write).routine;
}

static uint64_t key_of(uint32_t write, enum fate fate, uint32_t other)
{
    return tally_pair(write << FATE_BITS | fate, actor_place(other));
}

static uint32_t write_of_key(uint64_t key)
{
    return key >> (32 + FATE_BITS);
}

void waste_add(struct waste *waste, uint32_t write, enum fate fate, uint32_t other, int64_t bytes)
{
    tally_add_later(&waste->fates, &waste->queue, key_of(write, fate, other), bytes);
}

/* The part that holds the write, or 0; `open_part` if that is the current period's. */
static int64_t part_of(const struct waste *waste, uint32_t write, int64_t open_part)
{
    uint32_t period = g_array_index(waste->writes, struct write, write).period;
    return period < waste->parts->len ? g_array_index(waste->parts, int64_t, period) : open_part;
}

static void save_fate(const struct waste *waste, const struct tally_entry *entry,
                      struct profile_writer *writer, int64_t part)
{
    static const char *const causes[] = {
        [FATE_OVERWRITTEN] = "overwritten", [FATE_FREED] = "freed",
        [FATE_UNMAPPED] = "unmapped",       [FATE_LEFT] = "exit",
        [FATE_OVERLAPPED] = "overlap",
    };
    uint32_t id = write_of_key(entry->key);
    const struct write *write = &g_array_index(waste->writes, struct write, id);
    enum fate fate = (entry->key >> 32) % (1U << FATE_BITS);
    struct profile_value in = sql_integer(part), place = sql_integer(actor_place(write->actor));
    struct profile_value other = sql_nonzero((uint32_t)entry->key);
    struct profile_value amount = sql_integer(entry->value);
    switch (fate) {
    case FATE_WRITTEN:
        profile_insert(writer, "writes", in, place, amount,
                       sql_integer(tally_get(&waste->fates, key_of(id, FATE_COPIED, 0))));
        break;
    case FATE_COPIED:
        break;
    case FATE_READ:
    case FATE_RECOPIED:
        profile_insert(writer, "copy_readers", in, place, other, amount,
                       sql_integer(fate == FATE_RECOPIED));
        break;
    case FATE_SOURCE:
        profile_insert(writer, "copy_sources", in, place, other, amount);
        break;
    default:
        profile_insert(writer, "dead_writes", in, place, other, amount, sql_text(causes[fate]),
                       sql_text(actor_is_local(write->actor)          ? "local"
                                : write->routine == ROUTINE_ALLOCATOR ? "allocator"
                                : write->routine == ROUTINE_COPY      ? "copy"
                                                                      : NULL));
    }
}

void waste_save_part(struct waste *waste, struct profile_writer *writer, int64_t part)
{
    tally_catch_up(&waste->fates, &waste->queue);
    waste->saved_part = part;
    for (struct tally_entry *entry = NULL; (entry = tally_next(&waste->fates, entry));) {
        int64_t its_part = part_of(waste, write_of_key(entry->key), part);
        if (its_part)
            save_fate(waste, entry, writer, its_part);
    }
}

void waste_save_tables(struct waste *waste)
{
    waste->saved_part = 0;
}

/* Without a dump, what has happened since to the bytes of earlier parts is still to be saved. */
static void keep_earlier_fates(struct waste *waste)
{
    struct tally old = waste->fates;
    tally_init(&waste->fates);
    for (struct tally_entry *entry = NULL; (entry = tally_next(&old, entry));)
        if (part_of(waste, write_of_key(entry->key), 0))
            *tally_at(&waste->fates, entry->key) = entry->value;
    tally_deinit(&old);
}

void waste_zero(struct waste *waste)
{
    tally_catch_up(&waste->fates, &waste->queue);
    g_array_append_val(waste->parts, waste->saved_part);
    if (waste->saved_part)
        tally_clear(&waste->fates);
    else
        keep_earlier_fates(waste);
    tally_clear(&waste->ids);
    waste->saved_part = 0;
}

void waste_disown_parts(struct waste *waste)
{
    for (guint period = 0; period < waste->parts->len; period++)
        g_array_index(waste->parts, int64_t, period) = 0;
}
