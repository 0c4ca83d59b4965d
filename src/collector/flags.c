#include "collector/flags.h"

#include "collector/arch.h"

#define FLAGS_WORDS 4

static bool is_flags(int offset)
{
    return offset >= arch.flags_offset &&
           offset < arch.flags_offset + FLAGS_WORDS * (int)sizeof(uint64_t);
}

/* Flags are read through helper calls, and an instruction that only may set them, such as a shift
 * by a register, saves an operation that is no constant. */
static bool may_read_flags(const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *data = statement->Ist.WrTmp.data;
        return data->tag == Iex_CCall || (data->tag == Iex_Get && is_flags(data->Iex.Get.offset));
    }
    case Ist_Put:
        return statement->Ist.Put.offset == arch.flags_offset &&
               statement->Ist.Put.data->tag != Iex_Const;
    default:
        return statement->tag == Ist_Exit || statement->tag == Ist_Dirty;
    }
}

static bool sets_flags(const IRStmt *statement)
{
    return statement->tag == Ist_Put && statement->Ist.Put.offset == arch.flags_offset;
}

bool flags_are_dead_before(const IRSB *block)
{
    bool sets = false;
    for (int i = 0; i < block->stmts_used && !(sets && block->stmts[i]->tag == Ist_IMark); i++) {
        if (may_read_flags(block->stmts[i]))
            return false;
        sets |= sets_flags(block->stmts[i]);
    }
    return sets;
}

/* A conditional jump needs the flags' values, but not that they are saved. The optimiser passes on
 * the values, and drops the saves when it sees these later ones, which flags_finish() drops in
 * turn. Nothing else saves flags as floating-point numbers. */
static void overwrite_before_jump(IRSB *block)
{
    IRStmt *jump = block->stmts[--block->stmts_used];
    for (int i = 0; i < FLAGS_WORDS; i++)
        addStmtToIRSB(block, IRStmt_Put(arch.flags_offset + i * (int)sizeof(uint64_t),
                                        IRExpr_Const(IRConst_F64i(0))));
    addStmtToIRSB(block, jump);
}

void flags_finish(IRSB *block)
{
    for (int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_Put && is_flags(statement->Ist.Put.offset) &&
            typeOfIRExpr(block->tyenv, statement->Ist.Put.data) == Ity_F64)
            block->stmts[i] = IRStmt_NoOp();
    }
}

void flags_drop_dead_saves(IRSB *block, bool dead_after)
{
    bool live_after = !dead_after;
    bool reads = false;
    bool sets = false;
    int end = block->stmts_used;
    for (int i = end - 1; i >= 0; i--) {
        const IRStmt *statement = block->stmts[i];
        reads |= may_read_flags(statement);
        sets |= sets_flags(statement);
        if (statement->tag != Ist_IMark)
            continue;
        for (int j = i; sets && !reads && !live_after && j < end; j++)
            if (block->stmts[j]->tag == Ist_Put && is_flags(block->stmts[j]->Ist.Put.offset))
                block->stmts[j] = IRStmt_NoOp();
        live_after = reads || (live_after && !sets);
        reads = sets = false;
        end = i;
    }
    const IRStmt *last = block->stmts[block->stmts_used - 1];
    if (dead_after && last->tag == Ist_Exit && last->Ist.Exit.jk == Ijk_Boring)
        overwrite_before_jump(block);
}
