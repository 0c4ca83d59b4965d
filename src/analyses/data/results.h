/* Turns rows into the profile's data_accesses: shares each access out among the members and
 * variables that it spans, and sums by place, object and field. */
#pragma once

#include "analyses/data/frames.h"
#include "analyses/data/rows.h"
#include "analyses/page_map.h"

/* `pages` may be null. */
void results_save(const struct rows *rows, struct frames *frames, const struct page_map *pages,
                  struct profile_writer *writer, int64_t part);
