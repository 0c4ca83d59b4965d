/* Reports changes to the program's address space. */
#pragma once

#include "collector/syscalls.h"

void mappings_init(void);
/* Completes the picture of the address space before the first instruction. */
void mappings_describe_start(ThreadId thread);
void mappings_before_call(const struct system_call *call);
void mappings_after_call(const struct system_call *call, SysRes result);
void mappings_after_fork_in_child(void);
/* If the engine wants it, waits until it has caught up. */
void mappings_pause(void);
