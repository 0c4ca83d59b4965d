/* Strides, conflicts, straddled lines, random updates, and more code than a small I1 holds. */
#include "bare.h"

#define SIZE (1 << 18)
#define KEEP __attribute__((noipa))

typedef long unaligned __attribute__((aligned(1)));

__attribute__((aligned(4096))) char bytes[SIZE];
long result = 1; /* Valgrind reads debug information only once it sees data mapped from the file. */

KEEP void stride(long step)
{
    for (long i = 0; i < SIZE; i += step)
        bytes[i] = (char)i;
}

KEEP long straddle(void)
{
    long sum = 0;
    for (long i = 61; i < SIZE - 8; i += 192)
        sum += *(unaligned *)&bytes[i];
    return sum;
}

KEEP void scatter(unsigned range)
{
    unsigned state = 1;
    for (int i = 0; i < 3000; i++) {
        state = state * 1103515245 + 12345;
        *(unaligned *)&bytes[(state >> 8) % range] += i;
    }
}

#define ONE(n) x = x * 1000003 + bytes[(x >> 9 ^ n) & 0x3fff];
#define FOUR(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3)
#define MANY(n) FOUR(n) FOUR(n + 4) FOUR(n + 8) FOUR(n + 12) FOUR(n + 16) FOUR(n + 20)

KEEP unsigned long long_code(unsigned long x)
{
    MANY(100)
    if (x & 32) {
        MANY(200)
    }
    MANY(300)
    if (x & 64) {
        MANY(400)
    }
    return x;
}

int main(void)
{
    stride(64);
    stride(4096);
    result = straddle();
    scatter(SIZE - 8);
    scatter(5000);
    for (int i = 0; i < 40; i++)
        result = long_code(result);
    return 0;
}
