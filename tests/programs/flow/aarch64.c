/* Instructions whose bytes Valgrind's intermediate code gets wrong. */
#include "probe.h"

#define RUN(code, address) __asm__ volatile(code : : "r"(address) : "memory", "x9", "x10", "v0", "v1", "v2", "v3")

static void pairs(char *p)
{
    RUN("stp q0, q1, [%0]", p);                /* @pair */
    RUN("st3 {v0.8b-v2.8b}, [%0]", p + 24);    /* @structure */
    RUN("ld4 {v0.16b-v3.16b}, [%0]", p);       /* @wide */
    RUN("ldp x9, xzr, [%0]", p + 16);          /* @half-dead */
}

static void exclusives(char *p)
{
    STORE(64, p);                                                     /* @old */
    RUN("ldxr x9, [%0]; clrex; stxr w10, x9, [%0]", p);               /* @failed-exclusive */
    RUN("mov x9, #2; cas x9, x10, [%0]", p);                          /* @failed-swap */
    RUN("mov x9, #1; cas x9, x10, [%0]", p);                          /* @swap */
    RUN("1: ldxr x9, [%0]; stxr w10, x9, [%0]; cbnz w10, 1b", p);     /* @exclusive */
    RUN("ldadd x9, x10, [%0]", p);                                    /* @add */
    LOAD(64, p);                                                      /* @new */
}

int main(void)
{
    pairs(fresh(PAGE));
    exclusives(fresh(PAGE));
    return 0;
}
