#include "analyses/data/timeline.h"

#define FIRST_TIME_BITS 12
#define FIRST_ADDRESS_BITS 6
#define MOST_CELLS 49152
#define MOST_COLUMNS 512
#define MOST_RANGES 2048
#define SLOT_BITS 12
#define SLOTS (1U << SLOT_BITS)
/* Neighbouring accesses have counters of their own, so that neither waits for the other. */
#define LANES 4
/* After so many conflicts in a column, distant ranges are spread over the slots in another way. */
#define MOST_CONFLICTS SLOTS
#define SPREAD_STEP 2531

/* One cache line. */
struct range_slot {
    uint32_t counts[LANES][2]; /* of reads and writes */
    uint64_t tag;              /* the range's number plus 1, or 0 if the slot is free */
    uint32_t use;              /* of the first access */
} __attribute__((aligned(64)));

struct timeline_cell {
    uint64_t column, range;
    uint64_t counts[2];
    uint64_t weight; /* of the largest part that it was made from, which lends it its use */
    uint32_t use;
};

void timeline_init(struct timeline *timeline)
{
    *timeline = (struct timeline){
        .time_bits = FIRST_TIME_BITS,
        .address_bits = FIRST_ADDRESS_BITS,
        .spread = SPREAD_STEP,
        .slots = pages_allocate(SLOTS * sizeof(struct range_slot), false),
        .taken = g_array_new(false, false, sizeof(uint32_t)),
        .cells = g_array_new(false, false, sizeof(struct timeline_cell)),
    };
    tally_init(&timeline->cell_ids);
    tally_init(&timeline->range_ids);
    tally_init(&timeline->column_ids);
}

void timeline_deinit(struct timeline *timeline)
{
    pages_free(timeline->slots, SLOTS * sizeof(struct range_slot));
    g_array_unref(timeline->taken);
    g_array_unref(timeline->cells);
    tally_deinit(&timeline->cell_ids);
    tally_deinit(&timeline->range_ids);
    tally_deinit(&timeline->column_ids);
}

void timeline_zero(struct timeline *timeline)
{
    timeline_deinit(timeline);
    timeline_init(timeline);
}

/* ---- The grid ---- */

static uint32_t dense_id(struct tally *ids, uint64_t number)
{
    uint64_t *id = tally_at(ids, number + 1);
    return *id = *id ?: ids->count;
}

static void add_cell(struct timeline *timeline, const struct timeline_cell *part)
{
    uint64_t *id =
        tally_at(&timeline->cell_ids, tally_pair(dense_id(&timeline->column_ids, part->column),
                                                 dense_id(&timeline->range_ids, part->range)));
    if (!*id) {
        *id = g_array_append_vals(timeline->cells, part, 1)->len;
        return;
    }
    struct timeline_cell *cell = &g_array_index(timeline->cells, struct timeline_cell, *id - 1);
    cell->counts[false] += part->counts[false];
    cell->counts[true] += part->counts[true];
    cell->use = part->weight > cell->weight ? part->use : cell->use;
    cell->weight = MAX(cell->weight, part->weight);
}

static void empty_slot(struct timeline *timeline, struct range_slot *slot)
{
    struct timeline_cell part = {timeline->column, slot->tag - 1, .use = slot->use};
    for (int lane = 0; lane < LANES; lane++) {
        part.counts[false] += slot->counts[lane][false];
        part.counts[true] += slot->counts[lane][true];
    }
    part.weight = part.counts[false] + part.counts[true];
    add_cell(timeline, &part);
    *slot = (struct range_slot){0};
}

static void empty_slots(struct timeline *timeline)
{
    for (guint i = 0; i < timeline->taken->len; i++)
        empty_slot(timeline, &timeline->slots[g_array_index(timeline->taken, uint32_t, i)]);
    g_array_set_size(timeline->taken, 0);
    timeline->pending = timeline->conflicts = 0;
}

static void double_cells(struct timeline *timeline, bool in_time)
{
    empty_slots(timeline);
    g_autoptr(GArray) old = timeline->cells;
    timeline->cells = g_array_sized_new(false, false, sizeof(struct timeline_cell), old->len);
    tally_clear(&timeline->cell_ids);
    tally_clear(&timeline->range_ids);
    tally_clear(&timeline->column_ids);
    timeline->time_bits += in_time;
    timeline->column >>= in_time;
    timeline->address_bits += !in_time;
    for (guint i = 0; i < old->len; i++) {
        struct timeline_cell *cell = &g_array_index(old, struct timeline_cell, i);
        cell->column >>= in_time;
        cell->range >>= !in_time;
        add_cell(timeline, cell);
    }
}

static void keep_bounds(struct timeline *timeline)
{
    for (;;) {
        size_t columns = timeline->column_ids.count, ranges = timeline->range_ids.count;
        if (columns <= MOST_COLUMNS && ranges <= MOST_RANGES && timeline->cells->len <= MOST_CELLS)
            return;
        double_cells(timeline, columns * (MOST_RANGES / MOST_COLUMNS) > 2 * ranges ||
                                   (columns > MOST_COLUMNS && ranges <= MOST_RANGES));
    }
}

/* ---- Counting ---- */

