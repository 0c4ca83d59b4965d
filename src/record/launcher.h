/* Starts a program under the collector for its architecture: the first program, and through
 * launcher_relaunch() each one that it executes. The program's environment is left as it was. */
#pragma once

#include "base/error.h"

struct launch {
    char **arguments;        /* the program and its arguments, null-terminated */
    char **valgrind_options; /* null-terminated, or null */
    const char *sysroot;     /* or null */
    bool trace_children;
};
