/* What the engine knows of each architecture. */
#pragma once

#include "stream/events.h"

struct machine {
    const char *name;
    uint8_t stack_register; /* by DWARF number */
    uint8_t frame_register;
    uint8_t return_address_size; /* what a call pushes */
    /* The kind of an instruction that Valgrind cannot run; null for one that is meant to trap. */
    const struct extension *(*classify)(const uint8_t *code);
};

struct extension {
    const char *instruction; /* "an AVX-512 instruction" */
    const char *flag;        /* keeps a compiler from using it */
};

extern const struct machine machines[ARCHITECTURES];
