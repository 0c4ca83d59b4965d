/* The columns of the cache view, for code that reads its table. */
#pragma once

#include "views/cache_cost.h"
#include "views/view.h"

enum cache_column {
    /* Null by object and by field. */
    CACHE_PLACE,

    /* Only by object and by field. Fetches have a row of their own, with no object. */
    CACHE_OBJECT, /* the heaviest of the objects that share the row */
    CACHE_NAME,
    CACHE_FIELD, /* this and the next three only by field */
    CACHE_FIELD_NAME,
    CACHE_FIELD_OFFSET,
    CACHE_FIELD_SIZE,
    CACHE_KIND,
    CACHE_TYPE,
    CACHE_SITE, /* the line that allocated the object, or the function that owns it */

    CACHE_CYCLES,
    CACHE_D1_MISSES,
    CACHE_D1_MISS_PERCENT,
    CACHE_LL_MISSES,
    CACHE_INSTRUCTIONS,
    CACHE_READS,
    CACHE_WRITES,
    CACHE_FIRST_MISS, /* a column for each enum miss_kind */
    CACHE_FILLS = CACHE_FIRST_MISS + MISS_KINDS,
    CACHE_WRITE_BACKS,
    CACHE_COLUMN_COUNT
};
