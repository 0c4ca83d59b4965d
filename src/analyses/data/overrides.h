/* The types that the user gives to heap sites, with --heap-type SITE=TYPE. */
#pragma once

#include "analyses/data/loadings.h"

#define OVERRIDE_OPTION "heap-type"

bool overrides_check(const struct analysis_settings *settings, GError **error);

/* Of the option's values, which must have passed the check. */
GArray *overrides_create(const struct analysis_settings *settings);

/* False if the type of the blocks from that place is to be inferred. The type can be null. */
bool overrides_find(GArray *overrides, struct loadings *loadings, uint32_t place,
                    const struct type **type_ret);

/* Tells the user of those that matched no site. */
void overrides_report(const GArray *overrides, struct process *process);
