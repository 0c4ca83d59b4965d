#include "seed.h"

void fill(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = i; /* @fill */
}
