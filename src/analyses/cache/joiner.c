#include "analyses/cache/joiner.h"

#include <string.h>

static uint32_t accesses_of_runs(const struct batch *batch)
{
    return batch->run_count ? batch->run_end[batch->run_count - 1] : 0;
}

/* Fills one of the joiner's arrays with the entries that were held, and then the batch's. */
static const void *join(const struct joiner *joiner, void *array, size_t entry_size,
                        const struct batch *batch, const void *entries)
{
    char *bytes = array;
    memmove(bytes, bytes + joiner->batch.access_count * entry_size, joiner->held * entry_size);
    if (entries)
        memcpy(bytes + joiner->held * entry_size, entries, batch->access_count * entry_size);
    return array;
}

const struct batch *joiner_take(struct joiner *joiner, const struct batch *batch)
{
    if (batch->by_kernel || (!joiner->held && accesses_of_runs(batch) == batch->access_count))
        return batch;

    struct batch joined = *batch;
    joined.address = join(joiner, joiner->address, sizeof(uint64_t), batch, batch->address);
    joined.shape = join(joiner, joiner->shape, sizeof(uint16_t), batch, batch->shape);
    joined.site = join(joiner, joiner->site, sizeof(uint32_t), batch, batch->site);
    joined.use = join(joiner, joiner->use, sizeof(uint32_t), batch, batch->use);
    /* Even under `data`, a batch without accesses need not have uses. */
    if (!batch->use && !(joiner->held && joiner->batch.use))
        joined.use = NULL;
    joined.actor = NULL;
    joined.run_end = joiner->run_end;
    joined.marks = joiner->marks;
    for (uint32_t i = 0; i < batch->run_count; i++)
        joiner->run_end[i] = batch->run_end[i] + joiner->held;
    for (uint32_t i = 0; i < batch->mark_count; i++) {
        joiner->marks[i] = batch->marks[i];
        joiner->marks[i].accesses += joiner->held;
    }
    joined.access_count = accesses_of_runs(&joined);
    joiner->held += batch->access_count - joined.access_count;
    joiner->batch = joined;
    return &joiner->batch;
}
