/* PLT stubs, and the GOT slots through which a binary calls other binaries and its own ifuncs. */
#pragma once

#include "debuginfo/binary_state.h"

/* Stubs cover the PLT sections without a gap. */
struct stub {
    struct span span;
    const char *target; /* mangled and not interned; null for the code that serves lazy binding */
};

void imports_destroy(struct imports *imports);

const struct stub *stub_at(struct binary *binary, uint64_t address); /* or null */
