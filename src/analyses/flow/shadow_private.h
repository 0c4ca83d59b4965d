/* Between shadow.c, which keeps the pages, and shadow_steps.c, which makes the accesses. */
#pragma once

#include "analyses/flow/shadow.h"

#define MEMO_BITS 17
#define LANES 4
#define MEMO_BYTES (sizeof(struct transition) << MEMO_BITS)

/* Of words that have no page. The other foreign cells are those of origins. */
#define CELL_ABSENT ((UINT32_C(1) << CELL_BITS) - 1)

/* What an access does to a cell, and how often it has done so without the user hearing of it.
 * Neighbouring accesses have counters of their own, so that neither waits for the other. */
struct transition {
    uint64_t key; /* 0 if free */
    uint32_t next;
    uint32_t repeats[LANES];
} __attribute__((aligned(32)));

static inline const struct origin_page *shadow_origin(const struct shadow *shadow, uint32_t cell)
{
    return cell < CELL_FOREIGN
               ? NULL
               : &g_array_index(shadow->origins, struct origin_page, cell - CELL_FOREIGN);
}

/* The cells of the page that holds the address. The second never gives borrowed ones. */
uint32_t *shadow_page(struct shadow *shadow, uint64_t address);
uint32_t *shadow_own_page(struct shadow *shadow, uint64_t address);
