/* The loop that every access goes through. Its speed is its number of instructions. */
#include "analyses/flow/shadow_private.h"

/* A key is, from the top: the agent, the shape, the offset in the word, and the cell. Accesses that
 * do not lie within a word get keys too, but never a transition. */
#define OFFSET_SHIFT CELL_BITS
#define SHAPE_SHIFT (OFFSET_SHIFT + 3)
#define AGENT_SHIFT (SHAPE_SHIFT + 5)
#define SHAPE_LIMIT 31
G_STATIC_ASSERT(AGENT_SHIFT + AGENT_BITS == 64);

/* Keys are stored multiplied by the first, which hashes them. The second undoes that. */
#define SCRAMBLE UINT64_C(0x9e3779b97f4a7c15)
#define UNSCRAMBLE UINT64_C(0xf1de83e19937733d)
G_STATIC_ASSERT(SCRAMBLE *UNSCRAMBLE == 1);

/* Work is counted in accesses and words. This much keeps the repeated bytes within 32 bits. */
#define SETTLE_WORK (UINT64_C(1) << 28)
/* Collecting is put off until it takes a small share of the time. */
#define COLLECT_WORK_PER_PATTERN 64
#define COLLECT_WORK_PER_PAGE 4096

#define CHUNK 256
#define LANES 8
#define WIDEST_VECTOR 64

HOT_INLINE uint64_t key_of(uint32_t agent, uint16_t shape, uint64_t address)
{
    return (uint64_t)agent << AGENT_SHIFT | (uint64_t)MIN(shape, SHAPE_LIMIT) << SHAPE_SHIFT |
           address % WORD_BYTES << OFFSET_SHIFT;
}

HOT_INLINE struct transition *home_of(struct transition *memo, uint64_t scrambled)
{
    return (struct transition *)((char *)memo + (scrambled >> (60 - MEMO_BITS) & ~UINT64_C(15)));
}

static struct transition *memo_of(struct shadow *shadow, bool is_counted)
{
    if (!shadow->memos[is_counted])
        shadow->memos[is_counted] = pages_allocate(MEMO_BYTES, true);
    return shadow->memos[is_counted];
}

/* Has the user make the key's access to the word that many times. Returns whether it changed. */
static bool take_steps(const struct shadow *shadow, struct word *word, uint64_t key,
                       bool is_counted, uint32_t times)
{
    uint16_t shape = key >> SHAPE_SHIFT & SHAPE_LIMIT;
    uint32_t action = key >> AGENT_SHIFT | (shape_is_write(shape) ? ACTION_WRITE : 0) |
                      (is_counted ? ACTION_COUNTED : 0);
    uint32_t *byte = word->values + (key >> OFFSET_SHIFT) % WORD_BYTES;
    bool has_changed = false;
    for (const uint32_t *end = byte + shape_size(shape); byte < end;) {
        uint32_t run = 1;
        while (byte + run < end && byte[run] == *byte)
            run++;
        uint32_t next = shadow->step(shadow->context, *byte, action, run * times);
        has_changed |= next != *byte;
        while (run--)
            *byte++ = next;
    }
    return has_changed;
}

static void settle(const struct shadow *shadow, const struct transition *transition,
                   bool is_counted)
{
    if (!transition->repeats)
        return;
    uint64_t key = transition->key * UNSCRAMBLE;
    uint32_t cell = key % (1U << CELL_BITS);
    const struct origin_page *origin = shadow_origin(shadow, cell);
    struct word word = origin ? word_of(origin->value) : words_unpack(&shadow->words, cell);
    take_steps(shadow, &word, key, is_counted, transition->repeats);
}

void shadow_settle(struct shadow *shadow)
{
    for (int is_counted = 0; is_counted < 2; is_counted++) {
        struct transition *memo = shadow->memos[is_counted];
        for (size_t i = 0; memo && i < 1U << MEMO_BITS; i++) {
            if (memo[i].key) {
                settle(shadow, &memo[i], is_counted);
                memo[i] = (struct transition){0};
            }
        }
    }
    shadow->settle_at = shadow->work + SETTLE_WORK;
}

size_t shadow_collect(struct shadow *shadow, value_keeper *keep, void *context)
{
    shadow_settle(shadow);
    size_t pages = words_collect(&shadow->words, &shadow->pages, keep, context);
    shadow->collect_at = shadow->work + (uint64_t)shadow->words.limit * COLLECT_WORK_PER_PATTERN +
                         pages * COLLECT_WORK_PER_PAGE;
    return pages;
}

