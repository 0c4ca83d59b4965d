/* Builds the programs of tests/programs/debuginfo, and asks other tools what is in them. */
#pragma once

#include "debuginfo/binary.h"

/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#undef fail
#include <cmocka.h>

#define C_SOURCES " \"$S/main.c\" \"$S/other.c\""

/* For cmocka_run_group_tests: the tests run in a temporary directory, and $S names the sources'. */
int sample_directory_enter(void **state);
int sample_directory_leave(void **state);

/* Runs a shell command, which must succeed. The caller frees its output, split into lines. */
char **shell_lines(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define shell(...) g_strfreev(shell_lines(__VA_ARGS__))

struct binary *sample_open(const char *path);
/* By nm: the address of the one symbol of that name. */
uint64_t sample_symbol(const char *path, const char *name);
/* The line of a source file that holds "@marker". */
uint32_t sample_line(const char *source, const char *marker);
