/* Reads a routine's statement marks from the line table.
 *
 * GCC and Go mark the point where each statement begins, even one that has no instruction of its
 * own, and keep the mark in place when instructions move. LLVM marks every change of line, which
 * says nothing more than the instructions do, so such marks are left out. */
#pragma once

#include "analyses/counts/routine.h"

/* Sets `is_optimised`, `statements`, `marked` and `working` for the routine's present nodes. May
 * add places. */
void routine_read_statements(struct routine_graph *routine, struct places *places);