/* The access, whose key lacks the cell, was not at home in the memo. A transition that loses its
 * home moves next door, so that two busy ones can share it. */
__attribute__((noinline)) static void act_slowly(struct shadow *shadow, uint64_t address,
                                                 uint64_t key, bool is_counted)
{
    uint32_t *cells = shadow_page(shadow, address);
    size_t index = address % PAGE_BYTES / WORD_BYTES;
    uint32_t cell = cells[index];
    struct transition found = {.key = (key | cell) * SCRAMBLE};
    struct transition *memo = shadow->memos[is_counted], *home = home_of(memo, found.key);
    struct transition *neighbour = memo + ((home - memo) ^ 1);
    if (home->key == found.key) {
        home->repeats++;
        cells[index] = home->next;
        return;
    }
    if (neighbour->key == found.key) {
        found = *neighbour;
        found.repeats++;
        cells[index] = found.next;
    } else {
        const struct origin_page *origin = shadow_origin(shadow, cell);
        struct word word =
            origin ? word_of(origin->value) : words_get(&shadow->words, cells, index);
        if (take_steps(shadow, &word, key, is_counted, 1) && !(origin && origin->is_shared)) {
            words_put(&shadow->words, origin ? shadow_own_page(shadow, address) : cells, index,
                      &word);
            if (origin)
                return;
        }
        found.next = cells[index];
        if (!cell || cell == CELL_SPILLED || found.next == CELL_SPILLED)
            return;
        if (!home->key) {
            *home = found;
            return;
        }
        settle(shadow, neighbour, is_counted);
    }
    *neighbour = *home;
    *home = found;
}

/* False if the memo does not have the transition at home. */
HOT_INLINE bool act_quickly(struct transition *memo, uint32_t *cell, uint64_t key)
{
    uint64_t scrambled = (key | *cell) * SCRAMBLE;
    struct transition *home = home_of(memo, scrambled);
    if (__builtin_expect(home->key != scrambled, 0))
        return false;
    uint32_t next = home->next;
    home->repeats++;
    *cell = next;
    return true;
}

HOT_INLINE void act_in_word(struct shadow *shadow, struct transition *memo, uint32_t *cell,
                            uint64_t address, uint64_t key)
{
    if (!act_quickly(memo, cell, key))
        act_slowly(shadow, address, key, memo == shadow->memos[true]);
}

/* `key` is that of a read or write of no bytes at offset 0. It does no harm if the page is replaced
 * on the way and `cell` goes out of date, since the memo has no change for a cell that is not its
 * page's own. */
HOT_INLINE void act_in_page(struct shadow *shadow, struct transition *memo, uint32_t *cell,
                            uint64_t address, uint32_t size, uint64_t key)
{
    uint64_t end = address + size;
    if (address % WORD_BYTES) {
        uint32_t piece = MIN(size, WORD_BYTES - address % WORD_BYTES);
        act_in_word(shadow, memo, cell++, address, key | key_of(0, shape_make(piece, 0), address));
        address += piece;
    }
    for (; address + WORD_BYTES <= end; address += WORD_BYTES)
        act_in_word(shadow, memo, cell++, address, key | key_of(0, shape_make(WORD_BYTES, 0), 0));
    if (address < end)
        act_in_word(shadow, memo, cell, address, key | key_of(0, shape_make(end - address, 0), 0));
}

void shadow_act(struct shadow *shadow, uint64_t address, uint32_t size, uint32_t action)
{
    struct transition *memo = memo_of(shadow, action & ACTION_COUNTED);
    shadow->work += size / WORD_BYTES + 2;
    for (uint32_t piece; size; address += piece, size -= piece) {
        piece = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
        act_in_page(shadow, memo, cell_pages_at(&shadow->pages, address), address, piece,
                    key_of(action, shape_make(0, action & ACTION_WRITE), 0));
    }
}

static void tidy(struct shadow *shadow)
{
    if (words_are_full(&shadow->words) && shadow->work >= shadow->collect_at)
        shadow_collect(shadow, NULL, NULL);
    else if (shadow->work >= shadow->settle_at)
        shadow_settle(shadow);
}

