/* What each line read and had read from it, summed over all its flows. With these totals the page
 * can show an exact remainder beside the flows that it holds. */
#pragma once

#include "views/table.h"

/* One row for each line at an end of the first `held` rows of the flow view's table by line,
 * whatever its `via`. Its keys are those of FlowEnd in viewer/src/model.ts. */
struct table *flow_ends(const struct table *flows, size_t held);
