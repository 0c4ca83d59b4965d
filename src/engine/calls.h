/* Follows the calls in progress by the stack pointer, so that tail calls, longjmp, exceptions,
 * signals and coroutines all leave them right. They tell which line of own code the runtime is
 * working for, and they make the marks that analyses see.
 *
 * A run's end is a departure and the next run's start an arrival. The callee is whatever the
 * arrival shows it to be, so no address is ever looked up. */
#pragma once

#include "engine/heap.h"
#include "engine/selector.h"
#include "engine/stacks.h"

struct calls {
    struct stack *stack; /* the running thread's */
    struct thread *thread;
    struct dispatch *dispatch;
    bool makes_marks;
    uint8_t return_address_size;
    struct tally contexts; /* by exit and callee */
    struct process *process;
    const struct plans *plans;
    struct selector *selector;
    struct heap *heap; /* or null */
    struct stacks stacks;
};

void calls_init(struct calls *calls, struct selector *selector, struct heap *heap);
void calls_deinit(struct calls *calls);

static inline bool calls_are_followed(const struct calls *calls)
{
    return calls->plans->with_calls && calls->selector->is_instrumenting;
}

/* A thread that has no stack gets an empty one. */
void calls_switch_thread(struct calls *calls, struct thread *thread);
/* The next run is the first of the running thread. */
void calls_begin_thread(struct calls *calls, uint64_t stack_pointer);
/* Ends all calls of the running thread; with calls_end_thread, it also loses its stack. */
void calls_unwind_thread(struct calls *calls);
void calls_end_thread(struct calls *calls);
/* Ends the calls of every coroutine that is not running. */
void calls_drop_suspended(struct calls *calls);

void calls_enter_handler(struct calls *calls, uint64_t stack_pointer);
void calls_leave_handler(struct calls *calls);

/* The actor for the runtime's work at the running thread's system call or client request. */
uint32_t calls_system_actor(struct calls *calls, const char *via);

/* The rare cases of the functions below. */
void calls_jump(struct calls *calls, enum departure_kind kind, const struct plan *to);
void calls_reach_hook(struct calls *calls, const struct plan *plan, const uint64_t *run);
void calls_depart_slowly(struct calls *calls, const struct plan *plan, const uint64_t *run);
void calls_make_room(struct calls *calls, uint64_t address);
uint32_t calls_find_context(struct calls *calls, const struct plan *callee);

HOT_INLINE void calls_mark(struct calls *calls, enum mark_kind kind, uint32_t exit,
                           uint32_t function, uint64_t address)
{
    if (calls->makes_marks)
        dispatch_mark(calls->dispatch, kind, exit, function, address);
}

HOT_INLINE void calls_push(struct calls *calls, uint64_t address, uint32_t exit, uint32_t charged,
                           bool needs_via)
{
    struct stack *stack = calls->stack;
    if (G_UNLIKELY(stack->top == stack->last))
        stack_grow(stack);
    uint32_t context = charged ? charged : stack->top->context;
    *++stack->top = (struct frame){
        .address = address,
        .exit = exit,
        .context = context,
        .flags = FRAME_WAITING,
        .needs_via = needs_via,
    };
}

/* The first code of the runtime that an own line reaches gives the context its via. */
HOT_INLINE void calls_name_via(struct calls *calls, struct frame *frame, const struct plan *callee)
{
    if (!(frame->needs_via & ((callee->flags & PLAN_RUNTIME) != 0)))
        return;
    uint32_t context = *tally_at(&calls->contexts, tally_pair(frame->exit, callee->function));
    frame->context = G_LIKELY(context) ? context : calls_find_context(calls, callee);
    frame->needs_via = false;
}

/* The top frame is waiting, and this is either its function or a stub on the way. */
HOT_INLINE void calls_reach(struct calls *calls, const struct plan *callee)
{
    struct frame *frame = calls->stack->top;
    calls_name_via(calls, frame, callee);
    if (callee->flags & PLAN_STUB)
        return;
    frame->function = callee->function;
    frame->flags &= ~FRAME_WAITING;
    if (G_UNLIKELY(callee->flags & PLAN_WATCHED)) {
        frame->flags |= FRAME_WATCHED;
        selector_enter(calls->selector, calls->thread, callee->function);
    }
    calls_mark(calls, MARK_ENTER, frame->exit, callee->function, frame->address);
}

/* Before a run, if a departure may be pending. */
HOT_INLINE void calls_arrive(struct calls *calls, const struct plan *plan, const uint64_t *run)
{
    struct stack *stack = calls->stack;
    enum departure_kind kind = stack->departure.kind;
    stack->departure.kind = DEPART_NOWHERE;
    if (G_LIKELY(kind == DEPART_CALL))
        calls_reach(calls, plan);
    else if (kind != DEPART_NOWHERE)
        calls_jump(calls, kind, plan);
    if (G_UNLIKELY(plan->flags & PLAN_HOOK) && kind != DEPART_NOWHERE)
        calls_reach_hook(calls, plan, run);
}

HOT_INLINE uint64_t plan_stack_pointer(const struct plan *plan, const uint64_t *run)
{
    return (run[plan->stack_word] + plan->stack_offset) % ADDRESS_LIMIT;
}

/* After a run that has a departure. `next` is the plan of the next run, if that is known. Returns
 * true if a departure may be pending. */
HOT_INLINE bool calls_depart(struct calls *calls, const struct plan *plan, const uint64_t *run,
                             const struct plan *next)
{
    struct stack *stack = calls->stack;
    struct frame *top = stack->top;
    uint64_t stack_pointer = plan_stack_pointer(plan, run);
    uint64_t level = stack_pointer + calls->return_address_size;
    if (plan->departure == DEPART_CALL) {
        if (G_UNLIKELY(level + calls->return_address_size > top->address))
            calls_make_room(calls, level);
        calls_push(calls, level, plan->exit, plan->charged, plan->flags & PLAN_OWN_CALL);
        stack->departure.kind = DEPART_CALL;
        return true;
    }
    if (plan->departure == DEPART_RETURN && top->address == stack_pointer && !top->flags &&
        plan->target_word) {
        stack->top--;
        calls_mark(calls, MARK_LEAVE, top->exit, top->function, run[plan->target_word]);
        return false;
    }
    if (plan->departure == DEPART_INDIRECT && top->flags & FRAME_WAITING && level == top->address) {
        stack->departure.kind = DEPART_CALL; /* from a stub or the lazy resolver */
        return true;
    }
    if (plan->departure == DEPART_INDIRECT && next && level <= top->address && plan->target_word &&
        next->function == plan->function && !(next->flags & (PLAN_ENTRY | PLAN_STUB))) {
        calls_mark(calls, MARK_JUMP, plan->exit, 0, run[plan->target_word]);
        return false;
    }
    calls_depart_slowly(calls, plan, run);
    return true;
}
