/* Turns the engine's marks into the calls and the inclusive cost of each arc: a pair of calling
 * exit and callee. A cost is a vector of `width` numbers, such as instructions or kinds of miss.
 *
 * The user keeps running totals of the cost for the whole process and passes them as `now`. They
 * stand still while counting is off, and never go back, not even at a zero. Cost that arises while
 * one call stack is current is charged to the open calls of that stack alone. Memory grows with the
 * number of arcs and the depth of the stacks, not with the number of calls. */
#pragma once

#include "base/tally.h"
#include "engine/batch.h"

#include <glib.h>

#define CALL_COSTS_MAX_WIDTH 8

struct call_arc {
    uint32_t exit; /* 0 for a thread start or a signal */
    uint32_t callee;
    uint64_t calls; /* that began in this part while counting was on */
    /* `width` numbers for the callee's outermost activations on each stack, then `width` for those
     * inside another activation. Their sum is the arc's inclusive cost. */
    uint64_t costs[];
};

/* The rest of the structs are private; they are here so that call_costs_mark() can be inlined. */

struct cost_frame {
    uint32_t arc;
    uint32_t is_nested;
    uint64_t start[]; /* on its stack's own clock */
};

struct cost_stack {
    char *frames, *top, *end;
    uint64_t away[CALL_COSTS_MAX_WIDTH]; /* `now` minus the stack's own clock */
    uint64_t left_at[CALL_COSTS_MAX_WIDTH];
};

/* Which stacks have an activation of a function. One of them is quick to ask for. */
struct call_activity {
    uint32_t holder; /* a stack's number plus 1, or 0 */
    uint32_t others; /* how many more are in `also_active` */
};

struct call_costs {
    unsigned width;
    uint32_t stack_number;
    struct cost_stack stack; /* the current one; its entry in `stacks` is stale */
    GArray *stacks;
    GArray *arcs;         /* from 1 */
    GArray *latest_arcs;  /* by exit */
    GArray *activities;   /* by function */
    struct tally arc_ids; /* by exit and callee */
    struct tally also_active;
};

void call_costs_init(struct call_costs *costs, unsigned width);
void call_costs_deinit(struct call_costs *costs);

/* Calls `visit` for each arc with calls or cost since the last zero, open calls included. */
typedef void call_visitor(const struct call_arc *arc, void *context);
void call_costs_visit(struct call_costs *costs, const uint64_t *now, call_visitor *visit,
                      void *context);

/* Open calls stay open, and go on to gather cost with no call counted. */
void call_costs_zero(struct call_costs *costs, const uint64_t *now);

/* The rare cases of call_costs_mark(). */
uint32_t call_costs_find_arc(struct call_costs *costs, uint32_t exit, uint32_t callee);
void call_costs_grow_stack(struct call_costs *costs);
bool call_costs_enter_shared(struct call_costs *costs, uint32_t function);
void call_costs_leave_shared(struct call_costs *costs, uint32_t function);
void call_costs_switch(struct call_costs *costs, uint32_t number, const uint64_t *now);

HOT_INLINE size_t cost_frame_size(unsigned width)
{
    return sizeof(struct cost_frame) + width * sizeof(uint64_t);
}

HOT_INLINE size_t call_arc_size(unsigned width)
{
    return sizeof(struct call_arc) + 2 * width * sizeof(uint64_t);
}

HOT_INLINE struct call_arc *call_costs_arc(const struct call_costs *costs, unsigned width,
                                           uint32_t id)
{
    return (struct call_arc *)(costs->arcs->data + id * call_arc_size(width));
}

HOT_INLINE void call_costs_enter(struct call_costs *costs, unsigned width, const struct mark *mark,
                                 bool counting, const uint64_t *now)
{
    uint32_t callee = mark->function;
    uint32_t id = mark->exit < costs->latest_arcs->len
                      ? g_array_index(costs->latest_arcs, uint32_t, mark->exit)
                      : 0;
    if (G_UNLIKELY(call_costs_arc(costs, width, id)->callee != callee))
        id = call_costs_find_arc(costs, mark->exit, callee);
    call_costs_arc(costs, width, id)->calls += counting;

    struct call_activity *activity =
        &g_array_index(costs->activities, struct call_activity, callee);
    uint32_t self = costs->stack_number + 1;
    bool is_nested = activity->holder == self;
    if (G_UNLIKELY(activity->others | (is_nested ? 0 : activity->holder)))
        is_nested = call_costs_enter_shared(costs, callee);
    else
        activity->holder = self;

    if (G_UNLIKELY(costs->stack.top == costs->stack.end))
        call_costs_grow_stack(costs);
    struct cost_frame *frame = (struct cost_frame *)costs->stack.top;
    costs->stack.top += cost_frame_size(width);
    frame->arc = id;
    frame->is_nested = is_nested;
    for (unsigned i = 0; i < width; i++)
        frame->start[i] = now[i] - costs->stack.away[i];
}

HOT_INLINE void call_costs_leave(struct call_costs *costs, unsigned width, const uint64_t *now)
{
    if (G_UNLIKELY(costs->stack.top == costs->stack.frames))
        return;
    costs->stack.top -= cost_frame_size(width);
    const struct cost_frame *frame = (struct cost_frame *)costs->stack.top;
    struct call_arc *arc = call_costs_arc(costs, width, frame->arc);
    for (unsigned i = 0; i < width; i++)
        arc->costs[frame->is_nested * width + i] += now[i] - costs->stack.away[i] - frame->start[i];

    struct call_activity *activity =
        &g_array_index(costs->activities, struct call_activity, arc->callee);
    if (G_LIKELY(activity->holder == costs->stack_number + 1))
        activity->holder &= -frame->is_nested;
    else if (!frame->is_nested)
        call_costs_leave_shared(costs, arc->callee);
}

/* Give it every mark, also while counting is off. `width` repeats that of call_costs_init(), as a
 * constant that the compiler can see. */
HOT_INLINE void call_costs_mark(struct call_costs *costs, unsigned width, const struct mark *mark,
                                bool counting, const uint64_t *now)
{
    if (mark->kind == MARK_ENTER)
        call_costs_enter(costs, width, mark, counting, now);
    else if (mark->kind == MARK_LEAVE)
        call_costs_leave(costs, width, now);
    else if (G_UNLIKELY(mark->kind == MARK_STACK))
        call_costs_switch(costs, (uint32_t)mark->address, now);
}
