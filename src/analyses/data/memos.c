#include "analyses/data/memos.h"

#include <string.h>

/* A key is an actor above an address. Accesses that do not fit have no memo. */
#define KEY_ADDRESS_BITS 40
#define KEY_ADDRESS_LIMIT (UINT64_C(1) << KEY_ADDRESS_BITS)
#define KEY_ACTOR_LIMIT (UINT32_C(1) << (64 - KEY_ADDRESS_BITS))
#define LONGEST_REACH (UINT64_C(1) << 30)
/* The work of widening memos, in entries looked at. Each batch earns a little, and the rest of a
 * long run cannot save up much. */
#define CREDIT_PER_BATCH 512
#define MOST_CREDIT (1 << 20)
#define COST_OF_PAGE 64

/* The two halves of a memo's counts. */
#define ONE_HIT UINT64_C(1)
#define ONE_REGULAR_HIT (UINT64_C(1) << 32)
#define MOST_ACCESSES (UINT32_MAX - BATCH_CAPACITY)

/* Half a cache line. */
struct memo {
    uint64_t first_key;
    uint32_t length; /* 0 if there is no memo */
    uint32_t use;
    uint32_t last_address; /* its low half */
    int32_t stride;
    uint64_t counts; /* of hits, and of those among them at `stride` from the access before */
};

/* What each access of a chunk found in its memo. */
struct copies {
    uint64_t ranges[2 * CHUNK]; /* first_key, then length and use */
    uint32_t last_address[CHUNK];
    int32_t stride[CHUNK];
    uint64_t counts[CHUNK]; /* to add */
};

struct watch {
    uint64_t granules[SHADOW_PAGE_ENTRIES / 64]; /* a set that has all of those in some memo */
    GArray *sites;                               /* whose memos may reach into the page */
};

typedef uint16_t group_vector __attribute__((vector_size(2 * MEMO_GROUP), aligned(2), may_alias));
typedef uint32_t use_vector __attribute__((vector_size(4 * MEMO_GROUP), aligned(4), may_alias));
typedef uint8_t flag_vector __attribute__((vector_size(MEMO_GROUP)));

static struct memo *memo_of(const struct memos *memos, uint32_t site)
{
    return &g_array_index(memos->all, struct memo, site);
}

void memos_init(struct memos *memos, struct rows *rows, const struct data_shadow *shadow)
{
    memset(memos, 0, sizeof *memos);
    memos->rows = rows;
    memos->credit = MOST_CREDIT;
    memos->shadow = shadow;
    memos->all = g_array_new(false, true, sizeof(struct memo));
    memos->row_ids = g_array_new(false, true, sizeof(uint32_t));
    tally_init(&memos->watches);
    for (unsigned bits = 0; bits < G_N_ELEMENTS(memos->positions); bits++)
        for (unsigned position = 0, count = 0; position < MEMO_GROUP; position++)
            if (bits >> position & 1)
                memos->positions[bits][count++] = position;
}

static void watch_destroy(struct watch *watch)
{
    g_array_unref(watch->sites);
    g_free(watch);
}

static void clear_watches(struct memos *memos)
{
    for (struct tally_entry *entry = NULL; (entry = tally_next(&memos->watches, entry));)
        watch_destroy((struct watch *)entry->value);
    tally_clear(&memos->watches);
}

void memos_deinit(struct memos *memos)
{
    clear_watches(memos);
    tally_deinit(&memos->watches);
    g_array_unref(memos->all);
    g_array_unref(memos->row_ids);
}

void memos_set_site_count(struct memos *memos, uint32_t count)
{
    g_array_set_size(memos->all, count);
    g_array_set_size(memos->row_ids, count);
}

/* ---- Counting ---- */

/* A miss has the use 0. */
HOT_INLINE void list_misses(struct memos *memos, uint32_t *uses, size_t count)
{
    *(use_vector *)(uses + count) = (use_vector){0} + 1;
    size_t listed = 0;
    group_vector first = {0};
#pragma GCC unroll 4
    for (size_t group = 0; group <= count / MEMO_GROUP; group++, first += MEMO_GROUP) {
        flag_vector flags =
            __builtin_convertvector(*(use_vector *)(uses + group * MEMO_GROUP) == 0, flag_vector);
        /* Takes bit n from byte n, and adds the bytes up. */
        unsigned bits =
            ((uint64_t)flags & UINT64_C(0x8040201008040201)) * UINT64_C(0x0101010101010101) >> 56;
        memos->miss_bits[group] = bits;
        memos->misses_before[group] = listed;
        *(group_vector *)(memos->misses + listed) = *(group_vector *)memos->positions[bits] + first;
        listed += __builtin_popcount(bits);
    }
    memos->miss_count = listed;
}

