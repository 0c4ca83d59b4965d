/* A binary's variables: where they lie and what they are. Addresses are the file's own.
 *
 * Everything returned belongs to the `struct variables`, which the binary and the type reader must
 * outlive. */
#pragma once

#include "debuginfo/spans.h"
#include "debuginfo/type_reader.h"

struct variable {
    const char *name;
    const struct type *type;                /* or null */
    const struct source_function *function; /* whose variable it is, or null */
    const char *file;                       /* that defines a global, or null */
};

/* A static or thread-local variable, or a piece of one. */
struct global {
    struct span span;
    uint64_t piece_offset;
    const char *symbol; /* null if it comes from DWARF */
    Dwarf_Die die;      /* zeroed if there is none */
};

struct section_span {
    struct span span;
    const char *name;
};

struct variables {
    struct binary *binary;
    struct type_reader *reader;
    bool uses_dwarf;
    GArray *segments; /* struct span; other things can be mapped between them */
    uint64_t thread_size, thread_alignment; /* of its thread-local block */
    GArray *globals, *thread_globals;       /* see variables_globals() */
    GArray *sections;                       /* struct section_span, with the globals */
    GHashTable *routines;                   /* see routine_at() */
};

/* Without `uses_dwarf`, there are only the symbol table's names. */
struct variables *variables_create(struct binary *binary, struct type_reader *reader,
                                   bool uses_dwarf);
void variables_destroy(struct variables *variables);

/* Disjoint spans of struct global, by address or by offset in the thread-local block. */
GArray *variables_globals(struct variables *variables, bool of_thread);

struct variable global_describe(struct variables *variables, struct global *global);
/* For a DW_TAG_variable or DW_TAG_formal_parameter. */
struct variable variable_describe(struct variables *variables, Dwarf_Die *die);
