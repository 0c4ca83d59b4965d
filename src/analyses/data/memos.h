/* Counts most accesses without looking their addresses up.
 *
 * A site's *memo* says that a range of addresses, for one actor, belongs to one row and lies within
 * what that row has seen. That suits a local variable, a member of a long-lived struct, and the
 * inside of an array of scalars. Which memos exist affects only speed, never a count. */
#pragma once

#include "analyses/data/periods.h"
#include "analyses/data/rows.h"
#include "analyses/data/shadow.h"

#define MEMO_GROUP 8

struct memos {
    struct rows *rows;
    const struct data_shadow *shadow;
    GArray *all;          /* struct memo by site */
    GArray *row_ids;      /* uint32_t by site; 0 if it has no memo */
    struct tally watches; /* by page number plus 1: the memos that rest on its entries */
    uint64_t accesses;    /* since the counts last went to the rows */
    int64_t credit;       /* for making memos that rest on the shadow */
    uint16_t positions[1 << MEMO_GROUP][MEMO_GROUP]; /* of the bits that are set in an index */

    /* Of the present batch. */
    int32_t distances[BATCH_CAPACITY]; /* from the previous address of each access's site; unset for
                                          hits in a chunk with a period */
    uint32_t miss_count;
    uint16_t misses[BATCH_CAPACITY + MEMO_GROUP];
    uint16_t misses_before[BATCH_CAPACITY / MEMO_GROUP + 1]; /* each group of accesses */
    uint8_t miss_bits[BATCH_CAPACITY / MEMO_GROUP + 1];
};

void memos_init(struct memos *memos, struct rows *rows, const struct data_shadow *shadow);
void memos_deinit(struct memos *memos);
void memos_set_site_count(struct memos *memos, uint32_t count);

/* Counts the accesses that have a memo and sets their uses, which need MEMO_GROUP entries of slack.
 * Lists the others in `misses`. */
void memos_take(struct memos *memos, const struct batch *batch, const struct periods *periods,
                uint32_t *uses);

/* How many of the batch's accesses before that one missed. */
HOT_INLINE uint32_t memos_rank(const struct memos *memos, uint32_t access)
{
    uint32_t group = access / MEMO_GROUP, before = (1U << access % MEMO_GROUP) - 1;
    return memos->misses_before[group] + __builtin_popcount(memos->miss_bits[group] & before);
}

static inline uint32_t memos_row(const struct memos *memos, uint32_t site)
{
    return g_array_index(memos->row_ids, uint32_t, site);
}

/* Offers a memo for an access that was counted in that row, which for a local site has no location.
 * `distance` is the access's. Between batches only. */
void memos_learn(struct memos *memos, uint32_t id, uint64_t address, int32_t distance);
/* Lets the memo of an access that hit take up its distance, if its own stride has become rare. */
void memos_review(struct memos *memos, uint32_t site, int32_t distance);

/* Before the shadow's entries for a range change, or the batch in which they do is taken. */
void memos_forget_range(struct memos *memos, uint64_t start, uint64_t end);
void memos_forget_site(struct memos *memos, uint32_t site);
void memos_forget_all(struct memos *memos);

/* Brings the rows up to date. */
void memos_flush(struct memos *memos);
