/* Turns the program's addresses into those that a trace shows.
 *
 * Packed addresses number the pages in the order in which they are first asked for. A page keeps
 * its frame when it is unmapped, since its dirty lines may still be in the caches. */
#pragma once

#include "analyses/cache/model.h"
#include "trace/settings.h"

#define FRAME_SIZE 4096

/* The page was not in memory, or packed frames have run out. */
#define NO_ADDRESS UINT64_MAX

struct address_map;

/* Borrows the settings and the process. */
struct address_map *address_map_create(const struct trace_settings *settings,
                                       const struct process *process, GError **error);
void address_map_destroy(struct address_map *map);

void address_map_change(struct address_map *map, const struct change *change);

/* The address of a reference in the batch at hand. */
uint64_t address_of_reference(struct address_map *map, const struct reference *reference);

/* The address of a line that goes to or from memory. That may be long after the line was used, so
 * the map must observe every batch, also while counting is off. */
uint64_t address_of_line(struct address_map *map, uint64_t address);
void address_map_observe(struct address_map *map, const struct batch *batch,
                         const struct cache_outcome *outcome);

/* Fails once the capacity is used up. */
bool address_map_check(const struct address_map *map, GError **error);

/* The bytes in the frames given out so far. */
uint64_t address_map_packed_size(const struct address_map *map);
