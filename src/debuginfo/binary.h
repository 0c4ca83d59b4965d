/* One ELF file with its debug information: which function and source line an address belongs to.
 *
 * This folder is the only user of libdw and libelf. Addresses are the file's own virtual addresses,
 * without a load bias. Everything returned belongs to the binary and is interned, so equal things
 * are equal pointers; strings are interned across binaries, as by g_intern_string. DWARF is read
 * only when a question needs it, one compilation unit at a time. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct binary;

/* Where to look for separate debug files. Nothing is ever downloaded. */
struct debug_search {
    const char *sysroot;            /* or null */
    const char *const *directories; /* null-terminated, or null; before /usr/lib/debug */
};

struct binary *binary_open(const char *path, const struct debug_search *search, GError **error);
void binary_close(struct binary *binary);

const char *binary_build_id(const struct binary *binary); /* in hex, or null */
bool binary_has_lines(struct binary *binary);
/* A sentence that names a debug file which the binary refers to and which was not found, or null.
 */
const char *binary_missing_debug_file(struct binary *binary);

/* The load bias, given that the executable segment at `file_offset` is mapped at `address`. */
bool binary_bias(const struct binary *binary, uint64_t address, uint64_t file_offset,
                 uint64_t *bias_ret);

/* A function as the programmer knows it: its inlined copies and clones are one source_function. */
struct source_function {
    const char *name;   /* demangled, with parameters in C++; null in stripped code */
    const char *symbol; /* mangled, or null */
    const char *file;   /* full path, or null without debug information */
    uint32_t line;
    uint64_t entry; /* set only if there is no file */
};

/* A stretch of machine code that is one function, from symbols, DWARF or unwind tables. */
struct code_range {
    const struct source_function *function;
    uint64_t start, end;
    bool is_entry; /* start is where calls arrive, unlike that of a .cold part */
    bool is_stub;  /* a PLT entry: the function's name is that of its target, plus "@plt" */
};

/* Null if nothing describes the address. Reads no DWARF beyond the unit that holds it. */
const struct code_range *binary_range_at(struct binary *binary, uint64_t address);

struct source_position {
    const struct source_function *function; /* the innermost inlined one */
    const char *file;                       /* full, normalised path; null without lines */
    uint32_t line;                          /* 0 if unknown */
    const struct source_position *inlined_at;
};

/* Null only where binary_range_at is. */
const struct source_position *binary_position_at(struct binary *binary, uint64_t address);
/* The binary's own copy of a position, whose members must come from this binary. */
const struct source_position *binary_intern_position(struct binary *binary,
                                                     const struct source_position *position);

/* The name that a call to this stub, or through this GOT slot, asks for: "memcpy" rather than its
 * ifunc variant, in static programs too. Demangled, without parameters. Null for other addresses.
 */
const char *binary_import_at(struct binary *binary, uint64_t address);
/* A function's name as `via` shows it: no parameters, template arguments or ifunc variant. */
const char *source_function_short_name(const struct source_function *function);

/* Whether rbp or x29 holds the frame pointer at this instruction, by the unwind tables. */
bool binary_uses_frame_pointer(struct binary *binary, uint64_t address);

/* Calls `visit` for each function symbol that the binary defines, by its mangled name. Reads symbol
 * tables only: the program waits while this runs. */
typedef void symbol_visitor(const char *symbol, uint64_t address, void *context);
void binary_visit_function_symbols(struct binary *binary, symbol_visitor *visit, void *context);

/* One row of a line table. Optimised code has several rows at one address: all but the last of them
 * are empty, with `end` equal to `address`. */
struct line_row {
    uint64_t address, end;
    const char *file; /* as in source_position */
    uint32_t line;    /* 0 if unknown */
    bool is_statement;
};

/* Calls `visit` for each row whose address is in [start, end), in the table's order within a unit.
 * 0 and UINT64_MAX give the whole binary. Code that the linker discarded has no rows. */
typedef void line_visitor(const struct line_row *row, void *context);
void binary_visit_lines(struct binary *binary, uint64_t start, uint64_t end, line_visitor *visit,
                        void *context);

/* The uncompressed size of all line tables in bytes, a measure of what visiting them costs. */
uint64_t binary_line_table_size(struct binary *binary);

/* False for assembly, and for code that GCC or Clang is known to have compiled at -O0. */
bool binary_is_optimised(struct binary *binary, uint64_t address);
