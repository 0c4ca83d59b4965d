/* Usage: line_zero COUNT. The loop's body is one line, but for a load in its middle that has line 0,
 * as optimisers give to an instruction that they merged from two lines. Clang alone keeps such rows. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) long sum(const volatile int *cells, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++) {
#line 1000
        total += cells[0];
#line 0
        total += cells[1];
#line 1000
        total += cells[2];
#line 2000
    }
    return total;
}

int main(int argc, char **argv)
{
    int cells[] = {argc, argc, argc};
    printf("%ld\n", sum(cells, atol(argv[1])));
    return 0;
}
