/* Instructions whose bytes Valgrind's intermediate code gets wrong. */
#include "probe.h"

#define RUN(code, ...) __asm__ volatile(code : : __VA_ARGS__ : "memory", "cc", "xmm0", "xmm1", "xmm2")
#define STRING(code, to, from, count) do { void *d = (to), *s = (from); size_t c = (count); __asm__ volatile(code : "+D"(d), "+S"(s), "+c"(c) : "a"(0) : "memory", "cc"); } while (0)

static const int three_lanes[8] = {-1, 0, 0, -1, 0, 0, 0, -1};
static const int indices[8] = {0, 1, 2, 0, 4, 5, 6, 20};
#define SET_MASK() RUN("vmovdqu %0, %%ymm1; vmovdqu %1, %%ymm2", "m"(three_lanes), "m"(indices))

static void vectors(char *p)
{
    RUN("vmovdqu %%ymm0, 5(%0)", "r"(p));               /* @vector */
    STORE(8, p + 20);                                   /* @speck */
    RUN("vfmadd231ps 1(%0), %%ymm1, %%ymm0", "r"(p));   /* @fused */
}

static void masks(char *p)
{
    FILL(p, 128); /* @backdrop */
    SET_MASK();
    RUN("vpmaskmovd (%0), %%ymm1, %%ymm0", "r"(p));     /* @masked-load */
    RUN("vpmaskmovd %%ymm0, %%ymm1, (%0)", "r"(p));     /* @masked-store */
    SCAN(p, 32);                                        /* @after-lanes */
    RUN("maskmovdqu %%xmm1, %%xmm0", "D"(p + 32));      /* @masked-bytes */
    SCAN(p + 32, 16);                                   /* @after-bytes */
    RUN("vpgatherdd %%ymm1, (%0,%%ymm2,4), %%ymm0", "r"(p)); /* @gather */
}

static void modifying(char *p)
{
    STORE(32, p);                                       /* @old */
    RUN("andl $0, (%0)", "r"(p));                       /* @clear */
    RUN("lock cmpxchg %1, (%0)", "r"(p), "r"(1), "a"(0)); /* @swap */
    LOAD(32, p);                                        /* @new */
    RUN("bt %1, %1; prefetcht0 (%0)", "r"(p), "r"(3));  /* @no-access */
}

static void strings(char *p)
{
    STRING("rep stosq", p, NULL, 512);                  /* @stos */
    STRING("rep movsb", p + PAGE, p, 0);                /* @movs-none */
    STRING("rep movsb", p + PAGE, p, 1);                /* @movs-one */
    STRING("rep movsb", p + PAGE, p, PAGE);             /* @movs-page */
    STORE(8, p + 9);                                    /* @difference */
    STRING("repe cmpsb", p + PAGE, p, 100);             /* @cmps */
    STRING("rep movsb", p + 1, p, 8);                   /* @movs-overlap */
}

/* The last 96 of fxsave's 512 bytes are reserved or left to software. */
static void state(char *p)
{
    FILL(p + 416, 96);                                  /* @tail */
    RUN("fxsave (%0)", "r"(p));                         /* @fxsave */
    SCAN(p + 160, 352);                                 /* @saved */
}

int main(void)
{
    vectors(fresh(PAGE));
    masks(fresh(PAGE));
    modifying(fresh(PAGE));
    strings(fresh(2 * PAGE));
    state(fresh(PAGE));
    return 0;
}
