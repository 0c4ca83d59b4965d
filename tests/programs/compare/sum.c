/* Fills an array and sums it a number of times. The tests edit copies of this file. */
#include <stdlib.h>

#define COUNT 1000
#define PASSES 1

struct point {
    int x, y;
};

static __attribute__((noinline)) void fill(volatile struct point *points)
{
    for (int i = 0; i < COUNT; i++)
        points[i].x = i; /* @fill */
}

static __attribute__((noinline)) long sum(volatile struct point *points, int passes)
{
    long total = 0;
    for (int i = 0; i < passes * COUNT; i++)
        total += points[i % COUNT].x; /* @sum */
    return total;
}

int main(int argc, char **argv)
{
    volatile int passes = argc > 1 ? atoi(argv[1]) : PASSES;
    volatile struct point *points = malloc(COUNT * sizeof *points); /* @allocate */
    fill(points);
    points[0].y = 1; /* @spare */
    return sum(points, passes) < 0;
}
