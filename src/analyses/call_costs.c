#include "analyses/call_costs.h"

#include "base/arrays.h"

#include <string.h>

#define FIRST_FRAMES 32

static struct cost_stack *stored_stack(const struct call_costs *costs, uint32_t number)
{
    return &g_array_index(costs->stacks, struct cost_stack, number);
}

void call_costs_init(struct call_costs *costs, unsigned width)
{
    g_assert(width <= CALL_COSTS_MAX_WIDTH);
    *costs = (struct call_costs){
        .width = width,
        .stacks = g_array_new(false, true, sizeof(struct cost_stack)),
        .arcs = g_array_new(false, true, call_arc_size(width)),
        .latest_arcs = g_array_new(false, true, sizeof(uint32_t)),
        .activities = g_array_new(false, true, sizeof(struct call_activity)),
    };
    array_reach(costs->stacks, 0);
    array_reach(costs->arcs, 0);
    /* Exits with no arc yet lead to arc 0, which must match no callee. */
    call_costs_arc(costs, width, 0)->callee = UINT32_MAX;
    tally_init(&costs->arc_ids);
    tally_init(&costs->also_active);
}

void call_costs_deinit(struct call_costs *costs)
{
    *stored_stack(costs, costs->stack_number) = costs->stack;
    for (uint32_t number = 0; number < costs->stacks->len; number++)
        g_free(stored_stack(costs, number)->frames);
    g_array_unref(costs->stacks);
    g_array_unref(costs->arcs);
    g_array_unref(costs->latest_arcs);
    g_array_unref(costs->activities);
    tally_deinit(&costs->arc_ids);
    tally_deinit(&costs->also_active);
}

uint32_t call_costs_find_arc(struct call_costs *costs, uint32_t exit, uint32_t callee)
{
    uint64_t *id = tally_at(&costs->arc_ids, tally_pair(exit + 1, callee));
    if (G_UNLIKELY(!*id)) {
        *id = costs->arcs->len;
        array_reach(costs->arcs, *id);
        array_reach(costs->latest_arcs, exit);
        array_reach(costs->activities, callee);
        *call_costs_arc(costs, costs->width, *id) =
            (struct call_arc){.exit = exit, .callee = callee};
    }
    return g_array_index(costs->latest_arcs, uint32_t, exit) = *id;
}

void call_costs_grow_stack(struct call_costs *costs)
{
    struct cost_stack *stack = &costs->stack;
    size_t used = stack->top - stack->frames;
    size_t size = MAX(2 * used, FIRST_FRAMES * cost_frame_size(costs->width));
    stack->frames = g_realloc(stack->frames, size);
    stack->top = stack->frames + used;
    stack->end = stack->frames + size;
}

/* Returns whether the current stack already had an activation. */
bool call_costs_enter_shared(struct call_costs *costs, uint32_t function)
{
    struct call_activity *activity =
        &g_array_index(costs->activities, struct call_activity, function);
    uint32_t self = costs->stack_number + 1;
    if (activity->holder == self)
        return true;
    /* The stack that runs is the one that will ask again, so it takes over the quick slot. */
    bool is_nested = tally_take(&costs->also_active, tally_pair(self, function));
    activity->others -= is_nested;
    if (activity->holder) {
        *tally_at(&costs->also_active, tally_pair(activity->holder, function)) = true;
        activity->others++;
    }
    activity->holder = self;
    return is_nested;
}

void call_costs_leave_shared(struct call_costs *costs, uint32_t function)
{
    tally_take(&costs->also_active, tally_pair(costs->stack_number + 1, function));
    g_array_index(costs->activities, struct call_activity, function).others--;
}

void call_costs_switch(struct call_costs *costs, uint32_t number, const uint64_t *now)
{
    memcpy(costs->stack.left_at, now, costs->width * sizeof *now);
    *stored_stack(costs, costs->stack_number) = costs->stack;
    array_reach(costs->stacks, number);
    costs->stack_number = number;
    costs->stack = *stored_stack(costs, number);
    for (unsigned i = 0; i < costs->width; i++)
        costs->stack.away[i] += now[i] - costs->stack.left_at[i];
}

/* Moves what open calls have gathered so far to their arcs. */
static void settle(struct call_costs *costs, const uint64_t *now)
{
    unsigned width = costs->width;
    call_costs_switch(costs, costs->stack_number, now);
    for (uint32_t number = 0; number < costs->stacks->len; number++) {
        const struct cost_stack *stack = stored_stack(costs, number);
        for (char *next = stack->frames; next != stack->top; next += cost_frame_size(width)) {
            struct cost_frame *frame = (struct cost_frame *)next;
            struct call_arc *arc = call_costs_arc(costs, width, frame->arc);
            for (unsigned i = 0; i < width; i++) {
                uint64_t clock = stack->left_at[i] - stack->away[i];
                arc->costs[frame->is_nested * width + i] += clock - frame->start[i];
                frame->start[i] = clock;
            }
        }
    }
}

void call_costs_visit(struct call_costs *costs, const uint64_t *now, call_visitor *visit,
                      void *context)
{
    settle(costs, now);
    for (uint32_t id = 1; id < costs->arcs->len; id++) {
        const struct call_arc *arc = call_costs_arc(costs, costs->width, id);
        uint64_t any = arc->calls;
        for (unsigned i = 0; i < 2 * costs->width; i++)
            any |= arc->costs[i];
        if (any)
            visit(arc, context);
    }
}

void call_costs_zero(struct call_costs *costs, const uint64_t *now)
{
    settle(costs, now);
    for (uint32_t id = 1; id < costs->arcs->len; id++) {
        struct call_arc *arc = call_costs_arc(costs, costs->width, id);
        arc->calls = 0;
        memset(arc->costs, 0, 2 * costs->width * sizeof *arc->costs);
    }
}
