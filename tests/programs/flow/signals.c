/* Faults that resume, and signal frames. With an argument, the last fault is fatal. */
#include "probe.h"

#include <setjmp.h>
#include <signal.h>

static char *guarded;
static sigjmp_buf escape;

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

static void guard(char *page, int protection)
{
    guarded = page;
    CHECK(mprotect(page, PAGE, protection) == 0);
}

static void unprotect(int number, siginfo_t *information, void *context)
{
    guard(guarded, PROT_READ | PROT_WRITE);
}

static void leave(int number, siginfo_t *information, void *context)
{
    siglongjmp(escape, 1);
}

#define TEN(action, p) action(32, p); action(32, p + 4); action(32, p + 8); action(32, p + 12); action(32, p + 16); action(32, p + 20); action(32, p + 24); action(32, p + 28); action(32, p + 32); action(32, p + 36)

static void faulting_store(char *p)
{
    char *edge = p + PAGE;
    guard(edge, PROT_NONE);
    TEN(STORE, edge - 40); /* @ten-stores */
    STORE(32, edge);       /* @faulting-store */
    SCAN(edge - 40, 44);   /* @eleven */
}

static void faulting_load(char *p)
{
    char *edge = p + PAGE;
    FILL(edge - 40, 44); /* @loaded */
    guard(edge, PROT_NONE);
    TEN(LOAD, edge - 40); /* @ten-loads */
    LOAD(32, edge);       /* @faulting-load */
}

static void abandoned_store(char *p)
{
    char *edge = p + PAGE;
    FILL(edge - 4, 8); /* @kept */
    guard(edge, PROT_READ);
    handle(SIGSEGV, leave, 0);
    if (sigsetjmp(escape, 1) == 0) {
        STORE(32, guarded - 4); /* @completed */
        STORE(32, guarded);
    }
    char *again = guarded;
    LOAD(64, again - 4); /* @abandoned */
}

#ifdef __x86_64__
/* The read succeeds and the write faults, so the instruction runs twice but completes once. */
static void faulting_halves(char *p)
{
    FILL(p, 104); /* @operand */
    guard(p, PROT_READ);
    __asm__ volatile("addl $1, (%0)" : : "r"(p) : "memory"); /* @faulting-add */
    CHECK(AT(32, p) == 0x01010102);

    char *to = p + 2 * PAGE - 50, *from = p + 4;
    size_t count = 100;
    guard(p + 2 * PAGE, PROT_NONE);
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory"); /* @faulting-rep */
    SCAN(p + 2 * PAGE - 50, 100); /* @copied */
}
#endif

static void inspect(int number, siginfo_t *information, void *context)
{
    char *mailbox = guarded;
    LOAD(32, &information->si_signo); /* @frame */
    LOAD(64, mailbox);                /* @in-handler */
    STORE(32, mailbox);               /* @from-handler */
}

static void frames(char *mailbox)
{
    stack_t stack = {.ss_sp = fresh(16 * PAGE), .ss_size = 16 * PAGE};
    FILL(stack.ss_sp, 16 * PAGE); /* @paint */
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle(SIGUSR1, inspect, SA_ONSTACK);
    guarded = mailbox;
    STORE(64, mailbox); /* @for-handler */
    raise(SIGUSR1);
    LOAD(64, mailbox); /* @after-handler */
}

static void fatal(char *p)
{
    signal(SIGSEGV, SIG_DFL);
    guard(p + PAGE, PROT_NONE);
    STORE(64, p); /* @last-store */
    LOAD(64, p);  /* @last-load */
    LOAD(64, p + PAGE); /* @fatal */
}

int main(int argc, char **argv)
{
    handle(SIGSEGV, unprotect, 0);
    faulting_store(fresh(2 * PAGE));
    faulting_load(fresh(2 * PAGE));
#ifdef __x86_64__
    faulting_halves(fresh(3 * PAGE));
#endif
    abandoned_store(fresh(2 * PAGE));
    frames(fresh(PAGE));
    if (argc > 1)
        fatal(fresh(2 * PAGE));
    return 0;
}
