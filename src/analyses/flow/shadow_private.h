/* Between shadow.c, which keeps the pages, and shadow_steps.c, which makes the accesses. */
#pragma once

#include "analyses/flow/shadow.h"

#define MEMO_BITS 17
#define MEMO_BYTES (sizeof(struct transition) << MEMO_BITS)

/* What an access does to a cell, and how often it has done so without the user hearing of it. */
struct transition {
    uint64_t key; /* 0 if free */
    uint32_t next;
    uint32_t repeats;
};

static inline const struct origin_page *shadow_origin(const struct shadow *shadow, uint32_t cell)
{
    return cell < CELL_FOREIGN
               ? NULL
               : &g_array_index(shadow->origins, struct origin_page, cell - CELL_FOREIGN);
}

/* The cells of the page that holds the address. The second never gives borrowed ones. */
uint32_t *shadow_page(struct shadow *shadow, uint64_t address);
uint32_t *shadow_own_page(struct shadow *shadow, uint64_t address);
