/* The physical addresses of a running program, from the kernel's page map.
 *
 * The engine runs behind the program, so a user of this module asks for NEED_LOCKSTEP, which keeps
 * pages mapped until their accesses have been seen, and passes on every change. A page is looked up
 * when it is first touched, again when it is first written, since it may then leave the zero page
 * or a shared copy, and afresh after each change to the mappings. */
#pragma once

#include "engine/analysis.h"

/* The page was not in memory. No program's page has frame 0. */
#define NO_PHYSICAL_ADDRESS 0

struct page_map;

/* Fails if the kernel would hide frame numbers from this user. */
bool page_map_check(GError **error);

/* Borrows the process. Fails for an emulated program. */
struct page_map *page_map_create(const struct process *process, GError **error);
void page_map_destroy(struct page_map *map);

void page_map_change(struct page_map *map, const struct change *change);

/* The physical address of an access in the batch at hand. */
uint64_t page_map_touch(struct page_map *map, uint64_t address, bool is_write);

/* Where the address was when its page was last touched, even if it is unmapped by now. */
uint64_t page_map_recall(const struct page_map *map, uint64_t address);
