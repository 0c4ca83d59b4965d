/* The modelled clock within one batch.
 *
 * A reference's cycle is the cost of the instructions completed before its own, plus the penalties
 * of all misses before it. References must be asked for in program order. */
#pragma once

#include "analyses/cache/model.h"

struct timing {
    const struct code *code;
    const struct batch *batch;
    const struct cache_outcome *outcome;
    uint64_t instruction_cycles;
    uint64_t penalties[LEVEL_COUNT];

    uint64_t cycle; /* with the runs and misses that have been passed */
    size_t run, miss;
};

/* `cycle` is the clock at the start of the batch. */
void timing_init(struct timing *timing, const struct cache_machine *machine,
                 const struct code *code, const struct batch *batch,
                 const struct cache_outcome *outcome, uint64_t cycle);

/* Also tells which level served the reference, unless `level` is null. */
uint64_t timing_at(struct timing *timing, const struct reference *reference, enum level *level);

/* The clock at the end of the batch. */
uint64_t timing_finish(struct timing *timing);
