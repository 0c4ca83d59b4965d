/* Drops the saving of condition flags that nothing will read.
 *
 * So that a program can resume after a fault, Valgrind brings every register up to date before each
 * access. For the flags that is up to four stores per arithmetic instruction, and nearly always a
 * later instruction sets them anew before any reads them. */
#pragma once

#include "collector/core.h"

/* Whether the block sets the flags before it reads them. */
bool flags_are_dead_before(const IRSB *block);

/* `dead_after` is about wherever the block's last instruction leads. */
void flags_drop_dead_saves(IRSB *block, bool dead_after);
/* Must follow once the block has been optimised. */
void flags_finish(IRSB *block);
