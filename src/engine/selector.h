/* Selective profiling: decides when counting is on, and when parts are zeroed and dumped. As in
 * Callgrind, each thread is toggled by itself, and only a function's outermost call acts. */
#pragma once

#include "engine/parts.h"
#include "engine/thread.h"

struct selector {
    struct parts *parts;
    bool is_instrumenting;
    bool is_toggled;      /* in all threads, from outside */
    struct tally actions; /* by function; see selector.c */
};

void selector_init(struct selector *selector, struct parts *parts);
void selector_deinit(struct selector *selector);

/* Whether any option names functions. */
bool triggers_need_calls(const struct triggers *triggers);

bool selector_watches(struct selector *selector, uint32_t function);
/* For watched functions: before the call's mark, and after its end's. */
void selector_enter(struct selector *selector, struct thread *thread, uint32_t function);
void selector_leave(struct selector *selector, struct thread *thread, uint32_t function);

/* To be called when another thread runs, or a flag here or in the thread has changed. */
void selector_follow(const struct selector *selector, const struct thread *thread);
