/* A freestanding program with neither .data nor .bss: it fills and sums an array on its stack. */
enum { COUNT = 1000 };

static __attribute__((noipa)) void fill(volatile int *cells)
{
    for (int i = 0; i < COUNT; i++)
        cells[i] = 1;
}

static __attribute__((noipa)) long sum(const volatile int *cells)
{
    long total = 0;
    for (int i = 0; i < COUNT; i++)
        total += cells[i];
    return total;
}

void _start(void)
{
    int cells[COUNT];
    fill(cells);
    long status = sum(cells) - COUNT;
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(60), "D"(status));
#else
    __asm__ volatile("mov x0, %0; mov x8, 93; svc 0" : : "r"(status) : "x0", "x8");
#endif
}
