/* The binaries that a process has opened. They outlast exec, so that libc is read once. */
#pragma once

#include "debuginfo/binary.h"

struct binaries;

/* Borrows the search. */
struct binaries *binaries_create(const struct debug_search *search);
void binaries_destroy(struct binaries *binaries);

/* The file as it is now; null if it cannot be read or is not ELF. */
struct binary *binaries_open(struct binaries *binaries, const char *path);
