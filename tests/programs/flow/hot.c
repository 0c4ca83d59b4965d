/* Loops that run long enough to be translated as paths, and then leave them in every way. Each
 * function returns what arithmetic says, and reads `cells` a number of times that is known. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define TRIPS 400000
#define RARE 50000
#define KEEP __attribute__((noinline))

static volatile long cells[4];
static volatile long *guarded;
static volatile long faults;

static void unprotect(int signal)
{
    mprotect((void *)guarded, 4096, PROT_READ | PROT_WRITE);
    faults++;
}

KEEP static long leaf(long i)
{
    return cells[0] + (i & 1); /* @leaf */
}

/* The fault comes in mid-path, after a call and its return. */
KEEP static long faulting(void)
{
    long sum = 0;
    for (long i = 0; i < TRIPS; i++) {
        if (i % RARE == RARE - 1)
            mprotect((void *)guarded, 4096, PROT_NONE);
        sum += leaf(i);
        sum += cells[1]; /* @before */
        *guarded += 1;   /* @fault */
        sum += cells[2]; /* @after */
    }
    return sum;
}

/* The path that was chosen in the first half is the wrong one in the second. */
KEEP static long turning(void)
{
    long sum = 0;
    for (long i = 0; i < TRIPS; i++) {
        if (i < TRIPS / 2 || i % 4 == 0)
            sum += cells[1] * 3; /* @early */
        else
            cells[3] = i; /* @late */
    }
    return sum;
}

/* Now and then `skip` returns past the instruction that follows its call. The flags that it sets
 * are read only after the return. */
long straying(long trips, long rare);
#ifdef __x86_64__
__asm__(".text\n"
        ".type skip, @function\n"
        "skip: dec %rdx\n"
        "  jnz 1f\n"
        "  mov %rsi, %rdx\n"
        "  addq $4, (%rsp)\n"
        "1: dec %rdi\n"
        "  ret\n"
        ".size skip, . - skip\n"
        ".type straying, @function\n"
        "straying: xor %eax, %eax\n"
        "  mov %rsi, %rdx\n"
        "2: call skip\n"
        "  lea 1(%rax), %rax\n"
        "  jnz 2b\n"
        "  ret\n"
        ".size straying, . - straying\n");
#else
__asm__(".text\n"
        ".type skip, %function\n"
        "skip: subs x2, x2, 1\n"
        "  b.ne 1f\n"
        "  mov x2, x1\n"
        "  add x30, x30, 4\n"
        "1: subs x3, x3, 1\n"
        "  ret\n"
        ".size skip, . - skip\n"
        ".type straying, %function\n"
        "straying: stp x29, x30, [sp, -16]!\n"
        "  mov x3, x0\n"
        "  mov x2, x1\n"
        "  mov x0, 0\n"
        "2: bl skip\n"
        "  add x0, x0, 1\n"
        "  b.ne 2b\n"
        "  ldp x29, x30, [sp], 16\n"
        "  ret\n"
        ".size straying, . - straying\n");
#endif

int main(void)
{
    guarded = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, unprotect);
    cells[0] = cells[1] = cells[2] = 1; /* @set */
    long sum = faulting();
    printf("%ld %ld %ld %ld %ld\n", sum, *guarded, faults, turning(), straying(TRIPS, RARE));
}
