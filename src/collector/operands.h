/* The memory operands of one machine instruction, recovered from Valgrind's intermediate code.
 *
 * That code splits some operands into pieces, repeats others and invents a few. The pieces are
 * gathered here, corrected by the architecture's file, which knows the opcodes, and merged. */
#pragma once

#include "collector/core.h"
#include "stream/events.h"

#define MAX_PIECES 80

/* A value as `root` plus a constant; a constant alone has no root. */
struct sum {
    IRExpr *root;
    int64_t offset;
};

struct piece {
    struct sum address;
    IRExpr *guard;           /* null if it always happens; need not be flat */
    int statement;           /* the one that makes it */
    struct access_form form; /* its address is filled in when the block is instrumented */
};

struct operands {
    const uint8_t *code;
    const IRSB *block;
    int first_statement, last_statement;
    bool repeats;
    int count;
    struct piece pieces[MAX_PIECES];
};

/* Gathers the pieces that the statement at an index makes. */
void operands_gather(struct operands *operands, int index);
void operands_remove(struct operands *operands, int index);
/* Joins pieces of one direction that have the same root and guard, and that touch or overlap. */
void operands_merge(struct operands *operands);

static inline bool piece_is_write(const struct piece *piece)
{
    return piece->form.flags & ACCESS_WRITE;
}
