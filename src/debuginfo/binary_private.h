/* The libelf and libdw side of a binary, for the files of this folder that read variables and
 * types.
 *
 * Handles and DIEs stay valid until binary_close. Strings are interned, as by g_intern_string. */
#pragma once

#include "debuginfo/binary.h"

#include <elfutils/libdw.h>
#include <gelf.h>

Elf *binary_elf(const struct binary *binary);
/* EM_X86_64 or EM_AARCH64. */
unsigned binary_machine(const struct binary *binary);

/* By their DWARF numbers: rsp and rbp, or sp and x29. */
static inline unsigned binary_stack_register(const struct binary *binary)
{
    return binary_machine(binary) == EM_AARCH64 ? 31 : 7;
}

static inline unsigned binary_frame_register(const struct binary *binary)
{
    return binary_machine(binary) == EM_AARCH64 ? 29 : 6;
}
/* From the binary or its separate debug file, with a dwz file attached. Null if there is none. */
Dwarf *binary_dwarf(struct binary *binary);

/* Calls `visit` for each named symbol that the binary defines, in its fullest symbol table. */
typedef void elf_symbol_visitor(const char *name, const GElf_Sym *symbol, void *context);
void binary_visit_symbols(struct binary *binary, elf_symbol_visitor *visit, void *context);

/* Compilation units. With split DWARF the DIE is that of the split unit, if its file was found. */
size_t binary_unit_count(struct binary *binary);
bool binary_unit(struct binary *binary, size_t index, Dwarf_Die *unit_ret);
bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit_ret);

/* The out-of-line DW_TAG_subprogram whose code holds the address. */
bool binary_subprogram_at(struct binary *binary, uint64_t address, Dwarf_Die *subprogram_ret);

/* The unwind rules at an instruction, from .eh_frame or .debug_frame, or null. free() the result.
 */
Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address);

/* The function of a DW_TAG_subprogram or DW_TAG_inlined_subroutine. Never null. */
const struct source_function *binary_function_of_die(struct binary *binary, Dwarf_Die *die);

/* A DIE's name behind those of the namespaces, types, modules and functions around its declaration,
 * such as "geometry::mesh::count". Null if it has no name. */
const char *binary_qualified_name(struct binary *binary, Dwarf_Die *die);

/* The full, normalised path of a DIE's DW_AT_decl_file, or null. */
const char *binary_declared_file(struct binary *binary, Dwarf_Die *die);

/* A C++, Rust or Fortran symbol as the programmer wrote it, without version and clone suffixes. */
const char *symbol_demangle(const char *symbol);
