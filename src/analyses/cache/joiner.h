/* The engine cuts a run that holds an fxsave, an xsave or a restore into several batches, to put
 * the bytes that those move in their place. The cache model interleaves fetches with accesses and
 * needs runs whole, so this holds accesses back until their run arrives. */
#pragma once

#include "engine/batch.h"

/* No joined batch has more accesses. */
#define JOINED_CAPACITY (2 * BATCH_CAPACITY)

/* It starts out as zeros. */
struct joiner {
    struct batch batch;
    uint32_t held; /* accesses, which follow those of `batch` in the arrays */

    uint64_t address[JOINED_CAPACITY + BATCH_SLACK];
    uint16_t shape[JOINED_CAPACITY + BATCH_SLACK];
    uint32_t site[JOINED_CAPACITY + BATCH_SLACK];
    uint32_t use[JOINED_CAPACITY + BATCH_SLACK];
    uint16_t run_end[BATCH_ROOM];
    struct mark marks[BATCH_ROOM];
};

/* Returns a batch with the same runs and marks, and exactly the accesses of those runs, but maybe
 * no actors. It lasts until the next call. A batch of the kernel's is returned as it is. */
const struct batch *joiner_take(struct joiner *joiner, const struct batch *batch);

/* If so, a batch "by the kernel" is really by an instruction. */
static inline bool joiner_is_within_run(const struct joiner *joiner)
{
    return joiner->held;
}
