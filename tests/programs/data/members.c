/* Kinds of member, and memory that changes its meaning. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 1000
#define APART __attribute__((noinline))

volatile struct tagged {
    int kind;
    union {
        short small;
        double real;
        long whole;
    } value;
} tagged;

volatile struct flags {
    unsigned char low : 3, high : 5;
    long number;
} flags;

struct message {
    long length;
    struct {
        short key, value;
    } items[];
};

struct big {
    long read_only;
    char unused[2000];
    int table[500];
    char spare[72];
    long write_only;
};

struct pair {
    int left, right;
};

struct triple {
    short a, b, c, d;
};

volatile struct pair pairs[COUNT];
volatile int grid[50][50];

APART static void unions_and_bits(void)
{
    for (int i = 0; i < COUNT; i++) {
        tagged.value.small = 1;
        tagged.value.real = 2;
        (void)*(volatile char *)&flags;
    }
}

APART static void flexible(void)
{
    volatile struct message *message = malloc(sizeof *message + COUNT * sizeof *message->items);
    message->length = COUNT;
    for (int i = 0; i < COUNT; i++)
        message->items[i].value = 1;
    free((void *)message);
}

APART static void big_struct(void)
{
    volatile struct big *big = calloc(1, sizeof *big);
    for (int i = 0; i < 100 * COUNT; i++) {
        big->write_only = big->read_only;
        big->table[i % 500] = i;
    }
    free((void *)big);
}

APART static void spanning(void)
{
    for (int i = 0; i < COUNT; i++)
        *(volatile long *)&pairs[i] = 0; /* @both */
}

APART static void strides(void)
{
    for (int column = 0; column < 50; column++)
        for (int row = 0; row < 50; row++)
            grid[row][column] = 1; /* @down */
    for (int row = 49; row >= 0; row--)
        for (int column = 49; column >= 0; column--)
            (void)grid[row][column]; /* @back */
    for (unsigned i = 0, at = 1; i < COUNT; i++, at = at * 1103515245 + 12345)
        (void)grid[0][at / 65536 % 50]; /* @scattered */
}

APART static void touch_pair(volatile struct pair *pair)
{
    pair->right = 1;
}

APART static void touch_triple(volatile struct triple *triple)
{
    triple->c = 1;
}

APART static void reuse(void)
{
    for (int i = 0; i < COUNT; i++) {
        {
            struct pair early[20];
            touch_pair(&early[i % 20]);
        }
        {
            struct triple late[20];
            touch_triple(&late[i % 20]);
            touch_triple(&late[i % 20]);
        }
        struct pair *first = malloc(sizeof *first);
        touch_pair(first);
        free(first);
        struct triple *second = malloc(sizeof *second);
        touch_triple(second);
        free(second);
    }
}

APART static int from_kernel(void)
{
    struct pair received[10];
    return read(0, received, sizeof received) != sizeof received; /* @read */
}

int main(void)
{
    unions_and_bits();
    flexible();
    big_struct();
    spanning();
    strides();
    reuse();
    return from_kernel();
}
