/* The parts of a binary. Each is built by the file of its name when it is first needed, and is null
 * until then. */
#pragma once

#include "debuginfo/binary_private.h"
#include "debuginfo/debug_files.h"
#include "debuginfo/elf_file.h"
#include "debuginfo/spans.h"

struct binary {
    struct elf_file *file;
    struct debug_files *debug_files;
    GArray *code; /* struct span: the executable sections */

    struct symbols *symbols;
    struct imports *imports;
    struct unwind *unwind;
    struct units *units;
    struct functions *functions;
    struct regions *regions;
};

/* Linkers leave the debug information of discarded code in place, with addresses that fail this. */
static inline bool binary_has_code_at(const struct binary *binary, uint64_t address)
{
    return spans_find(binary->code, address) != NULL;
}
