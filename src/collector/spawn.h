/* Lets posix_spawn fail. Its child shares the parent's memory, and leaves the error of a failed
 * exec in the parent's stack frame; Valgrind gives the child a copy instead. So what such a child
 * has changed of the parent's innermost frames by the time it exits is carried back. */
#pragma once

#include "collector/core.h"

void spawn_before_fork(ThreadId thread);
void spawn_after_fork_in_parent(void);
void spawn_before_exit(void);
