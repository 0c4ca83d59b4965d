/* Bytes that one part writes and a later one reads or overwrites, and a fork between them. */
#include <sys/wait.h>
#include <unistd.h>

static volatile char data[1000];

__attribute__((noinline)) void phase(int read, int written)
{
    for (int i = 0; i < read; i++)
        (void)data[i]; /* @read */
    for (int i = 0; i < written; i++)
        data[i] = 1; /* @write */
}

int main(void)
{
    phase(0, 1000);
    if (fork() == 0) {
        for (int i = 0; i < 1000; i++)
            data[i] = 2;
        _exit(0);
    }
    wait(NULL);
    phase(300, 500);
    phase(600, 0);
    return 0;
}
