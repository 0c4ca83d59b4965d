/* Shorthands for reading DIEs. An attribute is the DIE's own unless its function says "inherited",
 * which also looks at the declaration or the abstract instance that the DIE refers to. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* A bound for walks through damaged files, far above what compilers write. */
#define DEEPEST_NESTING 512

/* Sets `child`, a Dwarf_Die *, to each child in turn. */
#define FOR_EACH_CHILD(parent, child)                                                              \
    for (int child_status = dwarf_child(parent, child); child_status == 0;                         \
         child_status = dwarf_siblingof(child, child))

static inline bool die_number(Dwarf_Die *die, unsigned name, uint64_t *number_ret)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number_ret) == 0;
}

/* Null if the DIE has none. */
static inline const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static inline const char *die_inherited_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target_ret)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, name, &attribute), target_ret);
}

static inline bool die_inherited_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target_ret)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target_ret);
}

/* A DW_LANG_ constant: that of the DIE's unit. */
static inline int die_language(Dwarf_Die *die)
{
    Dwarf_Die unit;
    return dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
}