HOT_INLINE void copy_memos(struct memo *restrict all, const uint32_t *restrict site,
                           const uint64_t *restrict address, size_t count,
                           struct copies *restrict copies)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        struct memo *memo = &all[site[i]];
        memcpy(&copies->ranges[2 * i], memo, 2 * sizeof *copies->ranges);
        copies->stride[i] = memo->stride;
        copies->last_address[i] = memo->last_address;
        memo->last_address = address[i];
    }
}

/* The fixed length lets the compiler use vectors; it may run into the batch's slack. */
HOT_INLINE void judge(struct copies *restrict copies, size_t first,
                      const uint64_t *restrict address, const uint32_t *restrict actor,
                      uint32_t *restrict uses, int32_t *restrict distances)
{
    for (size_t k = 0; k < BATCH_SLACK; k++) {
        size_t i = first + k;
        uint64_t at = address[i], by = actor[i], length_and_use = copies->ranges[2 * i + 1];
        uint64_t offset = (at | by << KEY_ADDRESS_BITS) - copies->ranges[2 * i];
        uint64_t excess = at / KEY_ADDRESS_LIMIT | by / KEY_ACTOR_LIMIT;
        uint64_t hit = -(uint64_t)((offset | excess << 32) < (uint32_t)length_and_use);
        int32_t distance = (int32_t)((uint32_t)at - copies->last_address[i]);
        distances[i] = distance;
        uses[i] = (length_and_use & hit) >> 32;
        copies->counts[i] = (ONE_HIT + (distance == copies->stride[i]) * ONE_REGULAR_HIT) & hit;
    }
}

HOT_INLINE void count_hits(struct memo *restrict all, const uint32_t *restrict site, size_t count,
                           const struct copies *restrict copies)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        all[site[i]].counts += copies->counts[i];
}

static void flush_site(struct memos *memos, uint32_t site)
{
    struct memo *memo = memo_of(memos, site);
    if (memo->counts)
        row_add_counts(&memos->rows->all[memos_row(memos, site)], (uint32_t)memo->counts,
                       memo->stride, memo->counts / ONE_REGULAR_HIT);
    memo->counts = 0;
}

HOT_INLINE bool covers(const struct memo *memo, uint64_t address, uint64_t actor)
{
    return address < KEY_ADDRESS_LIMIT && actor < KEY_ACTOR_LIMIT &&
           (address | actor << KEY_ADDRESS_BITS) - memo->first_key < memo->length;
}

/* `pattern` has room for MEMO_GROUP entries after the period. */
HOT_INLINE void repeat_through_chunk(uint32_t *uses, uint32_t *pattern, uint32_t period)
{
    for (uint32_t i = 0; i < MEMO_GROUP; i++)
        pattern[period + i] = pattern[i];
    for (uint32_t i = 0, phase = 0, step = MEMO_GROUP % period; i < CHUNK; i += MEMO_GROUP) {
        *(use_vector *)(uses + i) = *(const use_vector *)(pattern + phase);
        phase += step;
        phase -= phase >= period ? period : 0;
    }
}

/* A strand whose ends hit does so throughout. Does nothing, and returns false, unless all do. */
HOT_INLINE bool take_strands(struct memos *memos, const struct batch *batch, size_t start,
                             uint32_t period, uint32_t *uses)
{
    const uint64_t *address = batch->address;
    for (uint32_t k = 0; k < period; k++) {
        struct strand strand = strand_of(batch, start, period, k);
        const struct memo *memo = memo_of(memos, batch->site[strand.first]);
        if (!covers(memo, address[strand.first], batch->actor[strand.first]) ||
            !covers(memo, address[strand.last], batch->actor[strand.first]))
            return false;
    }
    uint32_t pattern[LONGEST_PERIOD + MEMO_GROUP];
    for (uint32_t k = 0; k < period; k++) {
        struct strand strand = strand_of(batch, start, period, k);
        struct memo *memo = memo_of(memos, batch->site[strand.first]);
        int32_t step = (int32_t)(address[strand.first + period] - address[strand.first]);
        if (step != memo->stride) {
            flush_site(memos, batch->site[strand.first]);
            memo->stride = step;
        }
        bool joins = (int32_t)((uint32_t)address[strand.first] - memo->last_address) == step;
        if (batch->counting)
            memo->counts += strand.length * ONE_HIT + (strand.length - !joins) * ONE_REGULAR_HIT;
        memo->last_address = address[strand.last];
        pattern[k] = memo->use;
    }
    repeat_through_chunk(uses + start, pattern, period);
    return true;
}

