/* Finds the differences between two runs that make their counts hard to compare. */
#pragma once

#include "views/query.h"

/* A new array with a sentence for each. */
GPtrArray *caveats_find(const struct query *old_query, const struct query *new_query);
