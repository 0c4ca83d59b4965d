/* Call stacks. Each thread runs on one; a signal handler or a coroutine gets another. A stack that
 * a thread has left with calls in progress is suspended, and found again by the stack pointer. */
#pragma once

#include "engine/plans.h"

/* A longer chain of tail calls replaces its last frame, so that an endless one takes no memory. */
#define MAX_TAILS 8

enum frame_flag {
    FRAME_TAIL = 1,      /* it shares its address with the frame before, and they end together */
    FRAME_WAITING = 2,   /* for its function, while a stub or the lazy resolver runs */
    FRAME_WATCHED = 4,   /* by selective profiling */
    FRAME_ALLOCATOR = 8, /* the heap waits for its result */
};

struct frame {
    uint64_t address; /* the canonical frame address: the stack pointer before the call */
    uint32_t function;
    uint32_t exit;
    uint32_t context; /* the actor that is charged with the runtime's accesses, or 0 */
    uint8_t flags;
    uint8_t tails;  /* how many tail calls in a row led here */
    bool needs_via; /* the context is a bare line */
};

/* How the last run ended. What that means for the stack depends on where the next one begins. */
struct departure {
    uint32_t kind; /* DEPART_NOWHERE if there is nothing to decide */
    /* These four are its plan's. */
    uint32_t exit;
    uint32_t function;
    uint32_t charged;
    uint32_t flags;
    uint64_t stack_pointer;
    uint64_t result;
};

struct stack {
    struct frame *top; /* frames[0] is no call, and has the highest address */
    struct frame *frames;
    struct frame *last; /* that there is room for */
    struct departure departure;
    uint32_t number;
    bool has_root;             /* nothing on this stack is above its first frame */
    struct stack *interrupted; /* by this one's signal handler, or null */
};

struct stacks {
    GPtrArray *all; /* by number */
    GPtrArray *unused;
    GTree *suspended; /* by the address of the top frame */
};

void stacks_init(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);

/* An empty stack, and its return. */
struct stack *stacks_take(struct stacks *stacks);
void stacks_give_back(struct stacks *stacks, struct stack *stack);

/* No other suspended stack may have the same top address. */
void stacks_suspend(struct stacks *stacks, struct stack *stack);
void stacks_resume(struct stacks *stacks, struct stack *stack);
/* The suspended stack whose top frame is at or nearest below an address, or null. */
struct stack *stacks_suspended_below(const struct stacks *stacks, uint64_t address);

void stack_grow(struct stack *stack);

static inline bool stack_is_empty(const struct stack *stack)
{
    return stack->top == stack->frames;
}
