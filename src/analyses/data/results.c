#include "analyses/data/results.h"

#include "base/numbers.h"

#include <stdlib.h>

/* A site that visits more raw offsets of one object walks an array, whose offsets say nothing. */
#define MOST_RAW_OFFSETS 8
/* A stride is usual if it leads all others together by one in so many accesses. */
#define STRIDE_MARGIN 4
#define PHASES 64

struct sum {
    uint32_t place, object, field;
    uint64_t accesses[2], spanning[2], bytes[2]; /* read and written */
    uint64_t lowest, highest;
    int64_t stride;
    uint64_t votes, voters;
    /* Where the sites with that stride are within it: all at multiples of `spacing` from `anchor`,
     * and in these of PHASES equal parts. */
    uint64_t anchor, spacing, phases;
};

struct results {
    struct frames *frames;
    struct objects *objects;
    struct tally offsets_visited; /* by instruction and object: a set of bits, by hash */
    struct tally phases_taken;    /* by site and sum: the stride that it gave its phase for */
    struct tally pair_ids, sum_ids;
    GArray *sums;
};

static struct sum *sum_for(struct results *results, uint32_t place, uint32_t object, uint32_t field)
{
    uint64_t *pair = tally_at(&results->pair_ids, tally_pair(place, object));
    *pair = *pair ?: results->pair_ids.count;
    uint64_t *id = tally_at(&results->sum_ids, tally_pair(*pair, field));
    if (!*id) {
        g_array_append_vals(results->sums,
                            &(struct sum){place, object, field, .lowest = UINT64_MAX}, 1);
        *id = results->sums->len;
    }
    return &g_array_index(results->sums, struct sum, *id - 1);
}

static ptrdiff_t sum_index(const struct results *results, const struct sum *sum)
{
    return sum - (const struct sum *)results->sums->data;
}

static void add_votes(struct results *results, struct sum *sum, const struct row *row,
                      uint64_t lowest)
{
    sum->voters += row->count;
    if (row->stride == sum->stride && sum->phases) {
        sum->votes += row->votes;
    } else if (row->votes <= sum->votes) {
        sum->votes -= row->votes;
        return;
    } else {
        sum->votes = row->votes - sum->votes;
        sum->stride = row->stride;
        sum->anchor = lowest;
        sum->spacing = llabs(row->stride);
        sum->phases = 0;
    }
    if (!row->stride) {
        sum->phases = 1;
        return;
    }
    uint64_t *has_phase =
        tally_at(&results->phases_taken, tally_pair(row_site(row), sum_index(results, sum)));
    if (*has_phase == (uint64_t)row->stride && sum->phases)
        return;
    *has_phase = row->stride;
    uint64_t length = llabs(row->stride);
    sum->spacing = greatest_common_divisor(distance_between(lowest, sum->anchor), sum->spacing);
    sum->phases |= UINT64_C(1) << lowest % length * PHASES / length;
}

/* In an unrolled loop, n sites take turns, each with n times the stride. */
static struct profile_value usual_stride(const struct sum *sum)
{
    if (sum->voters < 2 || sum->votes * STRIDE_MARGIN < sum->voters)
        return sql_null();
    uint64_t turns = __builtin_popcountll(sum->phases);
    bool is_unrolled = sum->spacing * turns == (uint64_t)llabs(sum->stride);
    return sql_integer(is_unrolled ? sum->stride / (int64_t)turns : sum->stride);
}

static uint64_t *offsets_visited(struct results *results, const struct row *row, uint32_t object)
{
    const struct code *code = results->frames->code;
    uint64_t address = code_instruction(code, code_site(code, row_site(row))->instruction)->address;
    return tally_at(&results->offsets_visited, tally_pair(address, object));
}

static void note_raw_offset(struct results *results, const struct row *row)
{
    struct spot spot = cells_spot(results->frames->memory->cells, row->found);
    if (spot.object->typing.type || (spot.object->kind != OBJECT_HEAP && !spot.object->size))
        return;
    /* A prime, so that offsets with any usual stride fall on different bits. */
    *offsets_visited(results, row, spot.object->id) |=
        spot.offset >= RAW_BYTES ? UINT64_MAX : UINT64_C(1) << spot.offset % 61;
}

