/* What AArch64 code does that x86-64 code does not. The argument chooses one function. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define THREADS 4
#define TRIPS 100000

static long counter;

static void *count_up(void *unused)
{
    for (int i = 0; i < TRIPS; i++)
        __asm__ volatile("1: ldaxr x2, %0; add x2, x2, #1; stlxr w3, x2, %0; cbnz w3, 1b" /* @add */
                         : "+Q"(counter)
                         :
                         : "x2", "x3");
    return NULL;
}

static long exclusives(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_up, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return counter;
}

static long zero_block(void)
{
    static volatile char bytes[256] __attribute__((aligned(64)));
    for (int i = 0; i < 256; i++)
        bytes[i] = 1; /* @ones */
    __asm__ volatile("dc zva, %0" : : "r"(bytes + 100) : "memory"); /* @zero */
    long sum = 0;
    for (int i = 0; i < 256; i++)
        sum += bytes[i] * i; /* @sum */
    return sum;
}

static long tagged_pointer(void)
{
    static volatile long values[100];
    volatile long *tagged = (volatile long *)((unsigned long)values | 0xb4UL << 56);
    for (int i = 0; i < 100; i++)
        tagged[i] = i; /* @tagged */
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum += values[i]; /* @plain */
    return sum;
}

static __attribute__((noipa)) long leaf(const char *text)
{
    return strlen(text) + 1;
}

static __attribute__((noipa)) long jumps_to_leaf(const char *text)
{
    return leaf(text);
}

static __attribute__((noipa)) long calls(void)
{
    long (*volatile target)(const char *) = jumps_to_leaf;
    long sum = 0;
    for (int i = 0; i < 50; i++)
        sum += target("abc");
    return sum;
}

int main(int argc, char **argv)
{
    long (*functions[])(void) = {
        ['e'] = exclusives, ['z'] = zero_block, ['t'] = tagged_pointer, ['c'] = calls};
    printf("%ld\n", functions[(int)argv[1][0]]());
    return 0;
}
