/* The `align` analysis: counts accesses by place, direction, size and alignment.
 *
 * Sites that agree in all but the alignment share one histogram, so a site costs four bytes. Few
 * accesses cross a cache line, so a second pass looks for those many at a time, and counts them in
 * sparse tables. */
#include "analyses/registry.h"
#include "base/arrays.h"
#include "base/tally.h"

#define LINE_BYTES 64
#define PAGE_BYTES 4096
#define ALIGNMENTS 13 /* the powers of two up to PAGE_BYTES */
#define SPLIT_GROUP BATCH_SLACK

/* What the sites of one histogram have in common. */
union histogram_key {
    struct {
        uint32_t place;
        uint16_t shape;
        uint16_t element_size;
    };
    uint64_t bits;
};

/* A counter is an index into `counts`. Histogram 0 is unused, so no counter is 0. */
struct align {
    struct analysis base;
    const struct code *code;
    GArray *first_counters;                /* uint32_t by site */
    GArray *keys;                          /* union histogram_key by histogram */
    GArray *counts;                        /* uint64_t, ALIGNMENTS for each histogram */
    struct tally histograms;               /* by key */
    struct tally line_splits, page_splits; /* by counter */
};

static struct analysis *align_create(struct process *process,
                                     const struct analysis_settings *settings)
{
    struct align *align = g_new(struct align, 1);
    *align = (struct align){
        .base = {.kind = &align_analysis, .needs = NEED_ADDRESSES},
        .code = &process->code,
        .first_counters = array_new_from_one(sizeof(uint32_t)),
        .keys = array_new_from_one(sizeof(union histogram_key)),
        .counts = g_array_new(false, true, sizeof(uint64_t)),
    };
    tally_init(&align->histograms);
    tally_init(&align->line_splits);
    tally_init(&align->page_splits);
    return &align->base;
}

static void align_destroy(struct analysis *analysis)
{
    struct align *align = (struct align *)analysis;
    g_array_unref(align->first_counters);
    g_array_unref(align->keys);
    g_array_unref(align->counts);
    tally_deinit(&align->histograms);
    tally_deinit(&align->line_splits);
    tally_deinit(&align->page_splits);
    g_free(align);
}

static void adopt_new_sites(struct align *align)
{
    while (align->first_counters->len < align->code->sites->len) {
        const struct site *site = code_site(align->code, align->first_counters->len);
        const struct access_form *form = &site->form;
        union histogram_key key = {
            .place = code_instruction(align->code, site->instruction)->place,
            .shape = shape_make(form->size, form->flags & ACCESS_WRITE),
            .element_size = form->element_size ? MIN(form->element_size, form->size) : form->size,
        };
        uint64_t *histogram = tally_at(&align->histograms, key.bits);
        if (!*histogram) {
            *histogram = align->keys->len;
            g_array_append_val(align->keys, key);
            g_array_set_size(align->counts, align->keys->len * ALIGNMENTS);
        }
        uint32_t first_counter = *histogram * ALIGNMENTS;
        g_array_append_val(align->first_counters, first_counter);
    }
}

HOT_INLINE size_t counter_of(const uint32_t *first_counters, uint32_t site, uint64_t address)
{
    return first_counters[site] + (size_t)__builtin_ctzll(address | PAGE_BYTES);
}

/* Non-zero if the access has bytes on both sides of a multiple of `boundary`. */
HOT_INLINE uint32_t crosses(uint64_t address, uint16_t shape, uint32_t boundary)
{
    return ((uint32_t)address % boundary + shape_size(shape) - 1) & -boundary;
}

HOT_INLINE void count_splits(struct align *align, const struct batch *batch, size_t first)
{
    const uint64_t *address = batch->address + first;
    const uint16_t *shape = batch->shape + first;
    /* The fixed length lets the compiler use vectors; it may run into the batch's slack. */
    uint32_t any = 0;
    for (size_t i = 0; i < SPLIT_GROUP; i++)
        any |= crosses(address[i], shape[i], LINE_BYTES);
    if (!any)
        return;
    const uint32_t *first_counters = (const uint32_t *)align->first_counters->data;
    for (size_t i = 0; i < MIN(SPLIT_GROUP, batch->access_count - first); i++) {
        if (!crosses(address[i], shape[i], LINE_BYTES))
            continue;
        size_t counter = counter_of(first_counters, batch->site[first + i], address[i]);
        ++*tally_at(&align->line_splits, counter);
        if (crosses(address[i], shape[i], PAGE_BYTES))
            ++*tally_at(&align->page_splits, counter);
    }
}

HOT_LOOP static void count_accesses(struct align *align, const struct batch *batch)
{
    const uint32_t *first_counters = (const uint32_t *)align->first_counters->data;
    uint64_t *counts = (uint64_t *)align->counts->data;
    const uint64_t *address = batch->address;
    const uint32_t *site = batch->site;
    size_t count = batch->access_count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        counts[counter_of(first_counters, site[i], address[i])]++;
    for (size_t first = 0; first < count; first += SPLIT_GROUP)
        count_splits(align, batch, first);
}

static void align_consume(struct analysis *analysis, struct batch *batch)
{
    struct align *align = (struct align *)analysis;
    if (!batch->counting || batch->by_kernel)
        return;
    adopt_new_sites(align);
    count_accesses(align, batch);
}

static void align_save_part(struct analysis *analysis, struct profile_writer *writer, int64_t part)
{
    struct align *align = (struct align *)analysis;
    for (size_t counter = 0; counter < align->counts->len; counter++) {
        uint64_t count = g_array_index(align->counts, uint64_t, counter);
        if (!count)
            continue;
        union histogram_key key =
            g_array_index(align->keys, union histogram_key, counter / ALIGNMENTS);
        profile_insert(writer, "alignments", sql_integer(part), sql_integer(key.place),
                       sql_integer(shape_is_write(key.shape)), sql_integer(shape_size(key.shape)),
                       sql_integer(key.element_size), sql_integer(1U << counter % ALIGNMENTS),
                       sql_integer(count), sql_integer(tally_get(&align->line_splits, counter)),
                       sql_integer(tally_get(&align->page_splits, counter)));
    }
}

static void align_zero(struct analysis *analysis)
{
    struct align *align = (struct align *)analysis;
    size_t length = align->counts->len;
    g_array_set_size(g_array_set_size(align->counts, 0), length);
    tally_clear(&align->line_splits);
    tally_clear(&align->page_splits);
}

const struct analysis_kind align_analysis = {
    .name = "align",
    .create = align_create,
    .consume = align_consume,
    .save_part = align_save_part,
    .zero = align_zero,
    .destroy = align_destroy,
};
