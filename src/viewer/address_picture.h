/* Addresses against time, binned for drawing at a few resolutions.
 *
 * Level 0 is the coarsest, and each further level has about twice the rows and columns. Addresses
 * that nothing touched have no range, which collapses the gaps. Processes have address spaces of
 * their own, so the picture is of the busiest selected one. */
#pragma once

#include "views/query.h"
#include "views/table.h"

/* The keys of the tables are those of AddressRange and TimeCell in viewer/src/model.ts. */
typedef struct address_picture {
    struct table *ranges; /* by level, then by address */
    struct table *cells;
    int64_t pid;
    int64_t start, end; /* in instructions */
} AddressPicture;

/* Has only the levels that fit in `most_cells`, and coarsens level 0 until it does. */
struct address_picture address_picture_create(struct query *query, size_t most_cells);
void address_picture_deinit(struct address_picture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AddressPicture, address_picture_deinit)
