/* Which code is the user's own, and which is the runtime, whose work is charged to its caller. */
#pragma once

#include <stdbool.h>

/* The user's exceptions to the rules. Those for a source file beat those for its binary. */
struct ownership {
    char **own;     /* glob patterns or "all", null-terminated; or null */
    char **not_own; /* likewise */
};

enum verdict {
    VERDICT_NONE, /* own, unless another rule says otherwise */
    VERDICT_RUNTIME,
    VERDICT_USER_OWN,
    VERDICT_USER_RUNTIME,
};

enum verdict ownership_of_binary(const struct ownership *ownership, const char *path);
enum verdict ownership_of_source(const struct ownership *ownership, const char *path);
bool ownership_is_own(enum verdict binary, enum verdict source);

/* Whether every instruction is charged to itself. */
bool ownership_is_total(const struct ownership *ownership);
