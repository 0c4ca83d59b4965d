/* What one walk over all of a binary's DIEs finds: its static variables and its named types. */
#pragma once

#include "debuginfo/locations.h"

struct static_variable {
    Dwarf_Die die;
    struct storage storage; /* STORAGE_STATIC or STORAGE_THREAD */
};

struct catalogue {
    GArray *variables; /* struct static_variable */
    /* Symbol to Dwarf_Die, for variables without a location: AArch64's thread-local ones, and those
     * of libraries that the linker copies into a program. */
    GHashTable *unlocated;
    GHashTable *types; /* unqualified name to a GArray of the Dwarf_Die that define it */
};

struct catalogue *catalogue_create(struct binary *binary);
void catalogue_destroy(struct catalogue *catalogue);

/* Finds a type by its qualified name, which must be interned and end in `last_name`. */
bool catalogue_find_type(const struct catalogue *catalogue, struct binary *binary, const char *name,
                         const char *last_name, Dwarf_Die *die_ret);
