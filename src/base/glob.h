/* What a pattern on the command line matches: the text itself, or what it does as a shell glob. */
#pragma once

#include <stdbool.h>

/* A function also matches without its parameters, and without its template arguments. */
bool glob_matches_name(const char *glob, const char *name);

/* A path also matches by its base name or, if the glob has a slash, by its last components. */
bool glob_matches_path(const char *glob, const char *path);
