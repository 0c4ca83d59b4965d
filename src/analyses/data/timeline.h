/* The picture of addresses against time: the reads and writes in each cell of a grid, whose cells
 * double in duration or in size whenever there are too many.
 *
 * Accesses are counted in a small table with a slot for each range of addresses, which is emptied
 * into the grid at the end of a column. A batch belongs to the column in which it begins. */
#pragma once

#include "analyses/data/periods.h"
#include "base/tally.h"
#include "engine/analysis.h"

struct timeline {
    unsigned time_bits, address_bits; /* of a cell's duration and size */
    uint64_t column;                  /* that the slots are counting for */
    uint64_t pending;                 /* accesses in the slots */
    uint32_t conflicts, spread;
    struct range_slot *slots;
    GArray *taken; /* uint32_t: the slots that are in use */
    GArray *cells;
    struct tally cell_ids, range_ids, column_ids;
};

void timeline_init(struct timeline *timeline);
void timeline_deinit(struct timeline *timeline);

/* The batch must have its uses. */
void timeline_add(struct timeline *timeline, const struct batch *batch,
                  const struct periods *periods);
void timeline_save(struct timeline *timeline, const GArray *uses, struct profile_writer *writer,
                   int64_t part);
void timeline_zero(struct timeline *timeline);
