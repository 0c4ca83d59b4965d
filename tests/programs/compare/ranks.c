/* Each rank of an MPI job fills and sums an array whose size depends on the rank. */
#include <mpi.h>
#include <stdio.h>

static volatile int values[4000];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long total = 0, all = 0;
    for (int i = 0; i < 1000 * (rank + 1); i++)
        values[i] = 1; /* @fill */
    for (int i = 0; i < 1000 * (rank + 1); i++)
        total += values[i]; /* @sum */
    MPI_Reduce(&total, &all, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld\n", all);
    return MPI_Finalize();
}
