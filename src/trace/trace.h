/* A trace, as an analysis that saves nothing in a profile and streams records to a file instead.
 * docs/traces.md describes the formats. It needs the `data` analysis before it to name variables.
 */
#pragma once

#include "engine/analysis.h"

/* Options that the command sets itself, beyond those that the analysis lists. */
#define TRACE_FORMAT "format"
#define TRACE_OUTPUT "output"
/* The number of an open pipe or device. It takes the first process's trace, and no other is made.
 */
#define TRACE_DESCRIPTOR "output-descriptor"

extern const struct analysis_kind trace_analysis;

/* The part of the analysis's check that needs no output. */
bool trace_check_options(const struct analysis_settings *settings, GError **error);

/* Whether a trace with these settings, which must be valid, shows or selects variables. */
bool trace_wants_data(const struct analysis_settings *settings);
