/* Small pieces of integer arithmetic. */
#pragma once

#include <stdint.h>

/* For sorting: negative, 0 or positive. */
static inline int compare_unsigned(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* For a GTree whose keys are numbers in the place of pointers. */
static inline int compare_direct(const void *a, const void *b)
{
    return compare_unsigned((uintptr_t)a, (uintptr_t)b);
}

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t distance_between(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}
