/* Chooses the blocks that are translated together with a hot one: the path that execution usually
 * takes from it, through jumps, calls, their returns and several trips round a loop.
 *
 * Valgrind ends a translation at each branch. A path instead keeps values in registers from block
 * to block, and stages one run for them all. */
#pragma once

#include "collector/core.h"
#include "stream/events.h"

/* Flat, unoptimised blocks that share one set of temporaries. */
struct path {
    int length;
    IRSB *blocks[PATH_MAX_BLOCKS];
};

/* The segment that holds the address, if paths may lie in it; else null. */
const NSegment *paths_segment(Addr address);

/* For the block that is being translated. False if it has to be translated alone. */
bool paths_choose(const VexTranslateArgs *arguments, struct path *path_ret);

/* Whether the block that Valgrind's front end is working on is one of a path's. */
bool paths_are_decoding(void);
