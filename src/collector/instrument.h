/* Rewrites a block so that each execution stages a run, and describes the block to the engine.
 *
 * The block reserves its whole run on entry, with the first exit's id in the header, and changes
 * that id whenever it passes an exit. So a run is whole at every exit, and is there after a fault.
 */
#pragma once

#include "collector/core.h"

/* Takes flat code that has not been optimised, and still has every load. */
IRSB *instrument_block(IRSB *block);
