/* For the loops that run once per access. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Compiles a function once per instruction set; the loader picks the best that the machine has. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define HOT_LOOP __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HOT_LOOP
#endif

/* Helpers of a HOT_LOOP must be inlined to share its instruction set. */
#define HOT_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((noinline, cold))

/* The same value. A loop keeps it in a register, where it would make a constant anew each time. */
HOT_INLINE uint64_t hot_register(uint64_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

/* Zeroed, page-aligned memory that costs nothing until it is touched. With `dense`, it is backed by
 * huge pages where the kernel allows. Running out of memory ends the process. */
void *pages_allocate(size_t size, bool dense);
/* The pages may move. */
void *pages_grow(void *pages, size_t size, size_t new_size);
void pages_free(void *pages, size_t size);
