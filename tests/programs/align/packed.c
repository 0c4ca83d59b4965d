/* Sums a member that a packed struct puts at odd addresses, and copies between odd addresses. */
#include <string.h>

struct __attribute__((packed)) record {
    char tag;
    volatile long value;
};

static struct record records[6400] __attribute__((aligned(4096)));
static char copy[sizeof records];

static __attribute__((noinline)) long sum_values(void)
{
    long sum = 0;
    for (int i = 0; i < 6400; i++)
        sum += records[i].value; /* @sum */
    return sum;
}

int main(int argc, char **argv)
{
    memcpy(copy, (char *)records + argc, sizeof records - argc);
    return sum_values() + copy[argc];
}
