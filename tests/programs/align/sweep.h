/* Runs one instruction at every offset of a cache line, the last line of a page. */
#pragma once

static char pages[3 * 4096] __attribute__((aligned(4096)));

/* The instruction names its address as %0. An instruction that faults on a misaligned address gets
 * a step above 1. */
#define SWEEP_BY(step, instruction)                                                                \
    for (int offset = 0; offset < 64; offset += step) {                                            \
        char *address = pages + 4096 - 64 + offset;                                                \
        __asm__ volatile(instruction : "+r"(address) : : "memory", "cc", CLOBBERS);                \
    }

#define SWEEP(instruction) SWEEP_BY(1, instruction)
