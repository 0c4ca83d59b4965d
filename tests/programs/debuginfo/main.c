/* Fills an array, then reads it through one inlined function from two lines, and through two static
 * functions of one name. */
#include "peek.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100000 };

__attribute__((noinline)) void fill(volatile int *cells, long count)
{
    for (long i = 0; i < count; i++)
        cells[i] = 1; /* @fill */
}

__attribute__((noinline)) long sum(const volatile int *cells, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += cells[i]; /* @sum */
    return total;
}

__attribute__((noinline)) long peek_twice(const int *cells, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += peek(&cells[i]); /* @first-caller */
    for (long i = 0; i < count; i += 2)
        total += peek(&cells[i]); /* @second-caller */
    return total;
}

/* GCC clones this without its last parameter, and moves the call of abort to a cold piece. */
static __attribute__((noinline)) long half(const volatile int *cells, long count, int unused)
{
    long total = 0;
    if (count < 0)
        abort();
    for (long i = 0; i < count / 2; i++)
        total += cells[i]; /* @half */
    return total;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : COUNT;
    int *cells = malloc(count * sizeof *cells);
    fill(cells, count);
    long total = sum(cells, count) + peek_twice(cells, count);
    total += half(cells, count, argc) + other_half(cells, count);
    char name[8];
    memcpy(name, argv[0], argc);
    printf("%ld%.*s\n", total, argc / 8, name);
    return 0;
}
