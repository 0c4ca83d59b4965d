/* The unwind tables: frame rules, and the bounds of functions in code that has no symbols. */
#pragma once

#include "debuginfo/binary_state.h"

void unwind_destroy(struct unwind *unwind);

/* The code that the .eh_frame entry at the address describes, or null. */
const struct span *unwind_span_at(struct binary *binary, uint64_t address);
