/* Finds clues to the types of heap objects in the code that allocates and uses them.
 *
 * The collector says where each address came from within its block: a register, or an earlier load.
 * DWARF says which variables are in those registers and stack slots, and what they point to. */
#pragma once

#include "analyses/data/frames.h"
#include "analyses/data/inference.h"

struct clues {
    struct frames *frames;
    struct loadings *loadings;
    GHashTable *leads;     /* by site */
    GHashTable *receivers; /* by the address that a call returns to */
    /* Hears of each clue. */
    void (*found)(void *context, struct object *object, struct clue clue);
    void *context;
};

void clues_init(struct clues *clues, struct frames *frames);
void clues_deinit(struct clues *clues);

/* Whether there is debug information for the site's code. */
bool clues_can_read(struct clues *clues, uint32_t site);

/* The site whose load gave this one its pointer, or 0. */
uint32_t clues_pointer_site(const struct clues *clues, uint32_t site);

/* A site accessed a heap block at its true offset. `source` is where its pointer was loaded from;
 * the object of that is null if it is not known. */
void clues_from_access(struct clues *clues, uint32_t site, struct spot spot, struct spot source);

/* A site wrote to a spot: perhaps the result of an allocator. */
void clues_from_store(struct clues *clues, uint32_t site, struct spot spot);

/* The call at an exit returns blocks of the object. */
void clues_from_call(struct clues *clues, uint32_t exit, struct object *object);
