#include "collector/ir.h"

int ir_first_mark(const IRSB *block)
{
    int index = 0;
    while (block->stmts[index]->tag != Ist_IMark)
        index++;
    return index;
}

uint64_t ir_block_address(const IRSB *block)
{
    return block->stmts[ir_first_mark(block)]->Ist.IMark.addr;
}

int ir_count(const IRSB *block, IRStmtTag tag)
{
    int count = 0;
    for (int i = 0; i < block->stmts_used; i++)
        count += block->stmts[i]->tag == tag;
    return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): expressions here are a few levels deep */
IRExpr *ir_atom(IRSB *out, IRExpr *expression)
{
    switch (expression->tag) {
    case Iex_RdTmp:
    case Iex_Const:
        return expression;
    case Iex_Unop:
        expression = IRExpr_Unop(expression->Iex.Unop.op, ir_atom(out, expression->Iex.Unop.arg));
        break;
    case Iex_Binop: {
        IRExpr *left = ir_atom(out, expression->Iex.Binop.arg1);
        IRExpr *right = ir_atom(out, expression->Iex.Binop.arg2);
        expression = IRExpr_Binop(expression->Iex.Binop.op, left, right);
        break;
    }
    case Iex_ITE: {
        IRExpr *condition = ir_atom(out, expression->Iex.ITE.cond);
        IRExpr *if_true = ir_atom(out, expression->Iex.ITE.iftrue);
        expression = IRExpr_ITE(condition, if_true, ir_atom(out, expression->Iex.ITE.iffalse));
        break;
    }
    default:
        tl_assert(expression->tag == Iex_Get);
    }
    IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, expression));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

IRDirty *ir_call_if(IRSB *out, IRExpr *guard, const char *name, void *function, IRExpr **arguments)
{
    IRDirty *call = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(function), arguments);
    call->guard = ir_atom(out, guard);
    addStmtToIRSB(out, IRStmt_Dirty(call));
    return call;
}

void ir_call_modifies(IRDirty *call, int offset, int size)
{
    call->nFxState = 1;
    call->fxState[0].fx = Ifx_Modify;
    call->fxState[0].offset = offset;
    call->fxState[0].size = size;
    call->fxState[0].nRepeats = 0;
    call->fxState[0].repeatLen = 0;
}
