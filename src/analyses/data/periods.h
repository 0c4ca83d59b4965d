/* Finds the parts of a batch that are plain loops, which can be counted by multiplication.
 *
 * A batch is cut into chunks. A chunk has the period p if its first p accesses have different sites
 * and each later one has the site and actor of the one p before it, at an address that is always
 * the same distance on. The accesses at k, k + p, k + 2p and so on are *strand* k. */
#pragma once

#include "base/hot.h"
#include "engine/batch.h"

/* Small enough for the copies that are made of a chunk to stay in the first-level cache. */
#define CHUNK 256
#define LONGEST_PERIOD 48
#define CHUNKS (BATCH_CAPACITY / CHUNK)

struct periods {
    uint8_t of_chunk[CHUNKS]; /* or 0 */
};

void periods_find(struct periods *periods, const struct batch *batch);

struct strand {
    size_t first, last; /* indices in the batch */
    uint32_t length;
};

HOT_INLINE uint32_t chunk_length(const struct batch *batch, size_t start)
{
    return batch->access_count - start < CHUNK ? batch->access_count - start : CHUNK;
}

HOT_INLINE struct strand strand_of(const struct batch *batch, size_t start, uint32_t period,
                                   uint32_t k)
{
    uint32_t count = chunk_length(batch, start), length = count / period + (k < count % period);
    return (struct strand){start + k, start + k + (length - 1) * period, length};
}
