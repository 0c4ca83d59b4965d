/* Finds the blocks that run often, and which way they usually go, from a few of the staged runs.
 * It decides only how code is translated, never what is counted. */
#pragma once

#include "collector/core.h"

/* Exits are numbered in the order in which they are added. `block` is 0 for one to be ignored. */
void heat_add_exit(uint64_t block, bool is_last);

/* Looks at the first records of a full staging area. */
void heat_sample(const uint64_t *records);

/* A block that has become hot since the last call, or 0. */
uint64_t heat_take_hot(void);
bool heat_is_hot(uint64_t block);
/* How often in 100 the block leaves by its last exit; 50 if that is unknown. */
unsigned heat_last_share(uint64_t block);