HOT_LOOP void memos_take(struct memos *memos, const struct batch *batch,
                         const struct periods *periods, uint32_t *uses)
{
    if ((memos->accesses += batch->access_count) > MOST_ACCESSES)
        memos_flush(memos);
    memos->credit = MIN(memos->credit + CREDIT_PER_BATCH, MOST_CREDIT);
    struct copies copies __attribute__((aligned(64)));
    for (size_t start = 0; start < batch->access_count; start += CHUNK) {
        uint32_t period = periods->of_chunk[start / CHUNK];
        if (period && take_strands(memos, batch, start, period, uses))
            continue;
        size_t count = chunk_length(batch, start);
        copy_memos(memo_of(memos, 0), batch->site + start, batch->address + start, count, &copies);
        for (size_t first = 0; first < count; first += BATCH_SLACK)
            judge(&copies, first, batch->address + start, batch->actor + start, uses + start,
                  memos->distances + start);
        if (batch->counting)
            count_hits(memo_of(memos, 0), batch->site + start, count, &copies);
    }
    list_misses(memos, uses, batch->access_count);
}

void memos_flush(struct memos *memos)
{
    for (uint32_t site = 0; site < memos->all->len; site++)
        flush_site(memos, site);
    memos->accesses = BATCH_CAPACITY;
}

void memos_review(struct memos *memos, uint32_t site, int32_t distance)
{
    struct memo *memo = memo_of(memos, site);
    if (memo->counts / ONE_REGULAR_HIT < (uint32_t)memo->counts / 2) {
        flush_site(memos, site);
        memo->stride = distance;
    }
}

/* ---- Forgetting ---- */

void memos_forget_site(struct memos *memos, uint32_t site)
{
    flush_site(memos, site);
    memo_of(memos, site)->length = 0;
}

void memos_forget_all(struct memos *memos)
{
    for (uint32_t site = 0; site < memos->all->len; site++)
        memos_forget_site(memos, site);
    clear_watches(memos);
}

static struct span memo_span(const struct memo *memo)
{
    uint64_t start = memo->first_key % KEY_ADDRESS_LIMIT;
    return (struct span){start, start + memo->length};
}

static struct span part_in_page(struct span span, uint64_t page)
{
    return (struct span){MAX(span.start, page * SHADOW_PAGE_BYTES),
                         MIN(span.end, (page + 1) * SHADOW_PAGE_BYTES)};
}

