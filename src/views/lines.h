/* What the lines view shares with others who show line executions. */
#pragma once

#include "views/view.h"

#define OPTIMISED_NOTE                                                                             \
    "Line executions follow the optimised code, in which loops may be unrolled or vectorised and " \
    "lines merged or moved. For the counts of the source as written, build with -O0."

/* The executions in a column of a scan of line_counts, as they count towards query_place(). */
int64_t query_executions(const struct query *query, struct scan *scan, int place_column,
                         int column);
