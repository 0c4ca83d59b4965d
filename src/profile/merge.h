/* Combines profiles into one.
 *
 * Processes, parts and facts are copied and equal dictionary rows are shared, by following the
 * references that the schema declares: a new table needs no code here. Inputs are untrusted and are
 * read one at a time, so memory follows the number of distinct names, not the number of inputs. */
#pragma once

#include "base/error.h"

/* Writes a new file at `output`, which must not be an input; see publish.h for replacing a profile.
 * `inputs` is null-terminated, and its order is the order of the processes.
 *
 * The command, the version and the triggers of selective profiling are those of the first input
 * that has them. Inputs that disagree on any other setting are refused, since their counts do not
 * mean the same. On failure nothing is left at `output`. */
bool profile_merge(const char *output, const char *const *inputs, GError **error);
