/* Stores to each of 4096 lines, then loads from the last 256 of them. */
#include "bare.h"

#define LINES 4096

__attribute__((aligned(4096))) volatile char lines[LINES][64];

__attribute__((noipa)) void fill(void)
{
    for (int i = 0; i < LINES; i++)
        lines[i][0] = 1; /* @store */
}

__attribute__((noipa)) int revisit(void)
{
    int sum = 0;
    for (int i = LINES - 256; i < LINES; i++)
        sum += lines[i][0]; /* @load */
    return sum;
}

int main(void)
{
    fill();
    return revisit() - 256;
}
