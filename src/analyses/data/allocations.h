/* Turns the marks of heap blocks into objects: finds each block's origin, enters the block in the
 * map, keeps the totals, and keeps the object's type up to date with the clues. */
#pragma once

#include "analyses/data/origins.h"

#define WRAPPER_OPTION "alloc-fn"

struct allocations {
    struct clues *clues;
    struct memory *memory;
    const GPtrArray *wrappers;
    GArray *overrides;
    GPtrArray *heaps;    /* by object id; null for other objects */
    GHashTable *origins; /* an origin's identity to its heap */
    GHashTable *sites;   /* a source line to its totals */
    struct tally paths;  /* a tree of the frames that lead to each heap */
    GPtrArray *retyped;  /* objects whose folded cells are out of date; the user empties it */
    /* What the last marks said about the next. */
    bool is_declared, is_resizing;
    uint32_t resized_object;
};

void allocations_init(struct allocations *allocations, struct clues *clues,
                      const struct analysis_settings *settings);
void allocations_deinit(struct allocations *allocations);

/* For a mark of a heap block. `last_site` made the access before it. */
void allocations_follow(struct allocations *allocations, const struct mark *mark,
                        uint32_t last_site, bool counting);

/* An instruction of own code has skipped so many bytes within a block of the object. */
void allocations_note_stride(struct allocations *allocations, struct object *object,
                             uint64_t stride);

/* Brings the object's type up to date, whatever its kind. */
void allocations_settle(struct allocations *allocations, struct object *object);

/* Does so for all objects. */
void allocations_settle_all(struct allocations *allocations);

void allocations_save(const struct allocations *allocations, struct profile_writer *writer,
                      int64_t part);
void allocations_zero(struct allocations *allocations);
