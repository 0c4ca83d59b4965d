/* Resource limits as the program would have them. Valgrind keeps its own descriptors just above the
 * limit on open files, and so refuses almost any change of it; and it passes no change of that
 * limit or the stack's on to the next program, for which a script makes one. */
#pragma once

#include "collector/syscalls.h"

void rlimits_start(void);
void rlimits_before_call(const struct system_call *call);
void rlimits_after_call(const struct system_call *call, SysRes result);
void rlimits_before_exec(void);
