/* The live threads of a process, and which of them runs. */
#pragma once

#include "engine/calls.h"

struct threads {
    struct calls *calls;
    GHashTable *live; /* by number */
    uint32_t count;   /* of all that there have been */
};

void threads_init(struct threads *threads, struct calls *calls);
void threads_deinit(struct threads *threads);

/* False if the thread's number cannot be right. */
bool threads_run(struct threads *threads, const struct thread_event *event);
void threads_end(struct threads *threads, uint64_t number);

/* For a forked child, in this order: the running thread is the only one, and becomes number 1. */
void threads_end_others(struct threads *threads);
void threads_renumber(struct threads *threads);

/* Ends all calls in progress, in every thread and coroutine. */
void threads_unwind(struct threads *threads);
