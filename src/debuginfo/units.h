/* Compilation units: which one holds an address, and the paths in its table of files.
 *
 * The index is built from each unit's own ranges, because .debug_aranges is missing for Clang's. */
#pragma once

#include "debuginfo/binary_state.h"

struct unit {
    Dwarf_Die skeleton; /* has the ranges and the line table */
    Dwarf_Die die;      /* has the children; use unit_die, which resolves split DWARF */
    bool is_resolved;
    Dwarf_Files *files; /* these two are null until unit_file is called */
    const char **paths;
    GArray *rows;            /* lines.c */
    struct outline *outline; /* scopes.c */
};

/* The spans of a binary's units are disjoint: code that the linker merged belongs to the first. */
struct unit_span {
    struct span span;
    struct unit *unit;
};

void units_destroy(struct units *units);

/* Of struct unit_span. */
GArray *units_spans(struct binary *binary);
struct unit *unit_at(struct binary *binary, uint64_t address); /* or null */
/* For any unit that a reference leads to, such as a type unit or a partial unit of dwz. */
struct unit *unit_of(struct binary *binary, Dwarf_CU *handle);

Dwarf_Die *unit_die(struct binary *binary, struct unit *unit);
/* Null if there is no such file. */
const char *unit_file(struct unit *unit, uint64_t index);

/* Notes a missing .dwo file as the problem of the binary's debug files. */
void units_check_split_files(struct binary *binary);

/* Appends a copy of `element`, which starts with a span, for each stretch of the DIE's code. */
void append_die_spans(const struct binary *binary, Dwarf_Die *die, struct span *element,
                      GArray *spans);