/* The bytes of the row's accesses from `done` on. `first` is where they begin. */
static struct extent find_rest(struct results *results, const struct row *row, struct spot first,
                               uint64_t done)
{
    if (!row->location)
        return frames_find_local(results->frames, row_site(row), done);
    const struct object *object = first.object;
    if (first.offset == NO_OFFSET)
        return (struct extent){first, 0, UINT64_MAX};
    uint64_t offset = first.offset + done;
    if (!object->loading || offset < object->size)
        return (struct extent){
            {first.object, offset}, 0, object->loading ? object->size - offset : UINT64_MAX};
    return loadings_find(results->frames->memory->loadings, object->loading,
                         object->kind == OBJECT_THREAD_LOCAL, object->address + offset);
}

static void add_row(struct results *results, const struct row *row)
{
    uint16_t shape = row_site(row);
    bool is_access = !(row_site(row) & KERNEL_SITE);
    if (is_access) {
        const struct site *site = code_site(results->frames->code, row_site(row));
        shape = shape_make(site_bytes(site), site->form.flags & ACCESS_WRITE);
    }
    struct spot first = cells_spot(results->frames->memory->cells, row->found);
    uint64_t done = 0, size = shape_size(shape);
    ptrdiff_t previous = -1;
    do {
        struct extent extent = find_rest(results, row, first, done);
        uint32_t object = extent.spot.object->id;
        struct share share =
            objects_share(results->objects, extent.spot, MIN(MAX(size - done, 1), extent.after));
        if (share.is_raw && (!is_access || __builtin_popcountll(*offsets_visited(
                                               results, row, object)) > MOST_RAW_OFFSETS))
            share.field = 0;
        struct sum *sum = sum_for(results, actor_place(row_actor(row)), object, share.field);
        sum->bytes[shape_is_write(shape)] += row->count * MIN(share.length, size);
        if (sum_index(results, sum) != previous) {
            sum->lowest = MIN(sum->lowest, row->lowest + done);
            sum->highest = MAX(sum->highest, row->highest + done);
            if (is_access) {
                (done ? sum->spanning : sum->accesses)[shape_is_write(shape)] += row->count;
                add_votes(results, sum, row, row->lowest + done);
            }
        }
        previous = sum_index(results, sum);
        done += share.length;
    } while (done < size);
}

static struct profile_value physical(const struct page_map *pages, uint64_t address)
{
    return pages ? sql_nonzero(page_map_recall(pages, address)) : sql_null();
}

void results_save(const struct rows *rows, struct frames *frames, const struct page_map *pages,
                  struct profile_writer *writer, int64_t part)
{
    struct results results = {frames, frames->memory->cells->objects,
                              .sums = g_array_new(false, false, sizeof(struct sum))};
    struct tally *tallies[] = {&results.offsets_visited, &results.phases_taken, &results.pair_ids,
                               &results.sum_ids};
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
        tally_init(tallies[i]);
    for (uint32_t id = 1; id < rows->count; id++)
        if (rows->all[id].count && rows->all[id].location &&
            !(row_site(&rows->all[id]) & KERNEL_SITE))
            note_raw_offset(&results, &rows->all[id]);
    for (uint32_t id = 1; id < rows->count; id++)
        if (rows->all[id].count)
            add_row(&results, &rows->all[id]);

    for (guint i = 0; i < results.sums->len; i++) {
        const struct sum *sum = &g_array_index(results.sums, struct sum, i);
        profile_insert(writer, "data_accesses", sql_integer(part), sql_integer(sum->place),
                       sql_integer(sum->object), sql_nonzero(sum->field),
                       sql_integer(sum->accesses[false]), sql_integer(sum->accesses[true]),
                       sql_integer(sum->bytes[false]), sql_integer(sum->bytes[true]),
                       sql_integer(sum->spanning[false]), sql_integer(sum->spanning[true]),
                       sql_integer(sum->lowest), sql_integer(sum->highest), usual_stride(sum),
                       physical(pages, sum->lowest), physical(pages, sum->highest));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
        tally_deinit(tallies[i]);
    g_array_unref(results.sums);
}
