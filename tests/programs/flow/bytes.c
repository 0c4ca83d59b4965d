/* Accesses that overlap in part. */
#include "probe.h"

static void partial_overwrite(char *p)
{
    STORE(64, p);     /* @word */
    STORE(16, p + 2); /* @half */
    STORE(8, p + 3);  /* @byte */
    LOAD(64, p);      /* @partial */
    LOAD(8, p + 2);   /* @narrow */
    STORE(64, p);     /* @again */
    LOAD(64, p);      /* @healed */
}

static void every_byte(char *p)
{
    for (int i = 0; i < 2 * PAGE; i += 2) {
        STORE(8, p + i);     /* @even */
        STORE(8, p + i + 1); /* @odd */
    }
    for (int i = 0; i < 2 * PAGE; i += 8)
        LOAD(64, p + i); /* @interleaved */
}

static void every_offset(char *p)
{
    FILL(p, 72);      /* @ground */
    STORE(32, p + 30); /* @island */
    for (int i = 0; i < 64; i++)
        LOAD(64, p + i); /* @sliding */
}

/* Crosses boundaries of every power of two from a word to 16 MB. */
static void boundaries(char *p)
{
    char *aligned = (char *)(((uintptr_t)p + (1 << 24) - 1) & -(1 << 24));
    for (int shift = 5; shift <= 24; shift++) {
        char *edge = aligned + (1 << shift);
        STORE(64, edge - 3); /* @across */
        LOAD(64, edge - 8);  /* @below */
        LOAD(64, edge);      /* @above */
        LOAD(32, edge - 1);  /* @astride */
    }
}

static void unused_loads(char *p)
{
    STORE(32, p); /* @wanted */
    (void)*(volatile int *)p, (void)*(volatile int *)p, (void)*(volatile int *)p; /* @unused */
}

static void atomics(char *p)
{
    uint32_t *counter = (uint32_t *)p;
    STORE(32, counter); /* @initial */
    for (int i = 0; i < 100; i++)
        __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST); /* @add */
    __atomic_exchange_n(counter, 5, __ATOMIC_SEQ_CST);    /* @exchange */
    LOAD(32, counter);                                    /* @final */
}

int main(void)
{
    partial_overwrite(fresh(PAGE));
    every_byte(fresh(2 * PAGE));
    every_offset(fresh(PAGE));
    boundaries(fresh(3 << 24));
    unused_loads(fresh(PAGE));
    atomics(fresh(PAGE));
    return 0;
}
