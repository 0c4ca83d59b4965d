/* Stores 1,000 times on one line, and then does as each argument says. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile int cells[1000];
static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals++;
}

__attribute__((noipa)) void step(int i)
{
    cells[i % 1000] = i; // @step
}

static void say(const char *text)
{
    puts(text);
    fflush(stdout);
}

/* Each line of input is a number of steps to take. */
static void serve(void)
{
    char line[32];
    for (say("ready"); fgets(line, sizeof line, stdin); say("done"))
        for (int i = 0, count = atoi(line); i < count; i++)
            step(i);
}

static void count_signals(int number)
{
    signal(number, count_signal);
    say("ready");
    while (getchar() != EOF)
        printf("%d\n", signals), fflush(stdout);
}

/* Wipes the ring in the memory that the collector shares with the engine. */
static void scribble(void)
{
    char line[512];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, "memfd:bandsaw"))
            read(open("/dev/zero", O_RDONLY), (void *)strtoul(line, NULL, 16) + 65536, 8 << 20);
    say("scribbled");
}

static int recurse(volatile char *above)
{
    volatile char frame[4096] = {*above};
    return recurse(frame) + frame[0];
}

static void reserve(void *hint, size_t size)
{
    char *start = mmap(hint, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        say("refused");
        return;
    }
    volatile long *words = (long *)start;
    size_t stride = size / 10 / sizeof *words;
    long total = 0;
    for (int i = 0; i < 10; i++)
        words[i * stride] = i; // @far-write
    for (int i = 0; i < 10; i++)
        total += words[i * stride]; // @far-read
    printf("%ld\n", total);
}

static void perform(const char *what)
{
    if (!strcmp(what, "abort"))
        abort();
    if (!strcmp(what, "fault"))
        *(volatile int *)8 = 1;
    if (!strcmp(what, "overflow"))
        recurse(&(char){0});
    if (!strcmp(what, "_exit"))
        _exit(42);
    if (!strcmp(what, "serve"))
        serve();
    if (!strcmp(what, "count-interrupts"))
        count_signals(SIGINT);
    if (!strcmp(what, "spin"))
        for (say("ready");;)
            signals = 0; // @spin
    if (!strcmp(what, "close-all"))
        for (int descriptor = 0; descriptor < sysconf(_SC_OPEN_MAX) + 20 && descriptor < 70000;)
            close(descriptor++);
    if (!strcmp(what, "close-range"))
        syscall(SYS_close_range, 0, ~0U, 0);
    if (!strcmp(what, "close-output"))
        close(STDOUT_FILENO), getchar();
    if (!strcmp(what, "chdir") && chdir("/") != 0)
        abort();
    if (!strcmp(what, "terabyte"))
        reserve((void *)0x200000000000, 1UL << 40);
    if (!strcmp(what, "unhinted"))
        reserve(NULL, 64UL << 30);
    if (!strcmp(what, "unknown-call"))
        say(syscall(1023) < 0 && errno == ENOSYS ? "ENOSYS" : "?");
    if (!strcmp(what, "scribble"))
        scribble();
    if (!strcmp(what, "hoard"))
        for (int i = 0; i < 100; i++)
            for (volatile char *next = malloc(1 << 20), *end = next + (1 << 20); next < end; next += 64)
                *next = 1;
    if (!strcmp(what, "wide"))
#ifdef __x86_64__
        __asm__ volatile("vpaddd %zmm0, %zmm1, %zmm2"); // @wide-x86_64
#else
        __asm__ volatile(".inst 0x2518e3e0 /* ptrue p0.b */"); // @wide-aarch64
#endif
    for (long i = 0, count = atol(what); i < count; i++)
        step(i);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 1000; i++)
        cells[i] = i; // @store
    while (*++argv)
        perform(*argv);
    return 0;
}
