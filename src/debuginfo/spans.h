/* Sorted arrays of address ranges, the one index that this folder uses.
 *
 * The elements of such a GArray are structs whose first member is a `struct span`. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct span {
    uint64_t start, end;
};

/* Sorts the spans and makes them disjoint. Of those that overlap, the one that starts first, or was
 * added first, keeps the shared addresses. */
void spans_sort(GArray *spans);

/* The number of spans that start at or before the address. */
size_t spans_rank(GArray *spans, uint64_t address);

/* The element that holds the address, or null. */
void *spans_find(GArray *spans, uint64_t address);

/* Where the first span after the address starts, or UINT64_MAX. */
uint64_t spans_next_start(GArray *spans, uint64_t address);

/* Shrinks `gap`, which holds an address that no span holds, until it overlaps none. */
void spans_exclude(GArray *spans, uint64_t address, struct span *gap);