void shadow_act_where_changed(struct shadow *shadow, uint64_t address, uint64_t size,
                              uint32_t action)
{
    for (struct page_walk walk = {.start = address, .end = address + size};
         cell_pages_walk(&shadow->pages, &walk); tidy(shadow))
        if (!shadow_origin(shadow, walk.cells[0]))
            shadow_act(shadow, walk.base + walk.offset, walk.size, action);
}

/* What can be known of some accesses before any is made, and so be worked out with vectors. */
struct chunk {
    uint64_t keys[CHUNK];     /* without their cells */
    uintptr_t offsets[CHUNK]; /* what to add to the page's entry */
};

/* Returns whether all are below LOW_LIMIT. It may run into the batch's slack. */
HOT_INLINE bool prepare(struct chunk *restrict chunk, const uint64_t *addresses,
                        const uint16_t *shapes, const uint32_t *agents, size_t count,
                        uintptr_t no_cells)
{
    uint64_t all = 0;
    count = (count + BATCH_SLACK - 1) & -BATCH_SLACK;
    for (size_t i = 0; i < count; i++) {
        all |= addresses[i];
        chunk->keys[i] = key_of(agents[i], shapes[i], addresses[i]);
        chunk->offsets[i] = no_cells + addresses[i] % PAGE_BYTES / WORD_BYTES * sizeof(uint32_t);
    }
    return all < LOW_LIMIT;
}

HOT_INLINE bool act_in_chunk(const struct cell_pages *pages, struct transition *memo,
                             const struct chunk *chunk, uint64_t address, size_t i, bool is_low)
{
    uintptr_t entry = is_low ? pages->low[address / PAGE_BYTES] : *cell_pages_entry(pages, address);
    /* NOLINTNEXTLINE(clang-analyzer-core.*): prepare() has filled the chunk */
    return act_quickly(memo, (uint32_t *)(entry + chunk->offsets[i]), chunk->keys[i]);
}

/* Returns the first access from `i` on that has to be made slowly, or `count`. */
HOT_INLINE size_t run_chunk(const struct cell_pages *pages, struct transition *memo,
                            const struct chunk *chunk, const uint64_t *addresses, size_t i,
                            size_t count, bool is_low)
{
    for (; i + LANES <= count; i += LANES) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            if (!act_in_chunk(pages, memo, chunk, addresses[i + lane], i + lane, is_low))
                return i + lane;
    }
    while (i < count && act_in_chunk(pages, memo, chunk, addresses[i], i, is_low))
        i++;
    return i;
}

HOT_INLINE void act_widely(struct shadow *shadow, struct transition *memo, uint64_t address,
                           uint16_t shape, uint32_t action)
{
    uint32_t size = shape_size(shape);
    if (size > WIDEST_VECTOR || address % PAGE_BYTES + size > PAGE_BYTES)
        shadow_act(shadow, address, size, action | (shape_is_write(shape) ? ACTION_WRITE : 0));
    else
        act_in_page(shadow, memo, cell_pages_at(&shadow->pages, address), address, size,
                    key_of(action, shape_make(0, shape_is_write(shape)), 0));
}

HOT_LOOP void shadow_follow(struct shadow *shadow, const struct batch *batch,
                            const uint32_t *agents, size_t first, size_t end)
{
    struct transition *memo = memo_of(shadow, batch->counting);
    uint32_t counted = batch->counting ? ACTION_COUNTED : 0;
    shadow->work += end - first;
    for (size_t count; first < end; first += count) {
        count = MIN(end - first, CHUNK);
        const uint64_t *addresses = batch->address + first;
        const uint16_t *shapes = batch->shape + first;
        struct chunk chunk __attribute__((aligned(64)));
        bool is_low = prepare(&chunk, addresses, shapes, agents + first, count,
                              (uintptr_t)shadow->pages.no_cells);
        for (size_t i = 0; i < count;) {
            i = is_low ? run_chunk(&shadow->pages, memo, &chunk, addresses, i, count, true)
                       : run_chunk(&shadow->pages, memo, &chunk, addresses, i, count, false);
            if (i == count)
                break;
            /* Wide accesses come in runs. */
            do
                act_widely(shadow, memo, addresses[i], shapes[i], agents[first + i] | counted);
            while (++i < count && shape_size(shapes[i]) > WORD_BYTES);
        }
    }
    tidy(shadow);
}
