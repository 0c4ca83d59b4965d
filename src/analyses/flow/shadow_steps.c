/* The loop that every access goes through. Its speed is set by its number of instructions, and by
 * how often one access must wait for what another stores. */
#include "analyses/flow/shadow_private.h"

/* A key is, from the top: the agent, the shape, the offset in the word, and the cell. Accesses that
 * do not lie within a word get keys too, but never a transition. */
#define OFFSET_SHIFT CELL_BITS
#define SHAPE_SHIFT (OFFSET_SHIFT + 3)
#define AGENT_SHIFT (SHAPE_SHIFT + 5)
#define SHAPE_LIMIT 31
G_STATIC_ASSERT(AGENT_SHIFT + AGENT_BITS == 64);
#define KEY_WRITE (UINT64_C(1) << SHAPE_SHIFT)
#define CELL_DETAIL_BITS (CELL_BITS - 2)
G_STATIC_ASSERT(CELL_FOREIGN >> CELL_DETAIL_BITS == 3);
#define KEY_OF_NO_ACCESS UINT64_MAX

/* Keys are stored multiplied by the first, which hashes them. The second undoes that. */
#define SCRAMBLE UINT64_C(0x9e3779b97f4a7c15)
#define UNSCRAMBLE UINT64_C(0xf1de83e19937733d)
G_STATIC_ASSERT(SCRAMBLE *UNSCRAMBLE == 1);

/* Work is counted in accesses and words. This much keeps the repeated bytes within 32 bits. */
#define SETTLE_WORK (UINT64_C(1) << 28)
/* Collecting is put off until it takes a small share of the time. */
#define COLLECT_WORK_PER_PATTERN 64
#define COLLECT_WORK_PER_PAGE 4096

#define CHUNK 128
#define PREFETCH_CELLS 64
#define WIDEST_VECTOR 64

HOT_INLINE uint64_t key_of(uint32_t agent, uint16_t shape, uint64_t address)
{
    return (uint64_t)agent << AGENT_SHIFT | (uint64_t)MIN(shape, SHAPE_LIMIT) << SHAPE_SHIFT |
           address % WORD_BYTES << OFFSET_SHIFT;
}

/* The shape of the accesses whose outcome depends on no value, or one that no access has. */
HOT_INLINE uint16_t blind_shape(const struct shadow *shadow)
{
    return shadow->keeps_last_write ? shape_make(WORD_BYTES, true) : 0;
}

/* The key of a blind access hides all of the cell but whether it is foreign. That saves many
 * transitions, as anything may have been in a stack. */
HOT_INLINE uint64_t hide_cell(uint64_t key, uint16_t blind)
{
    return key | (((key >> SHAPE_SHIFT & SHAPE_LIMIT) ^ blind) - 1) >> (64 - CELL_DETAIL_BITS);
}

