#include "analyses/flow/words.h"

#include <string.h>

#define NUMBER_BITS 20
#define FIRST_INDEX_SIZE 4096

void words_init(struct words *words, uint32_t limit)
{
    *words = (struct words){
        .patterns = pages_allocate(limit * sizeof(struct word), true),
        .index = pages_allocate(FIRST_INDEX_SIZE * sizeof(uint32_t), true),
        .index_size = FIRST_INDEX_SIZE,
        .is_held = g_malloc0(limit),
        .limit = limit,
    };
    tally_init(&words->spills);
}

void words_deinit(struct words *words)
{
    for (struct tally_entry *spill = NULL; (spill = tally_next(&words->spills, spill));)
        g_free((void *)spill->value);
    tally_deinit(&words->spills);
    pages_free(words->patterns, words->limit * sizeof(struct word));
    pages_free(words->index, words->index_size * sizeof *words->index);
    g_free(words->is_held);
}

static uint64_t hash_of(const struct word *word)
{
    uint64_t pairs[WORD_BYTES / 2];
    memcpy(pairs, word, sizeof pairs);
    uint64_t sum =
        pairs[0] * UINT64_C(0x9e3779b97f4a7c15) + pairs[1] * UINT64_C(0xbf58476d1ce4e5b9) +
        pairs[2] * UINT64_C(0x94d049bb133111eb) + pairs[3] * UINT64_C(0xd6e8feb86659fd93);
    return (sum ^ sum >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The word's slot in the index, or the free one where it would go. */
static uint32_t *find(const struct words *words, const struct word *word, uint32_t *tag_ret)
{
    uint64_t hash = hash_of(word);
    *tag_ret = (uint32_t)hash & -(1U << NUMBER_BITS);
    for (size_t i = hash >> 40;; i++) {
        uint32_t *slot = &words->index[i & (words->index_size - 1)], number = *slot ^ *tag_ret;
        if (!*slot ||
            (number < words->limit && memcmp(&words->patterns[number], word, sizeof *word) == 0))
            return slot;
    }
}

static void build_index(struct words *words, uint32_t size)
{
    pages_free(words->index, words->index_size * sizeof *words->index);
    words->index = pages_allocate(size * sizeof *words->index, true);
    words->index_size = size;
    words->count = 0;
    for (uint32_t number = 1; number < words->limit; number++) {
        if (words->is_held[number]) {
            uint32_t tag, *slot = find(words, &words->patterns[number], &tag);
            *slot = tag | number;
            words->count++;
        }
    }
}

/* 0 if it is new and there is no room. */
static uint32_t pattern_number(struct words *words, const struct word *word)
{
    uint32_t tag, *slot = find(words, word, &tag);
    if (*slot || words_are_full(words))
        return *slot % (1U << NUMBER_BITS);
    while (words->is_held[++words->last_taken])
        continue;
    words->is_held[words->last_taken] = true;
    words->patterns[words->last_taken] = *word;
    *slot = tag | words->last_taken;
    if (++words->count > words->index_size / 2)
        build_index(words, words->index_size * 2);
    return words->last_taken;
}

struct word words_get(const struct words *words, const uint32_t *cells, size_t index)
{
    if (cells[index] != CELL_SPILLED)
        return words_unpack(words, cells[index]);
    return ((const struct word *)tally_get(&words->spills, (uintptr_t)cells))[index];
}

void words_put(struct words *words, uint32_t *cells, size_t index, const struct word *word)
{
    struct word even = word_of(word->values[0]);
    if (memcmp(word, &even, sizeof even) == 0) {
        cells[index] = word->values[0];
        return;
    }
    if (cells[index] != CELL_SPILLED || !words_are_full(words))
        cells[index] = CELL_SPILLED + pattern_number(words, word);
    if (cells[index] == CELL_SPILLED) {
        uint64_t *spill = tally_at(&words->spills, (uintptr_t)cells);
        if (!*spill)
            *spill = (uintptr_t)g_new(struct word, PAGE_CELLS);
        ((struct word *)*spill)[index] = *word;
    }
}

void words_drop_page(struct words *words, const uint32_t *cells)
{
    g_free((void *)tally_take(&words->spills, (uintptr_t)cells));
}

static void hold_page(struct words *words, const uint32_t *cells, value_keeper *keep, void *context)
{
    for (size_t i = 0; i < PAGE_CELLS; i++) {
        uint32_t cell = cells[i];
        if (cell < CELL_SPILLED) {
            if (keep && (i == 0 || cell != cells[i - 1]))
                keep(context, cell);
        } else if (!words->is_held[cell - CELL_SPILLED]) {
            words->is_held[cell - CELL_SPILLED] = cell != CELL_SPILLED;
            for (size_t byte = 0; keep && byte < WORD_BYTES; byte++)
                keep(context, words_get(words, cells, i).values[byte]);
        }
    }
}

size_t words_collect(struct words *words, const struct cell_pages *pages, value_keeper *keep,
                     void *context)
{
    memset(words->is_held, false, words->limit);
    size_t count = 0;
    for (struct page_walk walk = {.end = UINT64_MAX}; cell_pages_walk(pages, &walk); count++)
        if (walk.cells[0] < CELL_FOREIGN)
            hold_page(words, walk.cells, keep, context);
    words->last_taken = 0;
    build_index(words, words->index_size);
    return count;
}
