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

/* After a run that has a departure, and before a run if one may be pending. */
void calls_depart(struct calls *calls, const struct plan *plan, const uint64_t *run);
void calls_arrive(struct calls *calls, const struct plan *plan, const uint64_t *run);

HOT_INLINE uint64_t plan_stack_pointer(const struct plan *plan, const uint64_t *run)
{
    return (run[plan->stack_word] + plan->stack_offset) % ADDRESS_LIMIT;
}

/* The frame of a call that the plan makes from `top`, before its function is known. */
HOT_INLINE struct frame frame_of_call(const struct frame *top, const struct plan *plan,
                                      uint64_t address)
{
    return (struct frame){
        .address = address,
        .exit = plan->exit,
        .context = plan->charged ? plan->charged : top->context,
        .flags = FRAME_WAITING,
        .needs_via = plan->flags & PLAN_OWN_CALL,
    };
}

/* The first code of the runtime that an own line reaches gives the context its via. */
HOT_INLINE bool frame_gets_via(const struct frame *frame, const struct plan *callee)
{
    return callee->flags & PLAN_RUNTIME && frame->needs_via;
}

/* Stores at `top` what a waiting frame becomes at its function, or at a stub on the way. */
HOT_INLINE bool calls_reach_quickly(const struct calls *calls, struct position *position,
                                    struct frame *top, struct frame frame,
                                    const struct plan *callee, bool makes_marks)
{
    if (G_UNLIKELY(callee->flags & (PLAN_WATCHED | PLAN_HOOK)))
        return false;
    if (frame_gets_via(&frame, callee)) {
        uint64_t key = tally_pair(frame.exit, callee->function);
        const struct tally_entry *known = tally_home(&calls->contexts, key);
        if (G_UNLIKELY(known->key != key))
            return false;
        frame.context = known->value;
        frame.needs_via = false;
    }
    if (!(callee->flags & PLAN_STUB)) {
        frame.function = callee->function;
        frame.flags &= ~FRAME_WAITING;
        if (makes_marks)
            position_mark(position, MARK_ENTER, frame.exit, frame.function, frame.address);
    }
    top->address = frame.address;
    top->function = frame.function;
    top->exit = frame.exit;
    top->context = frame.context;
    top->flags = frame.flags;
    top->tails = frame.tails;
    top->needs_via = frame.needs_via;
    return true;
}

HOT_INLINE bool calls_enter_quickly(const struct calls *calls, struct position *position,
                                    struct frame frame, const struct plan *callee, bool makes_marks)
{
    struct stack *stack = calls->stack;
    struct frame *top = stack->top;
    if (G_UNLIKELY(top == stack->last) ||
        !calls_reach_quickly(calls, position, top + 1, frame, callee, makes_marks))
        return false;
    stack->top = top + 1;
    return true;
}

HOT_INLINE bool calls_return_quickly(const struct calls *calls, struct position *position,
                                     const struct plan *plan, const uint64_t *run, bool makes_marks)
{
    struct stack *stack = calls->stack;
    struct frame *top = stack->top, *caller = top;
    if (G_UNLIKELY(top->address != plan_stack_pointer(plan, run) || !plan->target_word))
        return false;
    for (; G_UNLIKELY(caller->flags); caller--)
        if (caller->flags != FRAME_TAIL)
            return false;
    stack->top = caller - 1;
    for (; makes_marks && G_UNLIKELY(top != caller); top--)
        position_mark(position, MARK_LEAVE, top->exit, top->function, 0);
    if (makes_marks)
        position_mark(position, MARK_LEAVE, top->exit, top->function, run[plan->target_word]);
    return true;
}

/* Does the same as calls_depart() and calls_arrive() for a plain call, tail call, return or switch,
 * and otherwise nothing. There must be room for the marks. */
HOT_INLINE bool calls_pass_quickly(const struct calls *calls, struct position *position,
                                   const struct plan *plan, const uint64_t *run,
                                   const struct plan *next, bool makes_marks)
{
    if (plan->departure == DEPART_RETURN)
        return calls_return_quickly(calls, position, plan, run, makes_marks);
    struct frame *top = calls->stack->top;
    uint64_t level = plan_stack_pointer(plan, run) + calls->return_address_size;
    if (plan->departure == DEPART_CALL)
        return G_LIKELY(level + calls->return_address_size <= top->address) &&
               calls_enter_quickly(calls, position, frame_of_call(top, plan, level), next,
                                   makes_marks);

    bool is_indirect = plan->departure == DEPART_INDIRECT;
    bool is_level = is_indirect ? level == top->address : plan->departure == DEPART_JUMP;
    if (top->flags & FRAME_WAITING)
        return is_level && calls_reach_quickly(calls, position, top, *top, next, makes_marks);
    if (next->flags & (PLAN_ENTRY | PLAN_STUB)) {
        if (!is_level || next->function == plan->function || top->tails == MAX_TAILS ||
            stack_is_empty(calls->stack))
            return false;
        struct frame frame = frame_of_call(top, plan, top->address);
        frame.flags |= FRAME_TAIL;
        frame.tails = top->tails + 1;
        return calls_enter_quickly(calls, position, frame, next, makes_marks);
    }
    if (!is_indirect || level > top->address || !plan->target_word ||
        next->function != plan->function)
        return false;
    if (makes_marks)
        position_mark(position, MARK_JUMP, plan->exit, 0, run[plan->target_word]);
    return true;
}