HOT_INLINE struct transition *home_of(struct transition *memo, uint64_t scrambled)
{
    return &memo[scrambled >> (64 - MEMO_BITS)];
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
    uint64_t key = transition->key * UNSCRAMBLE;
    uint32_t repeats = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        repeats += transition->repeats[lane];
    if (!repeats || (shadow->keeps_last_write && key & KEY_WRITE))
        return;
    uint32_t cell = key % (1U << CELL_BITS);
    const struct origin_page *origin = shadow_origin(shadow, cell);
    struct word word = origin ? word_of(origin->value) : words_unpack(&shadow->words, cell);
    take_steps(shadow, &word, key, is_counted, repeats);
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
    const struct origin_page *origin = shadow_origin(shadow, cell);
    struct transition found = {
        .key = ((origin ? key : hide_cell(key, blind_shape(shadow))) | cell) * SCRAMBLE};
    struct transition *memo = shadow->memos[is_counted], *home = home_of(memo, found.key);
    struct transition *neighbour = memo + ((home - memo) ^ 1);
    if (home->key == found.key) {
        home->repeats[0]++;
        cells[index] = home->next;
        return;
    }
    if (neighbour->key == found.key) {
        found = *neighbour;
        found.repeats[0]++;
        cells[index] = found.next;
    } else {
        struct word word =
            origin ? word_of(origin->value) : words_get(&shadow->words, cells, index);
        if (take_steps(shadow, &word, key, is_counted, 1) && !(origin && origin->is_shared)) {
            words_put(&shadow->words, origin ? shadow_own_page(shadow, address) : cells, index,
                      &word);
            if (origin)
                return;
        }
        found.next = cells[index];
        if (cell == CELL_SPILLED || found.next == CELL_SPILLED)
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

/* Counts a repeat, and gives the cell's next value. False if the transition is not at home. */
HOT_INLINE bool repeat(struct transition *memo, uint64_t scrambled, size_t lane, uint32_t *next_ret)
{
    struct transition *home = home_of(memo, scrambled);
    if (__builtin_expect(home->key != scrambled, 0))
        return false;
    *next_ret = home->next;
    home->repeats[lane]++;
    return true;
}

HOT_INLINE void act_in_word(struct shadow *shadow, struct transition *memo, uint32_t *cell,
                            uint64_t address, uint64_t key)
{
    uint64_t scrambled = (hide_cell(key, blind_shape(shadow)) | *cell) * SCRAMBLE;
    if (!repeat(memo, scrambled, address / WORD_BYTES % LANES, cell))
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
    uint64_t keys[CHUNK + BATCH_SLACK];     /* without their cells; KEY_OF_NO_ACCESS ends them */
    uintptr_t offsets[CHUNK + BATCH_SLACK]; /* what to add to the page's entry */
    uint64_t pages[CHUNK + BATCH_SLACK];
};

/* Returns whether all are below LOW_LIMIT. It may run into the batch's slack. */
HOT_INLINE bool prepare(const struct shadow *shadow, struct chunk *restrict chunk,
                        const uint64_t *restrict addresses, const uint16_t *restrict shapes,
                        const uint32_t *restrict agents, size_t count)
{
    uintptr_t no_cells = (uintptr_t)shadow->pages.no_cells;
    uint16_t blind = blind_shape(shadow);
    uint64_t all = 0;
    for (size_t first = 0; first < count; first += BATCH_SLACK) {
        /* The fixed length lets the compiler use vectors. */
        for (size_t k = 0; k < BATCH_SLACK; k++) {
            size_t i = first + k;
            all |= addresses[i];
            chunk->keys[i] = hide_cell(key_of(agents[i], shapes[i], addresses[i]), blind);
            chunk->offsets[i] =
                no_cells + addresses[i] % PAGE_BYTES / WORD_BYTES * sizeof(uint32_t);
            chunk->pages[i] = addresses[i] / PAGE_BYTES;
        }
    }
    chunk->keys[count] = KEY_OF_NO_ACCESS;
    chunk->offsets[count] = no_cells;
    chunk->pages[count] = 0;
    return all < LOW_LIMIT;
}

/* Returns the first access from `i` on that has to be made slowly, or the chunk's end. */
HOT_INLINE size_t run_chunk(struct shadow *shadow, struct transition *memo,
                            const struct chunk *chunk, size_t i, bool is_low)
{
    const struct cell_pages pages = shadow->pages;
    uint64_t changing = shadow->keeps_last_write ? KEY_WRITE : UINT64_MAX;
    uint32_t *waste = &shadow->waste;
    uint64_t scramble = hot_register(SCRAMBLE);
    for (;; i += LANES) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.*): prepare() has filled the chunk */
            uint64_t key = chunk->keys[i + lane], page = chunk->pages[i + lane];
            uintptr_t entry =
                is_low ? pages.low[page] : *cell_pages_entry(&pages, page * PAGE_BYTES);
            uint32_t next, *cell = (uint32_t *)(entry + chunk->offsets[i + lane]);
            if (!lane)
                __builtin_prefetch(cell + PREFETCH_CELLS);
            if (!repeat(memo, (key | *cell) * scramble, lane, &next))
                return i + lane;
            *(key & changing ? cell : waste) = next;
        }
    }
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
        bool is_low = prepare(shadow, &chunk, addresses, shapes, agents + first, count);
        for (size_t i = 0;;) {
            i = is_low ? run_chunk(shadow, memo, &chunk, i, true)
                       : run_chunk(shadow, memo, &chunk, i, false);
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
