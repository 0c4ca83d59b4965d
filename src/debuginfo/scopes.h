/* The tree of a unit's DIEs: which functions and inlined calls hold an address, and what a DIE is
 * declared in. One walk outlines a unit; the inlined calls of a scope are read on first use. */
#pragma once

#include "debuginfo/units.h"

/* A function with code, or an inlined call. It belongs to the outline of its unit. */
struct scope {
    Dwarf_Die die;
    GArray *inlined; /* struct scope_span; null until scope_inlined_at is called */
    /* regions.c keeps its results here. */
    const struct source_function *function;
    const struct source_position *call;
};

struct scope_span {
    struct span span;
    struct scope *scope;
};

void outline_destroy(struct outline *outline);

/* Of struct scope_span: the unit's out-of-line functions. */
GArray *unit_function_spans(struct binary *binary, struct unit *unit);
/* The call that is inlined directly into `scope` and holds the address, or null. */
struct scope *scope_inlined_at(struct binary *binary, struct unit *unit, struct scope *scope,
                               uint64_t address);

/* The DIE that first declares what this one is an instance or a definition of. */
Dwarf_Die die_declaration(Dwarf_Die *die);
/* The namespace, type, module or function around a DIE. False at the top of its unit. */
bool die_container(struct binary *binary, Dwarf_Die *die, Dwarf_Die *container_ret);
/* Where an out-of-line copy of the DIE's function in the same unit is entered, or 0. */
uint64_t die_function_entry(struct binary *binary, Dwarf_Die *die);
