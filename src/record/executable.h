/* Finds a program as the shell would, and tells which machine's code it runs. */
#pragma once

#include "base/error.h"
#include "stream/events.h"

struct executable {
    enum architecture architecture;
    char loader[PATH_MAX]; /* empty if it is linked statically */
};

/* Searches PATH for a name without a slash. Returns a new string. */
char *executable_find(const char *name, GError **error);

/* A script counts as its interpreter. Fails if no collector can run the file. */
bool executable_examine(const char *path, struct executable *executable, GError **error);
