/* The shadow's page table. A page has one 32-bit cell for each 8-byte word of the program's page.
 * Where there is no page, there are cells all the same, so a lookup needs no test. */
#pragma once

#include "base/hot.h"
#include "engine/batch.h"

#include <glib.h>

#define WORD_BYTES 8
#define PAGE_BYTES UINT64_C(4096)
#define PAGE_CELLS (PAGE_BYTES / WORD_BYTES)
#define LEAF_PAGES (UINT64_C(1) << 18)
/* Valgrind places everything below this, unless the program asks for another address. */
#define LOW_LIMIT (UINT64_C(1) << 37)

/* Entries are distances from `no_pages` and `no_cells`, so that untouched tables lead there. */
struct cell_pages {
    uintptr_t *leaves;
    uintptr_t *low; /* the leaves below LOW_LIMIT, one after another */
    uintptr_t *no_pages;
    uint32_t *no_cells;

    GArray *leaf_numbers; /* uint32_t: the leaves in use */
    GPtrArray *chunks;
    size_t chunk_left; /* cells not yet used in the last */
    GPtrArray *free;
};

/* `absent` is the cell of every word that has no page. */
void cell_pages_init(struct cell_pages *pages, uint32_t absent);
void cell_pages_deinit(struct cell_pages *pages);

/* A page's worth of cells that all hold `cell`. They last until given back, or until the end. */
uint32_t *cell_pages_take(struct cell_pages *pages, uint32_t cell);
void cell_pages_give(struct cell_pages *pages, uint32_t *cells);
/* Null removes the page. */
void cell_pages_set(struct cell_pages *pages, uint64_t address, const uint32_t *cells);

HOT_INLINE uintptr_t *cell_pages_entry(const struct cell_pages *pages, uint64_t address)
{
    uintptr_t leaf = (uintptr_t)pages->no_pages + pages->leaves[address / PAGE_BYTES / LEAF_PAGES];
    return (uintptr_t *)leaf + address / PAGE_BYTES % LEAF_PAGES;
}

HOT_INLINE uint32_t *cell_pages_at(const struct cell_pages *pages, uint64_t address)
{
    return (uint32_t *)((uintptr_t)pages->no_cells + *cell_pages_entry(pages, address)) +
           address % PAGE_BYTES / WORD_BYTES;
}

/* Goes through the pages that overlap [start, end), in no set order. Set those two to begin. */
struct page_walk {
    uint64_t start, end;
    uint64_t base; /* the address of the page found, its cells, and its bytes in the range */
    uint32_t *cells;
    uint32_t offset, size;
    guint leaf;
    uint64_t next;
};

bool cell_pages_walk(const struct cell_pages *pages, struct page_walk *walk);
