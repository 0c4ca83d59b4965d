/* Follows Valgrind's scheduler: which thread runs, where its code stops, and its signals. */
#pragma once

#include "collector/core.h"

void threads_init(void);
/* Call before an event that belongs to a thread. */
void threads_announce(ThreadId thread);
/* After a fork, the child's one thread is its first. */
void threads_renumber(ThreadId survivor);
/* For helpers that translated code calls. On AArch64, Valgrind cannot pass them the guest state. */
struct thread_words *threads_running(void);