/* Of the low half of a range's number. Neighbours seldom share a slot. */
HOT_INLINE uint32_t slot_of(uint32_t range, uint32_t spread)
{
    return (range + (range >> SLOT_BITS) * spread) % SLOTS;
}

COLD static void take_slot(struct timeline *timeline, struct range_slot *slot, uint64_t tag,
                           uint32_t use)
{
    timeline->conflicts += slot->tag != 0;
    if (slot->tag)
        empty_slot(timeline, slot);
    else
        g_array_append_vals(timeline->taken, &(uint32_t){slot - timeline->slots}, 1);
    slot->tag = tag;
    slot->use = use;
}

/* Finds the tags of a group of accesses, and their counters as distances in bytes from the first
 * slot. The fixed length lets the compiler use vectors; it may run into the batch's slack. */
HOT_INLINE void find_counters(const uint64_t *restrict address, const uint16_t *restrict shape,
                              unsigned address_bits, uint32_t spread, uint64_t *restrict tags,
                              uint32_t *restrict counters)
{
    for (uint32_t i = 0; i < BATCH_SLACK; i++) {
        uint64_t range = address[i] >> address_bits;
        tags[i] = range + 1;
        counters[i] = slot_of(range, spread) * (uint32_t)sizeof(struct range_slot) +
                      (i % LANES * 2 + (shape[i] & 1U)) * (uint32_t)sizeof(uint32_t);
    }
}

/* Counts `count` accesses that are like the one at the index. */
HOT_INLINE void count_like(struct timeline *timeline, const struct batch *batch, size_t index,
                           uint32_t count)
{
    uint64_t range = batch->address[index] >> timeline->address_bits;
    struct range_slot *slot = &timeline->slots[slot_of(range, timeline->spread)];
    if (slot->tag != range + 1)
        take_slot(timeline, slot, range + 1, batch->use[index]);
    slot->counts[0][shape_is_write(batch->shape[index])] += count;
}

HOT_INLINE void count_strands(struct timeline *timeline, const struct batch *batch, size_t start,
                              uint32_t period)
{
    for (uint32_t k = 0; k < period; k++) {
        struct strand strand = strand_of(batch, start, period, k);
        if ((batch->address[strand.first] ^ batch->address[strand.last]) >>
                timeline->address_bits ==
            0)
            count_like(timeline, batch, strand.first, strand.length);
        else
            for (size_t i = strand.first; i <= strand.last; i += period)
                count_like(timeline, batch, i, 1);
    }
}

HOT_LOOP static void count_accesses(struct timeline *timeline, const struct batch *batch,
                                    const struct periods *periods)
{
    char *slots = (char *)timeline->slots;
    uint64_t tags[CHUNK] __attribute__((aligned(64)));
    uint32_t counters[CHUNK] __attribute__((aligned(64)));
    const uint64_t *address = batch->address;
    const uint16_t *shape = batch->shape;
    unsigned address_bits = timeline->address_bits, spread = timeline->spread;
    for (size_t start = 0; start < batch->access_count; start += CHUNK) {
        if (periods->of_chunk[start / CHUNK]) {
            count_strands(timeline, batch, start, periods->of_chunk[start / CHUNK]);
            continue;
        }
        size_t count = chunk_length(batch, start);
        for (size_t i = 0; i < count; i += BATCH_SLACK)
            find_counters(address + start + i, shape + start + i, address_bits, spread, tags + i,
                          counters + i);
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            size_t counter = counters[i];
            struct range_slot *slot = (struct range_slot *)(slots + (counter & -sizeof *slot));
            if (G_UNLIKELY(slot->tag != tags[i]))
                take_slot(timeline, slot, tags[i], batch->use[start + i]);
            ++*(uint32_t *)(slots + counter);
        }
    }
}

void timeline_add(struct timeline *timeline, const struct batch *batch,
                  const struct periods *periods)
{
    uint64_t column = batch->start_clock >> timeline->time_bits;
    bool is_crowded = timeline->conflicts > MOST_CONFLICTS;
    if (column != timeline->column || timeline->pending > UINT32_MAX - BATCH_CAPACITY || is_crowded)
        empty_slots(timeline);
    if (is_crowded)
        timeline->spread += SPREAD_STEP;
    timeline->column = column;
    timeline->pending += batch->access_count;
    count_accesses(timeline, batch, periods);
    keep_bounds(timeline);
}

void timeline_save(struct timeline *timeline, const GArray *uses, struct profile_writer *writer,
                   int64_t part)
{
    empty_slots(timeline);
    keep_bounds(timeline);
    for (guint i = 0; i < timeline->cells->len; i++) {
        const struct timeline_cell *cell = &g_array_index(timeline->cells, struct timeline_cell, i);
        const struct data_use *use = &g_array_index(uses, struct data_use, cell->use);
        profile_insert(writer, "timeline", sql_integer(part),
                       sql_integer(cell->column << timeline->time_bits),
                       sql_integer(UINT64_C(1) << timeline->time_bits),
                       sql_integer(cell->range << timeline->address_bits),
                       sql_integer(UINT64_C(1) << timeline->address_bits), sql_nonzero(use->object),
                       sql_nonzero(actor_place(use->actor)), sql_integer(cell->counts[false]),
                       sql_integer(cell->counts[true]));
    }
}
