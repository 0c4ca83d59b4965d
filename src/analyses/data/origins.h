/* Where an allocation comes from: its site, which is the innermost own line outside the allocator's
 * wrappers, and a few of the site's callers. Blocks that agree in all that are one object. */
#pragma once

#include "analyses/data/clues.h"

/* One function that is at work, inlined or not. */
struct level {
    uint32_t place;
    uint32_t exit;        /* by which its frame calls the level before; 0 at a client request */
    uint32_t inlinings;   /* how many levels of the same frame come before it */
    uint32_t frames_read; /* to get this far */
    struct code_point point;
    bool is_own;
};

struct origin_search {
    struct clues *clues;
    const GPtrArray *wrappers; /* the user's glob patterns, or null */
    const struct frame_stack *stack;
    uint32_t actor;
    uint32_t request_site; /* the last one before a client request; else 0 */
};

struct block_origin {
    uint32_t site;
    GArray *levels;     /* innermost first */
    guint first_caller; /* the index of the level after the site's */
    GBytes *identity;
    uint32_t frames_read; /* no frame beyond these mattered; frames[0] counts */
};

struct block_origin origin_find(const struct origin_search *search);
void origin_deinit(struct block_origin *origin);

/* The callers as "function file:line", one a line; interned, or null if there are none. */
const char *origin_describe_callers(const struct block_origin *origin, struct places *places);
/* "file.c:12", or the function where there is no line. A new string. */
char *origin_describe_site(const struct block_origin *origin, struct places *places);

/* Passes on what the allocating code says about the type of the object. */
void origin_find_clues(const struct origin_search *search, const struct block_origin *origin,
                       struct object *object);
