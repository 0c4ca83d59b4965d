/* The choices of process and part that the page offers. Each choice is a slice of the profile, for
 * which every table is computed again, so a large profile gets few of them. */
#pragma once

#include "views/query.h"

/* An entry of a menu. Its value is what --process or --part would take; "" is the default. */
struct choice {
    char *value;
    char *label;
};

struct slice {
    const char *process, *part; /* the values of two choices */
    bool *parts;                /* as in a query */
};

typedef struct slices {
    GArray *processes, *parts; /* of struct choice; the default comes first */
    GArray *all;               /* of struct slice; the first is the query's own selection */
    char *note;                /* says what was left out, or null */
} Slices;

/* Offers the choices that lie within the query's selection. */
struct slices *slices_create(const struct query *query);
void slices_destroy(struct slices *slices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slices, slices_destroy)
