/* The program's call stacks, and which variable lies at an address in one of their frames.
 *
 * An instruction with a fixed offset from the stack or frame pointer always reaches the same
 * variable. Any other access finds its frame by address, and then its entry in that frame's
 * *layout*: the function's variables that are in scope where the frame has got to. */
#pragma once

#include "analyses/data/memory.h"

struct stack_frame {
    uint64_t cfa;  /* the canonical frame address; its variables lie below */
    uint32_t exit; /* that called it, or 0 */
};

/* frames[0] is no frame, and has the highest possible address. */
struct frame_stack {
    struct stack_frame *frames;
    uint32_t depth, capacity;
    uint32_t last_site; /* before it stopped being current */
};

struct frames {
    struct memory *memory;
    const struct code *code;
    GPtrArray *stacks;
    struct frame_stack *current;
    GPtrArray *by_site, *by_exit; /* their layouts, or null */
    GHashTable *layouts;
    struct tally
        loose_distances;     /* from the CFA to a routine's loose base, by the CFA's low bits */
    struct tally site_roles; /* of the sites in routines with loose slots */
    GPtrArray *homes;        /* by thread: the call stack that it began with, as last found */
};

void frames_init(struct frames *frames, struct memory *memory);
void frames_deinit(struct frames *frames);

void frames_switch(struct frames *frames, uint64_t number, uint32_t last_site);
void frame_stack_grow(struct frame_stack *stack);

/* Follows marks of calls, returns and jumps, which come in no order that a branch could predict. */
HOT_INLINE void frame_stack_follow(struct frame_stack *stack, const struct mark *mark,
                                   const struct mark *end)
{
    while (G_UNLIKELY(stack->depth + (size_t)(end - mark) >= stack->capacity))
        frame_stack_grow(stack);
    struct stack_frame *frames = stack->frames;
    size_t depth = stack->depth;
    for (; mark < end; mark++) {
        frames[depth + 1].cfa = mark->address;
        frames[depth + 1].exit = mark->exit;
        depth += (mark->kind == MARK_ENTER) - ((mark->kind == MARK_LEAVE) & (depth > 0));
    }
    stack->depth = depth;
}

/* Whether a site needs no frames_locate(), since frames_find_local() tells what it accesses. */
bool frames_is_fixed(struct frames *frames, uint32_t site);

/* The location of an address whose entry is `entry`, with ON_STACK, while the innermost frame is at
 * `site`. If that site made the access, it can be 0: frames_find_local() is to be asked after all.
 */
uint32_t frames_locate(struct frames *frames, uint32_t entry, uint32_t site, bool by_site,
                       uint64_t address);

/* What a site with a local actor finds `distance` bytes on from its address. */
struct extent frames_find_local(struct frames *frames, uint32_t site, uint64_t distance);
