#include "analyses/flow/cell_pages.h"

#define LEAF_SPAN (PAGE_BYTES * LEAF_PAGES)
#define LEAF_BYTES (LEAF_PAGES * sizeof(uintptr_t))
#define LOW_BYTES (LOW_LIMIT / PAGE_BYTES * sizeof(uintptr_t))
/* One more than the address space needs, for accesses that run over its end. */
#define LEAVES_BYTES ((ADDRESS_LIMIT / LEAF_SPAN + 1) * sizeof(uintptr_t))
#define CHUNK_CELLS ((size_t)8 << 20)

static void free_chunk(void *chunk)
{
    pages_free(chunk, CHUNK_CELLS * sizeof(uint32_t));
}

static uint32_t *fill(uint32_t *cells, uint32_t cell)
{
    for (size_t i = 0; i < PAGE_CELLS; i++)
        cells[i] = cell;
    return cells;
}

void cell_pages_init(struct cell_pages *pages, uint32_t absent)
{
    *pages = (struct cell_pages){
        .leaves = pages_allocate(LEAVES_BYTES, false),
        .low = pages_allocate(LOW_BYTES, false),
        .no_pages = pages_allocate(LEAF_BYTES, false),
        .no_cells = fill(g_new(uint32_t, PAGE_CELLS), absent),
        .leaf_numbers = g_array_new(false, false, sizeof(uint32_t)),
        .chunks = g_ptr_array_new_with_free_func(free_chunk),
        .free = g_ptr_array_new(),
    };
}

static uint64_t leaf_start(const struct cell_pages *pages, guint index)
{
    return g_array_index(pages->leaf_numbers, uint32_t, index) * LEAF_SPAN;
}

void cell_pages_deinit(struct cell_pages *pages)
{
    for (guint i = 0; i < pages->leaf_numbers->len; i++)
        if (leaf_start(pages, i) >= LOW_LIMIT)
            pages_free(cell_pages_entry(pages, leaf_start(pages, i)), LEAF_BYTES);
    pages_free(pages->leaves, LEAVES_BYTES);
    pages_free(pages->low, LOW_BYTES);
    pages_free(pages->no_pages, LEAF_BYTES);
    g_free(pages->no_cells);
    g_array_unref(pages->leaf_numbers);
    g_ptr_array_unref(pages->chunks);
    g_ptr_array_unref(pages->free);
}

static uint32_t *take_new(struct cell_pages *pages)
{
    if (!pages->chunk_left) {
        g_ptr_array_add(pages->chunks, pages_allocate(CHUNK_CELLS * sizeof(uint32_t), true));
        pages->chunk_left = CHUNK_CELLS;
    }
    uint32_t *chunk = pages->chunks->pdata[pages->chunks->len - 1];
    uint32_t *cells = chunk + CHUNK_CELLS - pages->chunk_left;
    pages->chunk_left -= PAGE_CELLS;
    return cells;
}

uint32_t *cell_pages_take(struct cell_pages *pages, uint32_t cell)
{
    uint32_t *cells = pages->free->len ? g_ptr_array_steal_index(pages->free, pages->free->len - 1)
                                       : take_new(pages);
    return fill(cells, cell);
}

void cell_pages_give(struct cell_pages *pages, uint32_t *cells)
{
    g_ptr_array_add(pages->free, cells);
}

void cell_pages_set(struct cell_pages *pages, uint64_t address, const uint32_t *cells)
{
    uint32_t number = address / LEAF_SPAN;
    if (!pages->leaves[number]) {
        void *leaf = address < LOW_LIMIT ? pages->low + number * LEAF_PAGES
                                         : pages_allocate(LEAF_BYTES, false);
        pages->leaves[number] = (uintptr_t)leaf - (uintptr_t)pages->no_pages;
        g_array_append_val(pages->leaf_numbers, number);
    }
    *cell_pages_entry(pages, address) = cells ? (uintptr_t)cells - (uintptr_t)pages->no_cells : 0;
}

bool cell_pages_walk(const struct cell_pages *pages, struct page_walk *walk)
{
    if (walk->start >= walk->end)
        return false;
    for (; walk->leaf < pages->leaf_numbers->len; walk->leaf++, walk->next = 0) {
        uint64_t first = leaf_start(pages, walk->leaf), end = MIN(walk->end, first + LEAF_SPAN);
        const uintptr_t *entries = cell_pages_entry(pages, first);
        first = MAX(first, MAX(walk->start & -PAGE_BYTES, walk->next));
        for (uint64_t base = first; base < end; base += PAGE_BYTES) {
            if (!entries[base / PAGE_BYTES % LEAF_PAGES])
                continue;
            walk->base = base;
            walk->cells = cell_pages_at(pages, base);
            walk->offset = MAX(walk->start, base) - base;
            walk->size = MIN(end - base, PAGE_BYTES) - walk->offset;
            walk->next = base + PAGE_BYTES;
            return true;
        }
    }
    return false;
}
