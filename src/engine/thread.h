/* A live thread of the program. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct thread {
    uint32_t number;
    struct stack *stack;  /* its calls in progress */
    uint32_t system_exit; /* by which it last entered the kernel, or 0 */
    uint64_t pointer;     /* to its thread-local storage */
    bool is_in_allocator; /* and so hooks are ignored */
    bool is_toggled;      /* an odd number of times */
    GHashTable *activity; /* how many calls of each watched function are in progress, or null */
};
