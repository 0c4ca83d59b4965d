/* The parts and processes behind a report, as tables and in words. */
#pragma once

#include "views/query.h"
#include "views/table.h"

/* Every part of the selected processes, with whether it is selected. */
struct table *parts_table(const struct query *query);
/* The selected processes, with the counts of their selected parts. */
struct table *processes_table(const struct query *query);

/* What the selected parts did together, whatever --focus and --ignore say. Only counts are set. */
struct profile_part query_totals(const struct query *query);

/* Whether any selected process was dumped. */
bool query_was_dumped(const struct query *query);
/* Whether every selected process was recorded to its end. */
bool query_is_complete(const struct query *query);

/* Each returns a new sentence, or null if there is nothing to say. */
char *describe_parts(const struct query *query);
char *describe_incompleteness(const struct query *query);
