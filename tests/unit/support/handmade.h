/* Profiles written by hand in SQL, for testing what reads them. */
#pragma once

#include "views/view.h"

/* Writes a profile with our schema and runs `sql` on it. The caller frees the path and removes the
 * file. */
char *handmade_file(const char *sql);

/* Such a profile, opened; its file is already gone. */
struct profile *handmade_profile(const char *sql);

/* What `bandsaw report` would print, in the selection's format. A new string. */
char *handmade_output(struct profile *profile, const char *view, const struct selection *selection);
