/* Each comment lists the accesses that its line makes: direction, size, and the size of an element
 * where that differs. */
#define CLOBBERS "x2", "x3", "x4", "x5", "v0", "v1", "v2", "v3"
#include "sweep.h"

static void every_size(void)
{
    SWEEP("ldrb w2, [%0]");            /* read 1 */
    SWEEP("ldrh w2, [%0]");            /* read 2 */
    SWEEP("ld3 {v0.b-v2.b}[0], [%0]"); /* read 3/1 */
    SWEEP("ldr w2, [%0]");             /* read 4 */
    SWEEP("ld3 {v0.h-v2.h}[0], [%0]"); /* read 6/2 */
    SWEEP("ldr x2, [%0]");             /* read 8 */
    SWEEP("ld3r {v0.4s-v2.4s}, [%0]"); /* read 12/4 */
    SWEEP("ldr q0, [%0]");             /* read 16 */
    SWEEP("ld3 {v0.8b-v2.8b}, [%0]");  /* read 24/1 */
    SWEEP("ld3 {v0.4s-v2.4s}, [%0]");  /* read 48/4 */
    SWEEP("strb w2, [%0]");            /* write 1 */
    SWEEP("strh w2, [%0]");            /* write 2 */
    SWEEP("st3 {v0.b-v2.b}[0], [%0]"); /* write 3/1 */
    SWEEP("str w2, [%0]");             /* write 4 */
    SWEEP("st3 {v0.h-v2.h}[0], [%0]"); /* write 6/2 */
    SWEEP("str x2, [%0]");             /* write 8 */
    SWEEP("st3 {v0.s-v2.s}[0], [%0]"); /* write 12/4 */
    SWEEP("str q0, [%0]");             /* write 16 */
    SWEEP("st3 {v0.8b-v2.8b}, [%0]");  /* write 24/1 */
    SWEEP("st3 {v0.4s-v2.4s}, [%0]");  /* write 48/4 */
    SWEEP("prfm pldl1keep, [%0]");     /* nothing */
}

/* Valgrind splits these into pieces, some in descending order. */
static void pairs_and_structures(void)
{
    SWEEP("ldp w2, w3, [%0]");         /* read 8/4 */
    SWEEP("ldp x2, x3, [%0], #16");    /* read 16/8 */
    SWEEP("ldp q0, q1, [%0]");         /* read 32/16 */
    SWEEP("ld1 {v0.2d-v3.2d}, [%0]");  /* read 64/8 */
    SWEEP("ld2 {v0.4s, v1.4s}, [%0]"); /* read 32/4 */
    SWEEP("ld4 {v0.8h-v3.8h}, [%0]");  /* read 64/2 */
    SWEEP("stp x2, x3, [%0]");         /* write 16/8 */
    SWEEP("stp q0, q1, [%0]");         /* write 32/16 */
    SWEEP("st2 {v0.4s, v1.4s}, [%0]"); /* write 32/4 */
    SWEEP("st4 {v0.8h-v3.8h}, [%0]");  /* write 64/2 */
}

/* Valgrind drops a load whose register is dead. */
static void unused_halves(void)
{
    SWEEP("ldp x2, x3, [%0]; mov x2, #0"); /* read 16/8 */
    SWEEP("ldp x2, x3, [%0]; mov x3, #0"); /* read 16/8 */
    SWEEP("ldp x2, xzr, [%0]");            /* read 16/8 */
    SWEEP("ldp xzr, x3, [%0]");            /* read 16/8 */
    SWEEP("ldr xzr, [%0]");                /* read 8 */
}

/* Some versions of Valgrind cannot decode these. */
static void newer_and_rarer(void)
{
    SWEEP_BY(8, "ldapr x2, [%0]");  /* read 8 */
    SWEEP_BY(4, "stlur w2, [%0]");  /* write 4 */
    SWEEP("stnp x2, x3, [%0]");     /* write 16/8 */
    SWEEP_BY(64, "dc zva, %0");     /* write 64 */
}

#define SWAP_PAIR "1: ldxp x2, x3, [%0]; stxp w4, x2, x3, [%0]; cbnz w4, 1b"

/* Valgrind adds a load to each of these. */
static void exclusives_and_atomics(void)
{
    SWEEP_BY(8, "1: ldxr x2, [%0]; stxr w3, x2, [%0]; cbnz w3, 1b"); /* read 8, write 8 */
    SWEEP_BY(16, SWAP_PAIR);                                         /* read 16/8, write 16/8 */
    SWEEP_BY(8, "clrex; stxr w3, x2, [%0]");                         /* nothing */
    SWEEP_BY(4, "ldadd w2, w3, [%0]");                               /* read 4, write 4 */
    SWEEP_BY(8, "swp xzr, x3, [%0]");                                /* read 8, write 8 */
    SWEEP_BY(8, "mov x2, #0; cas x2, xzr, [%0]");                    /* read 8, write 8 */
    SWEEP_BY(8, "mov x2, #1; cas x2, xzr, [%0]");                    /* read 8 */
}

int main(void)
{
    every_size();
    pairs_and_structures();
    unused_halves();
    newer_and_rarer();
    exclusives_and_atomics();
    return 0;
}
