/* Copies and dead writes of known sizes. Built with -fno-builtin, so that calls stay calls. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE 1000
#define KEEP __attribute__((noinline))

typedef volatile char *bytes;

/* String functions read whole vectors, which must not reach into a neighbour. */
static _Alignas(2048) char table[SIZE], first[SIZE], second[SIZE], forgotten[SIZE];

KEEP void fill(bytes data, int size)
{
    for (int i = 0; i < size; i++)
        data[i] = 'x'; /* @fill */
}

KEEP void use(bytes data, int size)
{
    for (int i = 0; i < size; i++)
        (void)data[i]; /* @use */
}

KEEP void make_table(void)
{
    for (int i = 0; i < SIZE; i++)
        ((bytes)table)[i] = 1;
}

static inline __attribute__((always_inline)) void peek(int i)
{
    (void)((bytes)table)[i];
}

KEEP void ping(void)
{
    for (int i = 0; i < SIZE; i++)
        (void)((bytes)table)[i], peek(i);
}

KEEP void *pong(void *unused)
{
    for (int i = 0; i < SIZE / 2; i++)
        (void)((bytes)table)[i], peek(i);
    return NULL;
}

KEEP void take_turns(void)
{
    for (int version = 0; version < 2; version++) {
        make_table();
        for (int turn = 0; turn < 3; turn++) {
            ping();
            pong(NULL);
        }
    }
}

KEEP void die_in_every_way(void)
{
    bytes block = malloc(SIZE);
    for (int i = 0; i < SIZE; i++)
        block[i] = 1; /* @half-used */
    use(block, 400);
    for (int i = 0; i < SIZE; i++)
        block[i] = 2; /* @overwrite */
    use(block, 100);
    free((void *)block); /* @free */

    bytes page = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bytes shared = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < SIZE; i++) {
        page[i] = 3;               /* @mapped */
        shared[i] = 4;             /* @shared */
        ((bytes)forgotten)[i] = 5; /* @forgotten */
    }
    munmap((void *)page, SIZE); /* @munmap */
    munmap((void *)shared, SIZE);

    int zero = open("/dev/zero", O_RDWR);
    if (read(zero, first, 0) != 0) /* so that the line below does not run the lazy resolver */
        abort();
    fill(first, SIZE);
    use(first, SIZE);
    if (read(zero, first, 300) != 300) /* @read */
        abort();
    if (write(zero, first, 100) != 100)
        abort();
    memset(first, 0, 333); /* @memset */
    use(first, SIZE);
}

KEEP void copy_in_every_way(void)
{
    fill(first, SIZE);
    memcpy(second, first, 777);    /* @stage */
    memmove(first, second, 500);   /* @restage */
    use(first, 300);
    use(second, 600);
    for (size_t size = 1; size <= 300; size++) {
        memcpy(second, table, size); /* @sizes */
        use(second, size);
    }
    for (int i = 0; i < 5; i++)
        memcpy(second, table, 100); /* @repeated */
    use(second, 100);

    fill(first, 98);
    first[98] = 0;
    strcpy(second, first); /* @strcpy */
    use(second, 90);

    /* Sizes of 8 modulo 16 leave no slack, and the fence keeps the block from growing in place. */
    char *block = malloc(20008), *fence = malloc(20008);
    fill(block, 20008);
    block = realloc(block, 50000); /* @realloc */
    use(block, 20000);
    memcpy(fence, block + 30000, 20001); /* @large */
    free(block);
    free(fence);

#ifdef __x86_64__
    char *to = second, *from = table;
    size_t count = 50;
    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory"); /* @movs */
    use(second, 150);
    to = second, count = 50;
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(0) : "memory"); /* @stos */
#endif
}

static long handed[100000];

KEEP void *sum_thrice(void *unused)
{
    for (int i = 0; i < 3 * 100000; i++)
        (void)((volatile long *)handed)[i % 100000];
    return NULL;
}

KEEP void hand_over(void)
{
    for (int i = 0; i < 100000; i++)
        ((volatile long *)handed)[i] = i;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, sum_thrice, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    take_turns();
    die_in_every_way();
    copy_in_every_way();
    hand_over();
    return 0;
}
