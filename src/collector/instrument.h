/* Rewrites a path, which is often just one block, so that each execution stages a run, and
 * describes its blocks to the engine.
 *
 * The code reserves its whole run on entry, with the first exit's id in the header, and changes
 * that id whenever it passes an exit. So a run is whole at every exit, and is there after a fault.
 */
#pragma once

#include "collector/paths.h"

/* The blocks still have every load. If `is_sampled`, their runs may make them hot. */
IRSB *instrument_path(const struct path *path, bool is_sampled);
