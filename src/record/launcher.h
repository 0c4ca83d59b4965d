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

/* The collector's end of a channel. */
struct endpoint {
    int socket;
    int memory;
};

/* What to give execve(). */
typedef struct invocation {
    char **arguments;
    char **environment;
    struct endpoint endpoint;
} Invocation;

void invocation_clear(struct invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Fails if the program, its loader, the collector or an emulator is missing or unfit. */
bool launcher_prepare(const struct launch *launch, struct endpoint endpoint,
                      struct invocation *invocation, GError **error);
/* Returns only on failure. */
void launcher_execute(const struct invocation *invocation, GError **error);

/* Carries on an exec that a collector has begun, given the arguments from LAUNCHER_MARK on. A
 * program that no collector fits runs unrecorded. Returns only on failure. */
void launcher_relaunch(char **arguments, GError **error);
