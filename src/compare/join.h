/* Joins the tables that one view yields for two profiles.
 *
 * The joint table has the keys and details that both have, in terms of the new profile. Each place
 * gains old_line, each row a status, and each amount X becomes old_X, new_X and delta_X. Addresses
 * are left out, as they mean nothing in another run. The table borrows from the matcher. */
#pragma once

#include "compare/matcher.h"
#include "views/query.h"
#include "views/table.h"

/* An amount's columns, from its first. */
enum amount_column {
    AMOUNT_OLD = SIDE_OLD,
    AMOUNT_NEW = SIDE_NEW,
    AMOUNT_DELTA,
    AMOUNT_COLUMNS
};

struct amount {
    struct column source; /* as the view declared it */
    size_t first;         /* in the joint table */
    size_t sources[SIDES];
};

typedef struct join {
    struct table *table;
    size_t status; /* the column of that name. Those before it describe the row, and each place is
                      followed by its old line. */
    GArray *amounts;
    const struct amount *rank;     /* what the view ranks by, or what --sort names */
    const struct amount *ordering; /* whose change orders the rows: the rank, or its shown part */
} Join;

/* The selection's sort may be an amount's key, for the size of its change, or a key of the joint
 * table. Where a view has a hidden amount shown_X, which leaves out local bytes, text uses that for
 * X. */
struct join *join_create(struct matcher *matcher, const struct table *old_table,
                         const struct table *new_table, const struct selection *selection,
                         GError **error);
void join_destroy(struct join *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Join, join_destroy)

/* "old_bytes" for AMOUNT_OLD and "bytes". Interned. */
const char *amount_key(enum amount_column column, const char *key);
