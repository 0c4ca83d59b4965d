#include "analyses/data/periods.h"

#include <string.h>

#define GROUP 8
#define SHORTEST_CHUNK (2 * LONGEST_PERIOD + GROUP)

typedef uint64_t address_vector
    __attribute__((vector_size(GROUP * sizeof(uint64_t)), aligned(sizeof(uint64_t)), may_alias));

HOT_INLINE bool repeats(const uint32_t *ids, size_t count, size_t period)
{
    return ids[count - 1] == ids[count - 1 - period] &&
           memcmp(ids, ids + period, (count - period) * sizeof *ids) == 0;
}

HOT_INLINE address_vector bend(const uint64_t *address, size_t period)
{
    const address_vector *middle = (const address_vector *)(address + period);
    return *(const address_vector *)address + *(const address_vector *)(address + 2 * period) -
           *middle - *middle;
}

HOT_INLINE bool moves_evenly(const uint64_t *address, size_t count, size_t period)
{
    size_t last = count - 2 * period - GROUP;
    address_vector bends = bend(address + last, period);
    for (size_t i = 0; i < last; i += GROUP)
        bends |= bend(address + i, period);
    uint64_t any = 0;
    for (size_t i = 0; i < GROUP; i++)
        any |= bends[i];
    return !any;
}

HOT_INLINE bool are_different(const uint32_t *sites, size_t count)
{
    bool any_equal = false;
    for (size_t i = 1; i < count; i++)
        for (size_t k = i + 1; k < count; k++)
            any_equal |= sites[i] == sites[k];
    return !any_equal;
}

HOT_INLINE size_t find_period(const uint32_t *site, const uint32_t *actor, const uint64_t *address,
                              size_t count)
{
    size_t period = 1;
    while (period <= LONGEST_PERIOD && site[period] != site[0])
        period++;
    return period <= LONGEST_PERIOD && repeats(site, count, period) &&
                   moves_evenly(address, count, period) && repeats(actor, count, period) &&
                   are_different(site, period)
               ? period
               : 0;
}

HOT_LOOP void periods_find(struct periods *periods, const struct batch *batch)
{
    *periods = (struct periods){0};
    for (size_t start = 0; start + SHORTEST_CHUNK <= batch->access_count; start += CHUNK)
        periods->of_chunk[start / CHUNK] =
            find_period(batch->site + start, batch->actor + start, batch->address + start,
                        chunk_length(batch, start));
}
