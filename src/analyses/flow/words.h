/* Packs the values of a word's eight bytes into one cell.
 *
 * If they are equal, the cell is that value. Otherwise it names a pattern, which equal words share.
 * Programs make few patterns, but there is a limit: past it a word is spilled, and its values are
 * kept beside the page. */
#pragma once

#include "analyses/flow/cell_pages.h"
#include "base/tally.h"

#define VALUE_BITS 26
#define CELL_BITS (VALUE_BITS + 1)
/* The patterns follow, and from CELL_FOREIGN on are cells that are left to the user. */
#define CELL_SPILLED (UINT32_C(1) << VALUE_BITS)
#define CELL_FOREIGN (CELL_SPILLED + CELL_SPILLED / 2)

struct word {
    uint32_t values[WORD_BYTES];
};

struct words {
    struct word *patterns;
    uint32_t *index; /* open addressing; a pattern's number, under some bits of its hash */
    uint8_t *is_held;
    uint32_t limit, count, last_taken, index_size;
    struct tally spills; /* by a page's cells: PAGE_CELLS words */
};

/* `limit` is a power of two, up to 2^20. */
void words_init(struct words *words, uint32_t limit);
void words_deinit(struct words *words);

static inline bool words_are_full(const struct words *words)
{
    return words->count + 1 == words->limit;
}

static inline struct word word_of(uint32_t value)
{
    return (struct word){{value, value, value, value, value, value, value, value}};
}

/* Of a cell that is not spilled or foreign. */
static inline struct word words_unpack(const struct words *words, uint32_t cell)
{
    return cell < CELL_SPILLED ? word_of(cell) : words->patterns[cell - CELL_SPILLED];
}

/* The word at `index` among a page's cells, which is not foreign. */
struct word words_get(const struct words *words, const uint32_t *cells, size_t index);
void words_put(struct words *words, uint32_t *cells, size_t index, const struct word *word);
/* The page's cells are no longer used. */
void words_drop_page(struct words *words, const uint32_t *cells);

/* Frees the patterns that no page has. Calls `keep`, unless it is null, for every value in a cell
 * that is not foreign. Returns the number of pages. */
typedef void value_keeper(void *context, uint32_t value);
size_t words_collect(struct words *words, const struct cell_pages *pages, value_keeper *keep,
                     void *context);
