/* Calls seed_fill.c, which is built as a library. */
#include "seed.h"

static int values[1000];
static volatile int sink;

int main(void)
{
    fill(values, 1000); /* @call */
    for (int i = 0; i < 1000; i++)
        sink = values[i]; /* @use */
    return 0;
}
