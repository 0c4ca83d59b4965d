/* Names of output files, which expand as in Valgrind. */
#pragma once

#include "base/error.h"

/* Replaces %p with the process id, %q{VAR} with an environment variable and %% with %. Any other %
 * stays. Returns a new string, or fails as ERROR_USAGE if the variable is not set. */
char *file_pattern_expand(const char *pattern, unsigned pid, GError **error);
