/* Each comment lists the accesses that its line makes: direction, size, and the size of an element
 * where that differs. */
#define CLOBBERS "rax", "rbx", "rcx", "rdx", "rsi", "xmm0", "xmm1"
#include "sweep.h"

int main(void)
{
    SWEEP("movb (%0), %%al");             /* read 1 */
    SWEEP("movw (%0), %%ax");             /* read 2 */
    SWEEP("movl (%0), %%eax");            /* read 4 */
    SWEEP("movq (%0), %%rax");            /* read 8 */
    SWEEP("fldt (%0); fstp %%st(0)");     /* read 10 */
    SWEEP("movups (%0), %%xmm0");         /* read 16/4 */
    SWEEP("movupd (%0), %%xmm0");         /* read 16/8 */
    SWEEP("vmovupd (%0), %%ymm0");        /* read 32/8 */
    SWEEP("movb $0, (%0)");               /* write 1 */
    SWEEP("movw $0, (%0)");               /* write 2 */
    SWEEP("movl $0, (%0)");               /* write 4 */
    SWEEP("movq $0, (%0)");               /* write 8 */
    SWEEP("fldz; fstpt (%0)");            /* write 10 */
    SWEEP("movups %%xmm0, (%0)");         /* write 16/4 */
    SWEEP("vmovupd %%ymm0, (%0)");        /* write 32/8 */
    SWEEP("fnstenv (%0)");                /* write 28/1 */
    SWEEP("addl $1, (%0)");               /* read 4, write 4 */
    SWEEP("andl $0, (%0)");               /* read 4, write 4 */
    SWEEP("mov %0, %%rsi; lodsw");        /* read 2 */
    SWEEP("prefetcht0 (%0)");             /* nothing */
    SWEEP_BY(8, "lock addq $1, (%0)");    /* read 8, write 8 */
    SWEEP_BY(16, "lock cmpxchg16b (%0)"); /* read 16, write 16 */
    SWEEP_BY(16, "fxsave (%0)");          /* write 512/1 */
    return 0;
}
