#include "collector/hooks.h"

#include "collector/arch.h"
#include "collector/ir.h"
#include "collector/output.h"
#include "collector/threads.h"

static WordFM *hooks; /* address to stores_result */

void hooks_add_from_reply(void)
{
    if (!hooks)
        hooks = VG_(newFM)(VG_(malloc), "bandsaw.hooks", VG_(free), NULL);
    for (uint64_t i = 0; i < VG_MIN(channel->hook_count, CHANNEL_MAX_HOOKS); i++)
        VG_(addToFM)(hooks, channel->hooks[i].address, channel->hooks[i].stores_result);
}

void hooks_forget(uint64_t address, uint64_t size)
{
    while (hooks) {
        UWord first;
        VG_(initIterAtFM)(hooks, address);
        bool found = VG_(nextIterFM)(hooks, &first, NULL) && first - address < size;
        VG_(doneIterFM)(hooks);
        if (!found)
            return;
        VG_(delFromFM)(hooks, NULL, NULL, first);
    }
}

bool hooks_find(uint64_t address, bool *stores_result_ret)
{
    UWord stores_result = false;
    bool found = hooks && VG_(lookupFM)(hooks, NULL, &stores_result, address);
    *stores_result_ret = stores_result;
    return found;
}

void hooks_watch_result(IRSB *out)
{
    IRExpr *frame = IRExpr_Binop(Iop_Add64, ir_get(arch.stack_pointer_offset),
                                 ir_word(arch.return_address_size));
    addStmtToIRSB(out, IRStmt_Put(THREAD_WORD(watched_frame), ir_atom(out, frame)));
    addStmtToIRSB(out, IRStmt_Put(THREAD_WORD(watched_result),
                                  ir_atom(out, ir_get(arch.argument_offsets[0]))));
}

static void fetch_stored_result(uint64_t *result)
{
    struct thread_words *words = threads_running();
    bool succeeded = (uint32_t)*result == 0 &&
                     VG_(am_is_valid_for_client)((Addr)words->watched_result, 8, VKI_PROT_READ);
    *result = succeeded ? *words->watched_result : 0;
    words->watched_frame = 0;
}

void hooks_check_return(IRSB *out, IRExpr *stack_pointer, IRExpr *result)
{
    IRExpr *is_watched =
        IRExpr_Binop(Iop_CmpEQ64, stack_pointer, ir_get(THREAD_WORD(watched_frame)));
    IRDirty *call = ir_call_if(out, is_watched, "fetch_stored_result", fetch_stored_result,
                               mkIRExprVec_1(result));
    ir_call_modifies(call, THREAD_WORD(watched_frame), 2 * sizeof(uint64_t));
}
