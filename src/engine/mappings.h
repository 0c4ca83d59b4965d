/* The address space: what each range was mapped from, and which module's code is where. Analyses
 * hear of each change. `cause` is the actor whose system call made it, or 0. */
#pragma once

#include "engine/binaries.h"
#include "engine/dispatch.h"

struct mappings;

struct mappings *mappings_create(struct places *places, struct dispatch *dispatch,
                                 struct binaries *binaries);
void mappings_destroy(struct mappings *mappings);

/* Ranges must end at or below ADDRESS_LIMIT. Returns the module whose code was mapped, or null. */
struct module *mappings_map(struct mappings *mappings, const struct map_event *event,
                            uint32_t cause);
void mappings_unmap(struct mappings *mappings, struct range_event range, uint32_t cause);
void mappings_discard(struct mappings *mappings, struct range_event range, uint32_t cause);
void mappings_move(struct mappings *mappings, struct move_event move, uint32_t cause);

/* Code that is in no file belongs to the module "[generated code]". */
struct module *mappings_module_at(struct mappings *mappings, uint64_t address);