/* The bits of one word of a set of granules, for a span within a page. */
static uint64_t granule_bits(struct span span, size_t word)
{
    size_t first = shadow_index(span.start), last = shadow_index(span.end - 1);
    return (word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
           (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

#define FOR_EACH_WORD(word, span)                                                                  \
    for (size_t word = shadow_index((span).start) / 64; word <= shadow_index((span).end - 1) / 64; \
         word++)

static void forget_in_page(struct memos *memos, struct watch *watch, struct span span)
{
    uint64_t watched = 0;
    FOR_EACH_WORD(word, span)
    {
        watched |= watch->granules[word] & granule_bits(span, word);
        watch->granules[word] &= ~granule_bits(span, word);
    }
    for (guint i = watched ? watch->sites->len : 0; i-- > 0;) {
        uint32_t site = g_array_index(watch->sites, uint32_t, i);
        struct span part =
            part_in_page(memo_span(memo_of(memos, site)), span.start / SHADOW_PAGE_BYTES);
        bool is_elsewhere = part.start >= part.end;
        if (!is_elsewhere && (shadow_index(part.start) > shadow_index(span.end - 1) ||
                              shadow_index(part.end - 1) < shadow_index(span.start)))
            continue;
        if (!is_elsewhere)
            memos_forget_site(memos, site);
        g_array_remove_index_fast(watch->sites, i);
    }
}

void memos_forget_range(struct memos *memos, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct span span = {start, end};
    uint64_t first = start / SHADOW_PAGE_BYTES, last = (end - 1) / SHADOW_PAGE_BYTES;
    if (last - first < UINT64_C(1) << (64 - memos->watches.shift)) {
        for (uint64_t page = first; page <= last; page++) {
            struct watch *watch = (struct watch *)tally_get(&memos->watches, page + 1);
            if (watch)
                forget_in_page(memos, watch, part_in_page(span, page));
        }
        return;
    }
    for (struct tally_entry *entry = NULL; (entry = tally_next(&memos->watches, entry));)
        if (entry->key - 1 >= first && entry->key - 1 <= last)
            forget_in_page(memos, (struct watch *)entry->value, part_in_page(span, entry->key - 1));
}

/* ---- Learning ---- */

static void watch_span(struct memos *memos, uint32_t site, struct span span)
{
    for (uint64_t page = span.start / SHADOW_PAGE_BYTES;
         span.start < span.end && page * SHADOW_PAGE_BYTES < span.end; page++) {
        uint64_t *value = tally_at(&memos->watches, page + 1);
        struct watch *watch = (struct watch *)*value;
        if (!watch) {
            *value = (uintptr_t)(watch = g_new0(struct watch, 1));
            watch->sites = g_array_new(false, false, sizeof(uint32_t));
        }
        memos->credit -= COST_OF_PAGE + watch->sites->len;
        struct span part = part_in_page(span, page);
        FOR_EACH_WORD(word, part)
        watch->granules[word] |= granule_bits(part, word);
        guint i = 0;
        while (i < watch->sites->len && g_array_index(watch->sites, uint32_t, i) != site)
            i++;
        if (i == watch->sites->len)
            g_array_append_val(watch->sites, site);
    }
}

/* How far on from a granule, upwards or downwards, the entries are all `entry`; at most `limit`. */
static uint64_t measure_run(struct memos *memos, uint32_t entry, uint64_t granule, bool upwards,
                            uint64_t limit)
{
    const struct shadow_page *even_page = NULL;
    uint64_t length = 0;
    while (length < limit) {
        uint64_t address = upwards ? granule + length : granule - length - GRANULE;
        const struct shadow_page *page = shadow_page_at(memos->shadow, address);
        size_t index = shadow_index(address),
               room = upwards ? SHADOW_PAGE_ENTRIES - index : index + 1;
        size_t same = page == even_page ? room : 0;
        while (same < room && page->entries[upwards ? index + same : index - same] == entry)
            same++;
        length += same * GRANULE;
        memos->credit -= page == even_page ? 0 : (int64_t)same;
        if (same < room)
            break;
        even_page = same == SHADOW_PAGE_ENTRIES ? page : even_page;
    }
    return MIN(length, limit);
}

/* Widens a span of even entries within the bounds. It at most triples, so that a site which flits
 * between arrays does not pay for all of each. */
static struct span widen(struct memos *memos, uint32_t entry, struct span span, struct span bounds)
{
    uint64_t reach = MAX(span.end - span.start, SHADOW_PAGE_BYTES);
    uint64_t low = span.start - span.start % GRANULE,
             high = span.end - 1 - (span.end - 1) % GRANULE;
    low -= measure_run(memos, entry, low, false, MIN(reach, low - MIN(low, bounds.start)));
    high += measure_run(memos, entry, high, true, MIN(reach, bounds.end - MIN(high, bounds.end)));
    return (struct span){MAX(low, bounds.start), MIN(high, bounds.end)};
}

static bool span_holds(struct span span, uint64_t address)
{
    return span.start <= address && address < span.end;
}

/* The span around an address, within the bounds, that the shadow gives to the row; now watched. It
 * is empty if it is not worth a memo. */
static struct span find_span(struct memos *memos, uint32_t id, uint64_t address, int32_t distance,
                             struct span bounds)
{
    const struct row *row = &memos->rows->all[id];
    uint32_t site = row_site(row);
    const struct shadow_page *page = shadow_page_at(memos->shadow, address);
    uint32_t entry = page->entries[shadow_index(address)];
    /* What lies between small blocks is in pieces, and soon changes. */
    bool is_even = entry % GRANULE == 0 && entry != page->background;
    if (memos->credit < 0 || entry & ON_STACK || entry_location(entry, address) != row->location ||
        (!is_even && distance))
        return (struct span){0};
    struct span old = memo_span(memo_of(memos, site));
    if (is_even && memos_row(memos, site) == id && span_holds(bounds, old.start) &&
        span_holds(bounds, old.end - 1) && old.start < old.end) {
        struct span wider = widen(memos, entry, old, bounds);
        if (span_holds(wider, address) ||
            (address < old.start ? wider.start < old.start : wider.end > old.end)) {
            watch_span(memos, site, (struct span){wider.start, old.start});
            watch_span(memos, site, (struct span){old.end, wider.end});
            return wider;
        }
    }
    struct span span = {address, address + 1};
    span = is_even ? widen(memos, entry, span, bounds) : span;
    watch_span(memos, site, span);
    return span;
}

void memos_learn(struct memos *memos, uint32_t id, uint64_t address, int32_t distance)
{
    const struct row *row = &memos->rows->all[id];
    struct span span = {MAX(row->lowest, address - MIN(address, LONGEST_REACH)),
                        MIN(MIN(row->highest + 1, address + LONGEST_REACH), KEY_ADDRESS_LIMIT)};
    if (row_actor(row) >= KEY_ACTOR_LIMIT || !span_holds(span, address))
        return;
    if (row->location)
        span = find_span(memos, id, address, distance, span);
    if (span.start == span.end)
        return;
    uint32_t site = row_site(row);
    flush_site(memos, site);
    g_array_index(memos->row_ids, uint32_t, site) = id;
    struct memo *memo = memo_of(memos, site);
    memo->first_key = span.start | (uint64_t)row_actor(row) << KEY_ADDRESS_BITS;
    memo->length = span.end - span.start;
    memo->use = row->use;
    memo->stride = (int32_t)row->stride;
}
