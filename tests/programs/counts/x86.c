/* Instructions that Valgrind's own tools miscount. */
static char source[4096], target[4096];

#define COPY(bytes)                                                                                \
    __asm__ volatile("mov %0, %%ecx; lea %1, %%rsi; lea %2, %%rdi; rep movsb" ::"i"(bytes),        \
                     "m"(source), "m"(target)                                                      \
                     : "rcx", "rsi", "rdi", "memory")

int main(void)
{
    COPY(0);    /* @copy-0 */
    COPY(1);    /* @copy-1 */
    COPY(4096); /* @copy-4096 */

    __asm__ volatile("mov $1000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "rcx"); /* @one-block */

    for (int i = 0; i < 100; i++) {
        __asm__ volatile("xor %%eax, %%eax; jz 2f" ::: "rax");        /* @jumps */
        __asm__ volatile("inc %%eax; cmp $5, %%eax; jz 2f" ::: "rax"); /* @skipped */
        __asm__ volatile("nop");
        __asm__ volatile("2: nop"); /* @joined */
    }
    return 0;
}
