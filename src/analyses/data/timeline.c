#include "analyses/data/timeline.h"

#include <stdlib.h>

#define MOST_SAMPLES 49152
#define FIRST_INTERVAL 16
#define MOST_COLUMNS 512
#define MOST_RANGES 2048
#define SMALLEST_RANGE 64

struct sample {
    uint64_t time, address;
    uint32_t use;
    bool is_write;
};

void timeline_init(struct timeline *timeline)
{
    timeline->samples = g_array_new(false, false, sizeof(struct sample));
    timeline_zero(timeline);
}

void timeline_deinit(struct timeline *timeline)
{
    g_array_unref(timeline->samples);
}

void timeline_zero(struct timeline *timeline)
{
    *timeline = (struct timeline){.samples = g_array_set_size(timeline->samples, 0),
                                  .interval = FIRST_INTERVAL};
}

/* The same on every run. Evenly spaced samples would keep step with loops. */
static uint64_t next_random(struct timeline *timeline)
{
    timeline->random = timeline->random * UINT64_C(6364136223846793005) + 1;
    return timeline->random >> 24;
}

static void thin_out(struct timeline *timeline)
{
    struct sample *samples = (struct sample *)timeline->samples->data;
    for (size_t i = 0; i < MOST_SAMPLES / 2; i++)
        samples[i] = samples[2 * i + next_random(timeline) % 2];
    g_array_set_size(timeline->samples, MOST_SAMPLES / 2);
    timeline->interval *= 2;
}

void timeline_add(struct timeline *timeline, const struct batch *batch)
{
    /* Positions are taken modulo 2^64: that of an access before its interval is below 0. */
    for (uint64_t i; (i = timeline->chosen - timeline->position) < batch->access_count;) {
        uint64_t time = (batch->end_clock - batch->start_clock) * i / batch->access_count;
        struct sample sample = {batch->start_clock + time, batch->address[i], batch->use[i],
                                shape_is_write(batch->shape[i])};
        g_array_append_val(timeline->samples, sample);
        timeline->position -= timeline->interval;
        if (timeline->samples->len == MOST_SAMPLES)
            thin_out(timeline);
        timeline->chosen = next_random(timeline) % timeline->interval;
    }
    timeline->position += batch->access_count;
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->use > b->use) - (a->use < b->use);
}

/* The least power of two that leaves few enough ranges in use. The samples are sorted. */
static uint64_t choose_range_size(const struct sample *samples, size_t count)
{
    size_t splits[64] = {0}; /* by the highest bit in which neighbours differ */
    for (size_t i = 1; i < count; i++)
        splits[63 - __builtin_clzll((samples[i].address ^ samples[i - 1].address) | 1)]++;
    unsigned bits = ADDRESS_BITS;
    for (size_t ranges = 1; bits > 0 && ranges + splits[bits - 1] <= MOST_RANGES;)
        ranges += splits[--bits];
    return MAX(UINT64_C(1) << bits, SMALLEST_RANGE);
}

struct bin {
    uint64_t accesses[2]; /* samples of reads and of writes */
    uint32_t use;         /* the most frequent */
    size_t end;
};

static struct bin gather_bin(const struct sample *samples, size_t first, size_t count)
{
    struct bin bin = {.end = first};
    for (size_t streak = 0, longest = 0;
         bin.end < count && samples[bin.end].address == samples[first].address &&
         samples[bin.end].time == samples[first].time;
         bin.end++) {
        const struct sample *sample = &samples[bin.end];
        bin.accesses[sample->is_write]++;
        streak = streak && sample->use == sample[-1].use ? streak + 1 : 1;
        bin.use = streak > longest ? sample->use : bin.use;
        longest = MAX(longest, streak);
    }
    return bin;
}

void timeline_save(const struct timeline *timeline, const GArray *uses,
                   struct profile_writer *writer, int64_t part)
{
    size_t count = timeline->samples->len;
    if (!count)
        return;
    g_autofree struct sample *samples = g_memdup2(timeline->samples->data, count * sizeof *samples);
    uint64_t duration = FIRST_INTERVAL;
    while (duration * MOST_COLUMNS < samples[count - 1].time - samples[0].time ||
           duration < 8 * timeline->interval)
        duration *= 2;
    qsort(samples, count, sizeof *samples, compare_samples);
    uint64_t size = choose_range_size(samples, count);
    for (size_t i = 0; i < count; i++) {
        samples[i].address &= -size;
        samples[i].time &= -duration;
    }
    qsort(samples, count, sizeof *samples, compare_samples);

    for (size_t first = 0; first < count;) {
        struct bin bin = gather_bin(samples, first, count);
        const struct data_use *use = &g_array_index(uses, struct data_use, bin.use);
        profile_insert(writer, "timeline", sql_integer(part), sql_integer(samples[first].time),
                       sql_integer(duration), sql_integer(samples[first].address),
                       sql_integer(size), sql_nonzero(use->object),
                       sql_nonzero(actor_place(use->actor)),
                       sql_integer(bin.accesses[false] * timeline->interval),
                       sql_integer(bin.accesses[true] * timeline->interval));
        first = bin.end;
    }
}
