/* Finds a program as the shell would, and tells which machine's code it runs. */
#pragma once

#include "base/error.h"
#include "stream/events.h"

#define SCRIPT_LINE_SIZE 256 /* as in the kernel */

struct executable {
    enum architecture architecture;
    char loader[PATH_MAX]; /* empty if it is linked statically */
    unsigned scripts;      /* how many #! lines lead to the machine code */
    /* From the first of them; the argument may be empty. */
    char interpreter[SCRIPT_LINE_SIZE];
    char argument[SCRIPT_LINE_SIZE];
};

/* Searches PATH for a name without a slash. Returns a new string. */
char *executable_find(const char *name, GError **error);

/* A script counts as its interpreter. Fails if no collector can run the file. */
bool executable_examine(const char *path, struct executable *executable, GError **error);
