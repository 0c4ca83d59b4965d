/* Decides the type of a heap object from clues: the types of the pointers that received its blocks
 * or were used to reach them, and the blocks' sizes. Where clues disagree there is no type. */
#pragma once

#include "analyses/data/objects.h"

enum clue_kind {
    CLUE_RESULT,  /* the allocator's result went into a pointer to the type; there is no offset */
    CLUE_POINTER, /* a pointer to the type pointed at the offset */
    CLUE_INDEXED, /* it probably did: an unknown index was added to it */
};

struct clue {
    enum clue_kind kind;
    const struct type *type;
    uint64_t offset;
    const char *holder; /* of a result: the pointer's name, or null */
};

#define MOST_STRIDES 4

struct inquiry {
    GArray *clues;
    /* Of the blocks that are not empty. Any two sizes differ by a multiple of `size_step`. */
    uint64_t least_size, greatest_size, size_step;
    uint64_t strides[MOST_STRIDES]; /* by which instructions have walked through a block */
    bool may_have_count;            /* before the array, as from operator new[] */
    bool has_news;                  /* since the last conclusion */
};

struct inquiry *inquiry_create(void);
void inquiry_destroy(struct inquiry *inquiry);

void inquiry_add_size(struct inquiry *inquiry, uint64_t size);
void inquiry_add_stride(struct inquiry *inquiry, uint64_t stride);
void inquiry_add_clue(struct inquiry *inquiry, struct clue clue);

/* The type is null if there is none beyond doubt. */
struct typing inquiry_conclude(struct inquiry *inquiry);

/* The name of the first pointer that received the blocks and suits their type, or null. */
const char *inquiry_name(const struct inquiry *inquiry, const struct type *type);

/* For a type that is given: an array if the blocks have room for two. */
struct typing inquiry_apply(const struct inquiry *inquiry, const struct type *type);
