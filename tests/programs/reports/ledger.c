/* Something for every view to show. With an argument, a child process does the summing too. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct entry {
    int debit, credit;
};

struct entry entries[1000], copies[1000];
volatile int sink;
size_t size = sizeof entries;

static inline __attribute__((always_inline)) int doubled(int value)
{
    return 2 * value;
}

void fill(void)
{
    for (int i = 0; i < 1000; i++)
        entries[i].debit = doubled(i); /* @fill */
}

void sum(void)
{
    for (int i = 0; i < 1000; i++)
        sink = entries[i].debit; /* @sum */
}

void unused(void)
{
    sink = 1;
    sink = 2;
    sink = 3;
    sink = 4;
    sink = 5; /* @cold */
    sink = 6;
    sink = 7;
    sink = 8;
    sink = 9;
}

int main(int argc, char **argv)
{
    fill();
    if (argc > 1 && fork() == 0) {
        sum();
        sum();
        _exit(0);
    }
    wait(NULL);
    sum(); /* @call */
    memcpy(copies, entries, size);
    return 0;
}
