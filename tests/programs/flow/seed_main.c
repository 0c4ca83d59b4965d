/* Usage: seed COUNT. Fills that many ints in one file and sums them in another. */
#include "seed.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int count = atoi(argv[1]);
    int *values = malloc(count * sizeof *values);
    fill(values, count);
    printf("%ld\n", sum(values, count));
    free(values);
    return 0;
}
