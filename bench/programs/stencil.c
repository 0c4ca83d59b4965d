/* Usage: stencil SWEEPS. Smooths a grid back and forth between two 8 MB arrays. */
#include <stdio.h>
#include <stdlib.h>

#define SIDE 1024

static double grids[2][SIDE][SIDE];

static void sweep(double (*to)[SIDE], double (*from)[SIDE])
{
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++)
            to[y][x] = 0.2 * (from[y][x] + from[y - 1][x] + from[y + 1][x] + from[y][x - 1] +
                              from[y][x + 1]);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    long sweeps = strtol(argv[1], NULL, 10);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            grids[0][y][x] = (x * 7 + y * 13) % 101;
    for (long i = 0; i < sweeps; i++)
        sweep(grids[(i + 1) % 2], grids[i % 2]);
    printf("%.9f\n", grids[sweeps % 2][SIDE / 2][SIDE / 2]);
    return EXIT_SUCCESS;
}
