/* Misses and modelled cycles, for everything that reads the tables of `cache`. Put
 * CLOCK_OPTIONS among the options of whatever shows cycles, and call them modelled. */
#pragma once

#include "profile/clock.h"
#include "views/query.h"

enum miss_kind {
    MISS_I1,
    MISS_D1_READ,
    MISS_D1_WRITE,
    MISS_L2,
    MISS_LL_INSTRUCTION,
    MISS_LL_READ,
    MISS_LL_WRITE,
    MISS_KINDS
};

/* The columns of each table, in that order, for a SELECT. */
#define MISS_COLUMNS                                                                               \
    "i1_misses, d1_read_misses, d1_write_misses, l2_misses, ll_instruction_misses, "               \
    "ll_read_misses, ll_write_misses"

/* For a WHERE: most rows have no misses, and to pass over a row costs less than to read it. */
#define HAS_MISSES "(i1_misses OR d1_read_misses OR d1_write_misses)"

/* Both select part, place, object and field, and then the columns. */
#define SELECT_MISSES(columns) "SELECT part, place, NULL, NULL, " columns " FROM cache_misses"
#define SELECT_DATA_MISSES(columns)                                                                \
    "SELECT part, place, object, field, " columns " FROM data_misses"

struct misses {
    int64_t count[MISS_KINDS];
};

/* Adds the MISS_COLUMNS that begin at a column of the scan. */
void misses_add_scan(struct misses *misses, struct scan *scan, int first_column);

/* Of instructions and data together. */
int64_t misses_first_level(const struct misses *misses);
int64_t misses_last_level(const struct misses *misses);

/* The weights that were recorded, each replaced by the query's option if it was given. */
bool query_clock_weights(const struct query *query, struct clock_weights *weights, GError **error);

int64_t modelled_cycles(const struct clock_weights *weights, int64_t instructions,
                        const struct misses *misses);

/* Sentences on the modelled caches, the clock and how threads share them. A new string. */
char *cache_model_describe(const struct profile *profile, const struct clock_weights *weights);
