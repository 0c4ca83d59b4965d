/* Makes equal structs equal pointers. */
#pragma once

#include <glib.h>

/* The set's member that equals `value`; a copy of it, if there was none. The set must free its
 * members with g_free. */
static inline void *intern_copy(GHashTable *set, const void *value, size_t size)
{
    void *member = g_hash_table_lookup(set, value);
    if (!member) {
        member = g_memdup2(value, size);
        g_hash_table_add(set, member);
    }
    return member;
}
