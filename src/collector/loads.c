#include "collector/loads.h"

#include "collector/ir.h"

static bool is_load(const IRStmt *statement)
{
    return statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Load;
}

int loads_count(const IRSB *block)
{
    int count = 0;
    for (int i = 0; i < block->stmts_used; i++)
        count += is_load(block->stmts[i]);
    return count;
}

IRSB *loads_copy(const IRSB *block, bool keeps_all)
{
    IRSB *copy = LibVEX_Alloc(sizeof *copy);
    *copy = *block;
    copy->stmts_size = (1 + keeps_all) * block->stmts_used + 1;
    copy->stmts = LibVEX_Alloc(copy->stmts_size * sizeof(IRStmt *));
    copy->stmts_used = 0;
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        copy->stmts[copy->stmts_used++] = statement;
        if (keeps_all && is_load(statement))
            copy->stmts[copy->stmts_used++] =
                IRStmt_Put(THREAD_WORD(discarded), IRExpr_RdTmp(statement->Ist.WrTmp.tmp));
    }
    return copy;
}
