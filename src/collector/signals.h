/* Restores two things that Valgrind takes from a program: the default action of SIGTSTP, SIGTTIN
 * and SIGTTOU, which is to stop, and signals that are pending at an exec. */
#pragma once

#include "collector/syscalls.h"

void signals_before_call(const struct system_call *call);
void signals_after_call(void);
/* The exec can no longer fail. */
void signals_before_exec(void);
