/* The functions whose arguments and results the engine wants to see. */
#pragma once

#include "collector/core.h"
#include "stream/events.h"

/* Takes those in the engine's latest reply. */
void hooks_add_from_reply(void);
void hooks_forget(uint64_t address, uint64_t size);
bool hooks_find(uint64_t address, bool *stores_result_ret);

/* Appends code for the entry of a hook that stores its result. */
void hooks_watch_result(IRSB *out);
/* Appends code for a return, which replaces the word at `result` if a watched hook is ending. */
void hooks_check_return(IRSB *out, IRExpr *stack_pointer, IRExpr *result);
