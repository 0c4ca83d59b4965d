/* Every way of entering and leaving a function, each a known number of times. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

volatile int sink;

KEEP void leaf(void)
{
    sink = 1;
}

KEEP void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1); /* @recursion */
    sink = depth;
}

KEEP void pong(int left);

KEEP void ping(int left)
{
    sink = left;
    pong(left);
}

KEEP void pong(int left)
{
    if (left > 1)
        ping(left - 1);
}

static jmp_buf landing;

KEEP void dive(int depth)
{
    if (depth == 1)
        longjmp(landing, 1);
    if (depth > 1)
        dive(depth - 1);
    sink = depth; /* @unwound */
}

KEEP void jump_about(void)
{
    for (volatile int i = 0; i < 1000; i++) {
        if (!setjmp(landing))
            dive(3);
        leaf(); /* @after-jump */
    }
}

KEEP void handler(int number)
{
    leaf(); /* @in-handler */
    sink = number;
}

KEEP void take_signals(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 0; i < 50; i++)
        raise(SIGUSR1);
}

static ucontext_t outside, inside;

KEEP void yield(void)
{
    swapcontext(&inside, &outside);
    sink = 2;
}

KEEP void coroutine(void)
{
    while (sink >= 0)
        yield(); /* @yield */
}

KEEP void resume(void)
{
    swapcontext(&outside, &inside);
    sink = 3;
}

KEEP void switch_contexts(void)
{
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inside, coroutine, 0);
    for (int i = 0; i < 200; i++)
        resume();
}

KEEP void step(void)
{
    sink = 4; /* @step */
}

KEEP void *worker(void *unused)
{
    for (int i = 0; i < 1000000; i++)
        step();
    return unused;
}

KEEP void run_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

KEEP void call_library(void)
{
    for (int i = 0; i < 30; i++)
        sink = rand(); /* @library */
}

int main(void)
{
    recurse(100000);
    ping(500);
    jump_about();
    take_signals();
    switch_contexts();
    call_library();
    run_threads();
    return 0;
}
