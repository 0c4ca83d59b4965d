/* GArrays that are indexed by dense ids. Their new entries are zeros. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For ids from 1: the array starts with an unused entry. */
static inline GArray *array_new_from_one(size_t entry_size)
{
    return g_array_set_size(g_array_new(false, true, entry_size), 1);
}

/* Grows an array that clears its entries until it has one at `index`. Its entries may move. */
static inline GArray *array_reach(GArray *array, guint index)
{
    return index < array->len ? array : g_array_set_size(array, index + 1);
}
