/* What is known, at translation time, of the values in the block being instrumented. Statements are
 * followed in order; questions are about atoms defined so far. */
#pragma once

#include "collector/operands.h"

void values_begin_path(const IRTypeEnv *temporaries);
void values_begin_block(void);
void values_follow(const IRStmt *statement);
/* The temporary holds what access number `access` of the block read. */
void values_set_loaded(IRTemp temporary, int access);

/* Addresses with the same root need only one word in a run. */
struct sum values_sum(IRExpr *atom);
struct origin values_origin(const IRExpr *atom);
/* The expression that defines an atom, or the atom itself if there is none. */
IRExpr *values_definition(IRExpr *atom);
/* The atom in a register, by DWARF number, or null if the block has not touched it. */
IRExpr *values_register(int number);

/* Whether two roots or guards, which may be null, are known to be the same. */
bool values_same(const IRExpr *one, const IRExpr *other);
