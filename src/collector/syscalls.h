/* What the kernel reads and writes of the program's memory. Valgrind reports the sizes asked for,
 * some before the call; they are held until it has succeeded and cut to what was really moved. */
#pragma once

#include "collector/core.h"

#define SYSTEM_CALL_ARGUMENTS 6

struct system_call {
    uint32_t number;
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
};

void syscalls_init(void);
/* The one that the running thread is in, or made last. */
const struct system_call *syscalls_current(void);
/* Reports the transfers of an exec, which does not return if it succeeds. */
void syscalls_commit_exec(void);
