/* Works out how often each source line ran, when a part is saved, from the engine's counts of
 * exits. It sorts the code that has lines into routines, and keeps them from part to part. */
#pragma once

#include "analyses/counts/routine.h"
#include "base/tally.h"
#include "engine/analysis.h"

struct executions;

struct executions *executions_create(struct process *process);
void executions_destroy(struct executions *executions);

/* The key of an indirect jump. Only jumps within a function matter, so half the target is enough.
 */
HOT_INLINE uint64_t jump_key(uint32_t exit, uint64_t target)
{
    return tally_pair(exit + 1, (uint32_t)target);
}

/* `instruction_counts` is from code_instruction_counts(), and `jumps` counts by jump_key(). A place
 * may be visited more than once, and may be new. */
void executions_count(struct executions *executions, const uint64_t *instruction_counts,
                      const struct tally *jumps, execution_visitor *visit, void *context);
