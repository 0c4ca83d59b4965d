/* Names and interns a binary's source functions.
 *
 * Two functions are the same if their name, file and line are, or without a file, their name and
 * entry. That joins inlined copies and clones across units, and keeps static functions apart. */
#pragma once

#include "debuginfo/symbols.h"

void functions_destroy(struct functions *functions);

/* The strings in `function` must be interned. */
const struct source_function *function_intern(struct binary *binary,
                                              const struct source_function *function);
/* For code that no DIE describes. */
const struct source_function *function_of_symbol(struct binary *binary,
                                                 const struct symbol *symbol);
