/* One line fills ten million ints and another sums them: 40 MB flow between the two. */
#include <stdio.h>
#include <stdlib.h>

#define COUNT (10 * 1000 * 1000)

static void fill(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = i % 1000;
}

static long sum(const int *values, int count)
{
    long total = 0;
    for (int i = 0; i < count; i++)
        total += values[i];
    return total;
}

int main(void)
{
    int *values = malloc(COUNT * sizeof *values);
    if (!values)
        return EXIT_FAILURE;
    fill(values, COUNT);
    printf("The sum is %ld\n", sum(values, COUNT));
    free(values);
    return EXIT_SUCCESS;
}
