/* The first thread deals out a share to each of four workers, and collects a share from each. */
#include "probe.h"

#include <pthread.h>

#define WORKERS 4
#define UNIT 100000

static char *input, *output;
static int turn;

/* A hand-off that only ends if the spinning threads give way. */
static void spin_until(int wanted)
{
    while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != wanted)
        continue;
}

static void *work(void *argument)
{
    size_t index = (size_t)argument;
    char *from = input, *to = output + index * UNIT;
    SCAN(from, (index + 1) * UNIT); /* @take */
    spin_until(WORKERS - 1 - index);
    FILL(to, UNIT); /* @give */
    __atomic_store_n(&turn, WORKERS - index, __ATOMIC_RELEASE);
    return NULL;
}

static void *latecomer(void *results)
{
    SCAN(results, UNIT); /* @late */
    return NULL;
}

int main(void)
{
    char *dealt = input = fresh(WORKERS * UNIT), *results = output = fresh(WORKERS * UNIT);
    FILL(dealt, WORKERS * UNIT); /* @deal */
    pthread_t threads[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    SCAN(results, WORKERS * UNIT); /* @collect */

    CHECK(pthread_create(&threads[0], NULL, latecomer, results) == 0);
    pthread_join(threads[0], NULL);
    return 0;
}
