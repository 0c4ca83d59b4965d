/* The counts: one row for each site, actor and location that have met. */
#pragma once

#include "analyses/data/cells.h"

/* Bytes that the kernel moved have no site. Their rows have this and a shape in its place. */
#define KERNEL_SITE (UINT32_C(1) << 31)

/* One cache line. */
struct row {
    uint64_t who;      /* a pair of site and actor; 0 in row 0 */
    uint32_t location; /* 0 for a local site, and ON_STACK once the row is retired */
    uint32_t use;
    uint64_t count;
    uint64_t lowest, highest; /* addresses */
    /* Boyer and Moore's majority vote on the distances from the site's previous accesses. */
    int64_t stride;
    uint64_t votes;
    uint32_t next;  /* with the same hash */
    uint32_t found; /* the location as it was at first, with no split cell */
};

struct rows {
    struct row *all;
    uint32_t count, capacity;
    uint32_t *heads; /* by hash: the row that was used last */
    unsigned shift;
};

void rows_init(struct rows *rows);
void rows_deinit(struct rows *rows);

static inline uint32_t row_site(const struct row *row)
{
    return row->who >> 32;
}

static inline uint32_t row_actor(const struct row *row)
{
    return (uint32_t)row->who;
}

HOT_INLINE uint32_t *rows_head(const struct rows *rows, uint64_t who, uint32_t location)
{
    uint64_t mixed = (who + location * UINT64_C(0x2545f491)) * UINT64_C(0x9e3779b97f4a7c15);
    return &rows->heads[mixed >> rows->shift];
}

/* Moves the row to the head of its chain. Null if there is none. */
struct row *rows_find(struct rows *rows, uint64_t who, uint32_t location);
/* Other rows may move. */
struct row *rows_add(struct rows *rows, uint64_t who, uint32_t location);
void rows_zero(struct rows *rows);

HOT_INLINE void row_count(struct row *row, uint64_t address, int32_t distance)
{
    row->count++;
    row->lowest = MIN(row->lowest, address);
    row->highest = MAX(row->highest, address);
    /* Masks, since compilers would branch, and no branch here can be predicted. */
    uint64_t votes = row->votes;
    int64_t stride = row->stride ^ ((row->stride ^ distance) & -(int64_t)(votes == 0));
    row->stride = stride;
    row->votes = votes + 2 * (uint64_t)(stride == distance) - 1;
}

/* For accesses within the row's range, of which `regular` had that stride. */
void row_add_counts(struct row *row, uint64_t count, int32_t stride, uint64_t regular);
