#include "peek.h"

#include <stdlib.h>

static __attribute__((noinline)) long half(const volatile int *cells, long count, int unused)
{
    long total = 0;
    if (count < 0)
        abort();
    for (long i = count - count / 4; i < count; i++)
        total += cells[i]; /* @half */
    return total;
}

long other_half(const int *cells, long count)
{
    return half(cells, count, count) + peek(cells) - 1;
}
