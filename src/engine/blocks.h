/* Checks the description of a block, and adds it to the process's code with its places. */
#pragma once

#include "engine/analysis.h"

/* `size` is that of the whole event. Returns the block's id, or 0 if the description is damaged.
 * Its exits are the last of the table. */
uint32_t blocks_add(struct process *process, struct module *module, const struct block_event *event,
                    size_t size);
