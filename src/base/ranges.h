/* A map from disjoint ranges of addresses to values. A range that is partly replaced or cleared
 * keeps its value on what remains. Neighbours are never joined, even if their values are equal. */
#pragma once

#include <stdint.h>

struct range {
    uint64_t start, end; /* end is one past the last address */
    uint64_t value;
};

struct ranges;

struct ranges *ranges_create(void);
void ranges_destroy(struct ranges *ranges);

/* Each of these does nothing for an empty range, and ends the life of all earlier results. */
void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
void ranges_clear(struct ranges *ranges, uint64_t start, uint64_t end);
/* Makes the `size` addresses at `to` what those at `from` were, holes included. */
void ranges_copy(struct ranges *ranges, uint64_t to, uint64_t from, uint64_t size);

/* The range that holds the address, or null. */
const struct range *ranges_at(const struct ranges *ranges, uint64_t address);
/* The range that holds the address, else the first above it, or null. To iterate:
 *     for (range = ranges_from(map, start); range; range = ranges_from(map, range->end)) */
const struct range *ranges_from(const struct ranges *ranges, uint64_t address);
