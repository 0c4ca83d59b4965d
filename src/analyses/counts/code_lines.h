/* Lists the lines of own code that have instructions, so that those which never ran can show 0. */
#pragma once

#include "engine/analysis.h"

/* Fills the table code_lines for the modules, and may add places. Of a binary with a very large
 * line table it takes only the functions that ran, unless `all` is set. */
void code_lines_save(struct process *process, const GPtrArray *modules, bool all,
                     struct profile_writer *writer);
