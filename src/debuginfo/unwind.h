/* The unwind tables: frame rules, and the bounds of functions in code that has no symbols. */
#pragma once

#include "debuginfo/binary_state.h"

void unwind_destroy(struct unwind *unwind);

/* Of struct span: the code that each entry of .eh_frame describes. */
GArray *unwind_spans(struct binary *binary);
