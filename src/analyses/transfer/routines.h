/* Tells, from calls and returns, when the program is inside an allocator, a copy or a fill. */
#pragma once

#include "base/tally.h"
#include "engine/analysis.h"

enum routine_kind {
    ROUTINE_NONE,
    ROUTINE_ALLOCATOR,
    ROUTINE_FILL, /* the memset family */
    ROUTINE_COPY, /* the memcpy and strcpy families */
};

/* Optimised copies write from both ends, and from up to four pages at once. */
#define CALL_STRETCHES 8

struct written_stretch {
    uint64_t start, end;
};

/* What one call stack is inside. */
struct routine_stack {
    uint32_t allocator_depth, bulk_depth; /* frames from the routine's own inwards */
    enum routine_kind bulk;
    uint32_t stretch_count;
    struct written_stretch
        stretches[CALL_STRETCHES]; /* disjoint; what the copy or fill has written */
};

struct routines {
    struct process *process;
    GArray *by_function;  /* a byte each: enum routine_kind plus 1, or 0 if not yet known */
    struct tally by_exit; /* the same, for calls to functions without names */
    GArray *by_site;      /* a byte each: whether it is an operand of a `rep movs` */
    GArray *stacks;
    struct routine_stack *current;
};

void routines_init(struct routines *routines, struct process *process);
void routines_deinit(struct routines *routines);

/* Adds `flag` to the agent of each access that a `rep movs` made. */
void routines_mark_moves(struct routines *routines, const struct batch *batch, uint32_t *agents,
                         uint32_t flag);

/* The first of the marks up to `end` that is a release, or that routines_follow() must see before
 * the accesses after it. Follows those before it. */
const struct mark *routines_skip(struct routines *routines, const struct mark *mark,
                                 const struct mark *end);
void routines_follow(struct routines *routines, const struct mark *mark);

static inline enum routine_kind routines_current(const struct routines *routines)
{
    const struct routine_stack *stack = routines->current;
    return stack->bulk_depth        ? stack->bulk
           : stack->allocator_depth ? ROUTINE_ALLOCATOR
                                    : ROUTINE_NONE;
}

/* Notes a write by the current copy or fill, up to the first byte that differs from the one at
 * `address` in whether that call has written it before. Returns how many bytes that is. */
uint32_t routines_write(struct routines *routines, uint64_t address, uint32_t size,
                        bool *is_again_ret);
