#pragma once

static inline __attribute__((always_inline)) int peek(const volatile int *cell) /* @peek-declared */
{
    return *cell; /* @peek */
}

long other_half(const int *cells, long count);
