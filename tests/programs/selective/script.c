/* Does what its arguments say, in order: a number calls work() that many times. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

/* From cachegrind.h, which came with Valgrind 3.22. */
#define CACHEGRIND_START 0x43470000
#define CACHEGRIND_STOP 0x43470001

volatile int sink;
int table[1000];

void work(void)
{
    sink = 1; /* @work */
}

void phase(int depth)
{
    work();
    if (depth > 1)
        phase(depth - 1);
}

void fill(void)
{
    for (int i = 0; i < 1000; i++)
        table[i] = i; /* @fill */
}

void sum(void)
{
    for (int i = 0; i < 1000; i++)
        sink = table[i]; /* @sum */
}

void *other_thread(void *unused)
{
    for (int i = 0; i < 1000; i++)
        work();
    return unused;
}

void run_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, other_thread, NULL);
    pthread_join(thread, NULL);
}

void wait_for_line(void)
{
    puts("waiting");
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    for (char **word = argv + 1; *word; word++) {
        if (!strcmp(*word, "zero")) {
            CALLGRIND_ZERO_STATS;
        } else if (!strcmp(*word, "dump")) {
            CALLGRIND_DUMP_STATS;
        } else if (!strncmp(*word, "dump=", 5)) {
            CALLGRIND_DUMP_STATS_AT(*word + 5);
        } else if (!strcmp(*word, "toggle")) {
            CALLGRIND_TOGGLE_COLLECT;
        } else if (!strcmp(*word, "start")) {
            CALLGRIND_START_INSTRUMENTATION;
        } else if (!strcmp(*word, "stop")) {
            CALLGRIND_STOP_INSTRUMENTATION;
        } else if (!strcmp(*word, "cachegrind-start")) {
            VALGRIND_DO_CLIENT_REQUEST_STMT(CACHEGRIND_START, 0, 0, 0, 0, 0);
        } else if (!strcmp(*word, "cachegrind-stop")) {
            VALGRIND_DO_CLIENT_REQUEST_STMT(CACHEGRIND_STOP, 0, 0, 0, 0, 0);
        } else if (!strcmp(*word, "phase")) {
            phase(3);
        } else if (!strcmp(*word, "fill")) {
            fill();
        } else if (!strcmp(*word, "sum")) {
            sum();
        } else if (!strcmp(*word, "thread")) {
            run_thread();
        } else if (!strcmp(*word, "wait")) {
            wait_for_line();
        } else {
            for (long left = strtol(*word, NULL, 10); left > 0; left--)
                work();
        }
    }
    return 0;
}
