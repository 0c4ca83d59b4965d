/* The size of each live heap block, by its address. Blocks that are neighbours in the program are
 * neighbours here, so the table is in the cache about as often as the program's heap is. */
#pragma once

#include "base/tally.h"

struct block_sizes {
    struct tally pages;  /* by page number plus 1: a uint16_t for each aligned address */
    struct tally others; /* by address: blocks that are large or not aligned */
};

void block_sizes_init(struct block_sizes *sizes);
void block_sizes_deinit(struct block_sizes *sizes);

/* An entry is a block's size plus 1, or 0 if there is no block. Addresses are not 0. */
uint64_t block_sizes_get(const struct block_sizes *sizes, uint64_t address);
/* Returns the entry that it replaces. */
uint64_t block_sizes_swap(struct block_sizes *sizes, uint64_t address, uint64_t entry);
