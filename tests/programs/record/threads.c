/* threads HOW THREADS TRIPS: each thread stores TRIPS times on one line. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int count, trips;
static volatile int cell;
static atomic_int turn;
static pthread_barrier_t all_alive;

static void store(void)
{
    for (int i = 0, end = trips; i < end; i++)
        cell = i; // @store
}

static void *together(void *number)
{
    pthread_barrier_wait(&all_alive);
    store();
    return NULL;
}

/* Threads take ten turns each, and spin in between. */
static void *in_turn(void *number)
{
    for (int round = 0; round < 10; round++) {
        while (turn != round * count + (long)number)
            continue;
        if (round == 0)
            store();
        turn++;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    count = atoi(argv[2]);
    trips = atoi(argv[3]);
    if (!strcmp(argv[1], "openmp")) {
#pragma omp parallel num_threads(count)
        store();
        return 0;
    }
    pthread_t threads[count];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_barrier_init(&all_alive, NULL, count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], &small, strcmp(argv[1], "spin") ? together : in_turn, (void *)i))
            return 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
