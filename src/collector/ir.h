/* Shorthands for building Valgrind's intermediate code, which must be flat: the operands of every
 * expression and statement are temporaries or constants. */
#pragma once

#include "collector/core.h"

/* Words that the collector keeps for each thread, beside its registers. */
struct thread_words {
    uint64_t *cursor;
    const uint64_t *flush_limit;
    /* While a hook that stores its result is running: where it returns to, and where it stores. */
    uint64_t watched_frame;
    const uint64_t *watched_result;
    uint64_t discarded[4]; /* takes values that nothing needs */
};

/* They are in the first shadow of the guest state. */
#define THREAD_WORD(name) ((int)(sizeof(VexGuestArchState) + offsetof(struct thread_words, name)))

static inline IRExpr *ir_word(uint64_t value)
{
    return IRExpr_Const(IRConst_U64(value));
}

static inline IRExpr *ir_get(int offset)
{
    return IRExpr_Get(offset, Ity_I64);
}

static inline bool ir_is_word(const IRExpr *atom)
{
    return atom->tag == Iex_Const && atom->Iex.Const.con->tag == Ico_U64;
}

/* The value of a constant word, else 0. */
static inline uint64_t ir_constant(const IRExpr *atom)
{
    return ir_is_word(atom) ? atom->Iex.Const.con->Ico.U64 : 0;
}

/* The index of the first instruction's mark, and its address. */
int ir_first_mark(const IRSB *block);
uint64_t ir_block_address(const IRSB *block);
int ir_count(const IRSB *block, IRStmtTag tag);

/* Appends statements that compute an expression, flat or not, and returns the atom that holds it.
 */
IRExpr *ir_atom(IRSB *out, IRExpr *expression);

/* Appends a call that is made only if the guard holds. */
IRDirty *ir_call_if(IRSB *out, IRExpr *guard, const char *name, void *function, IRExpr **arguments);
/* Declares that a call reads and writes a part of the guest state. */
void ir_call_modifies(IRDirty *call, int offset, int size);
