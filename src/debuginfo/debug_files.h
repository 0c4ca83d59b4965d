/* Finds the files that hold a binary's DWARF, in the places that GDB searches, and opens libdw.
 *
 * Each step runs once, when its result is first asked for. A candidate counts only if its build id
 * or checksum matches, since a stale debug file would give wrong lines. */
#pragma once

#include "debuginfo/binary.h"
#include "debuginfo/elf_file.h"

#include <elfutils/libdw.h>

struct debug_files;

/* Borrows `binary`, and copies `search`, which may be null. */
struct debug_files *debug_files_create(struct elf_file *binary, const struct debug_search *search);
void debug_files_destroy(struct debug_files *files);

/* The separate debug file if one is needed and found, else the binary. Reads no DWARF. */
const struct elf_file *debug_files_main(struct debug_files *files);
Dwarf *debug_files_dwarf(struct debug_files *files); /* or null */

/* A sentence on the first file that could not be used, or null. */
const char *debug_files_problem(const struct debug_files *files);
void debug_files_note_problem(struct debug_files *files, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
