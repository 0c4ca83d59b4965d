#include "collector/flags.h"

#include "collector/arch.h"

static bool is_flags(int offset)
{
    return offset >= arch.flags_offset && offset < arch.flags_offset + 4 * (int)sizeof(uint64_t);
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

void flags_drop_dead_saves(IRSB *block)
{
    bool live_after = true;
    bool reads = false;
    bool sets = false;
    int end = block->stmts_used;
    for (int i = end - 1; i >= 0; i--) {
        const IRStmt *statement = block->stmts[i];
        reads |= may_read_flags(statement);
        sets |= statement->tag == Ist_Put && statement->Ist.Put.offset == arch.flags_offset;
        if (statement->tag != Ist_IMark)
            continue;
        for (int j = i; sets && !reads && !live_after && j < end; j++)
            if (block->stmts[j]->tag == Ist_Put && is_flags(block->stmts[j]->Ist.Put.offset))
                block->stmts[j] = IRStmt_NoOp();
        live_after = reads || (live_after && !sets);
        reads = sets = false;
        end = i;
    }
}
