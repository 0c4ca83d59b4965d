/* Names each byte of each object by a 32-bit *location*, so that the loop over accesses needs to
 * know nothing of objects.
 *
 * A *cell* stands for eight bytes of an object, and a location is a cell's id and a byte within it.
 * Elements of long arrays share cells, and so do all blocks of a heap object. Memory is described
 * by one *entry* for each aligned *granule* of eight bytes: a cell's id, and in the low three bits
 * either ones, or zeros if the byte makes no difference. Cells never change or go away. */
#pragma once

#include "analyses/data/objects.h"

#define GRANULE 8
/* With this bit, an entry or location is no cell but a thread's number: the bytes are in its stack,
 * and their meaning changes with every call. */
#define ON_STACK (UINT32_C(1) << 31)

enum cell_kind {
    CELL_EXACT,  /* has the true offset */
    CELL_FOLDED, /* has an offset with the same members, if `typing` is right */
    CELL_BLANK,  /* has no offset */
    CELL_SPLIT,  /* is shared by objects; `offset` is an index into `splits` */
};

struct cell {
    uint32_t object;
    enum cell_kind kind;
    uint64_t offset;
    struct typing typing; /* the object's when the cell was made; unset in an exact cell */
};

struct cells {
    struct objects *objects;
    GArray *all;
    GArray *splits;        /* GRANULE locations for each split cell */
    GHashTable *runs;      /* a stretch of some object to its first cell */
    GHashTable *split_ids; /* the locations of a split cell to its id */
    GArray *blanks;        /* uint32_t by object: its blank entry, or 0 */
};

void cells_init(struct cells *cells, struct objects *objects);
void cells_deinit(struct cells *cells);

HOT_INLINE uint32_t entry_location(uint32_t entry, uint64_t address)
{
    return entry & ((uint32_t)address | -GRANULE);
}

/* The cell of an entry or location. Valid until a cell is added. */
HOT_INLINE const struct cell *cells_get(const struct cells *cells, uint32_t entry)
{
    return &g_array_index(cells->all, struct cell, entry / GRANULE);
}

/* The same byte by a location that is not in a split cell. */
static inline uint32_t cells_unsplit(const struct cells *cells, uint32_t location)
{
    const struct cell *cell = cells_get(cells, location);
    return cell->kind == CELL_SPLIT
               ? g_array_index(cells->splits, uint32_t, cell->offset + location % GRANULE)
               : location;
}

/* Writes the entries of `count` granules, of which the first begins at the spot. Those of a heap
 * object's first RAW_BYTES rise by GRANULE from each to the next. */
void cells_paint(struct cells *cells, struct spot spot, uint32_t *entries, size_t count);
uint32_t cells_location(struct cells *cells, struct spot spot);
/* What a location stands for under its object's present type. */
struct spot cells_spot(const struct cells *cells, uint32_t location);

typedef struct extent extent_finder(void *context, uint64_t address);

/* `entries` describes `count` granules from the address `base` on. Sets the one for `address`,
 * and those of its neighbours that are 0 and wholly in the same object. */
void cells_fill(struct cells *cells, uint32_t *entries, size_t count, uint64_t base,
                uint64_t address, extent_finder *find, void *context);
