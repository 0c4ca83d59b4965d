/* Shadow memory: a 32-bit value for every byte of the program's address space.
 *
 * A page keeps one cell for every 1, 2, 4, 8 or 512 bytes. It is refined when a write needs that,
 * and tried for a coarser size some time later, so the shadow of an array is no larger than its
 * history calls for. Pages are made on first use, from the values that mappings start with. */
#pragma once

#include "base/hot.h"
#include "engine/analysis.h"

#define SHADOW_PAGE_BITS 12
#define SHADOW_PAGE (UINT64_C(1) << SHADOW_PAGE_BITS)
#define SHADOW_LEAF_BITS 18
#define SHADOW_LEAF_PAGES (UINT64_C(1) << SHADOW_LEAF_BITS)
#define SHADOW_GROUP 8
/* At the coarsest, a page is one group. */
#define SHADOW_COARSEST 9

/* Cells are read and written in aligned groups, so that a load never waits for parts of stores. */
typedef uint32_t shadow_group __attribute__((vector_size(SHADOW_GROUP * 4), may_alias));

/* A page is 0 if it has not been made, else the address of its cells with these bits added. */
#define SHADOW_SHIFT UINT64_C(31) /* log2 of the bytes per cell */
#define SHADOW_SHARED (UINT64_C(1) << 63)
#define SHADOW_QUEUED (UINT64_C(1) << 62)

struct shadow {
    /* Where each leaf of the page table is, as its distance from `no_pages`, an empty leaf. */
    uintptr_t *leaves;
    uint64_t *no_pages;
    shadow_group *lanes; /* by first * SHADOW_GROUP + last: those lanes and the ones between */

    GArray *leaf_numbers;   /* uint32_t: the leaves that exist */
    struct ranges *origins; /* what bytes start with, and SHADOW_SHARED */
    uint32_t unmapped;      /* the value of all other bytes */
    struct cell_pool *pool;
    GQueue refined; /* entries of the page table that got SHADOW_QUEUED, oldest first */
    uint64_t credit;
};

void shadow_init(struct shadow *shadow, uint32_t unmapped);
void shadow_deinit(struct shadow *shadow);

/* Follows a change to the mappings; `value` stands for its actor. Shared bytes keep that value
 * whatever is written. Bytes are shared, and moved, in whole pages. */
void shadow_change(struct shadow *shadow, const struct change *change, uint32_t value);

void shadow_fill(struct shadow *shadow, uint64_t address, uint32_t size, uint32_t value);
/* How many bytes from `address` on have the same value: at least 1, and at most `size`. */
uint32_t shadow_run(struct shadow *shadow, uint64_t address, uint32_t size, uint32_t *value_ret);

/* Calls `visit` for each run of equal bytes in a range, but for pages that were never used. It may
 * fill the run. */
typedef void shadow_visitor(void *context, uint64_t address, uint32_t size, uint32_t value);
void shadow_visit(struct shadow *shadow, uint64_t address, uint64_t size, shadow_visitor *visit,
                  void *context);

/* Call between batches. Coarsens pages, for a time that is small beside that of the accesses. */
void shadow_tidy(struct shadow *shadow, uint32_t accesses);

/* The rest is the way of most accesses: those whose cells are all in one group. */

struct shadow_spot {
    shadow_group *group;
    const shadow_group *lanes;
    const uint32_t *first;
    bool is_whole; /* the access covers its cells entirely */
};

HOT_INLINE uint64_t *shadow_page(const struct shadow *shadow, uint64_t address)
{
    uintptr_t leaf = (uintptr_t)shadow->no_pages +
                     shadow->leaves[address >> (SHADOW_PAGE_BITS + SHADOW_LEAF_BITS)];
    return (uint64_t *)leaf + (address >> SHADOW_PAGE_BITS) % SHADOW_LEAF_PAGES;
}

HOT_INLINE uint32_t *shadow_cells(uint64_t page)
{
    return (uint32_t *)(page & ~(SHADOW_SHIFT | SHADOW_SHARED | SHADOW_QUEUED));
}

HOT_INLINE bool shadow_locate(const struct shadow *shadow, uint64_t address, uint32_t size,
                              struct shadow_spot *spot_ret)
{
    uint64_t page = *shadow_page(shadow, address);
    uint32_t shift = page & SHADOW_SHIFT, offset = address % SHADOW_PAGE;
    uint32_t first = offset >> shift, last = (offset + size - 1) >> shift;
    if (__builtin_expect(!page || (first ^ last) >= SHADOW_GROUP, 0))
        return false;
    const uint32_t *cell = shadow_cells(page) + first;
    *spot_ret = (struct shadow_spot){
        .group = (shadow_group *)((uintptr_t)cell & -sizeof(shadow_group)),
        .lanes = &shadow->lanes[first % SHADOW_GROUP * SHADOW_GROUP + last % SHADOW_GROUP],
        .first = cell,
        /* Never on the coarsest pages, so that writes to shared ones go to shadow_fill. */
        .is_whole = !((offset | size | 1U << (SHADOW_COARSEST - 1)) & ((1U << shift) - 1)),
    };
    return true;
}

HOT_INLINE bool shadow_is_zero(shadow_group group)
{
    typedef uint64_t words __attribute__((vector_size(sizeof group)));
    typedef uint64_t half __attribute__((vector_size(sizeof group / 2)));
    words all = (words)group;
    half any = (half){all[0], all[1]} | (half){all[2], all[3]};
    return !(any[0] | any[1]);
}

HOT_INLINE bool shadow_spot_holds(const struct shadow_spot *spot, uint32_t value)
{
    return shadow_is_zero((*spot->group ^ value) & *spot->lanes);
}

/* False if the value could not be stored without shadow_fill. */
HOT_INLINE bool shadow_spot_store(const struct shadow_spot *spot, uint32_t value)
{
    if (!spot->is_whole)
        return shadow_spot_holds(spot, value);
    *spot->group ^= (*spot->group ^ value) & *spot->lanes;
    return true;
}
