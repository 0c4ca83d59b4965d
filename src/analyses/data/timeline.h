/* The picture of addresses against time, in bounded memory.
 *
 * It keeps one access in every so many, and thins out what it has whenever it is full. It is only a
 * picture: no count of any report comes from here. */
#pragma once

#include "engine/analysis.h"

struct timeline {
    GArray *samples;
    uint64_t interval; /* how many accesses a sample stands for */
    uint64_t position; /* in the present interval, of the next batch's first access */
    uint64_t chosen;   /* the position to take in that interval */
    uint64_t random;
};

void timeline_init(struct timeline *timeline);
void timeline_deinit(struct timeline *timeline);

/* The batch must have its uses. */
void timeline_add(struct timeline *timeline, const struct batch *batch);
void timeline_save(const struct timeline *timeline, const GArray *uses,
                   struct profile_writer *writer, int64_t part);
void timeline_zero(struct timeline *timeline);
