/* The collector's part in Valgrind's translation of a block, and the switch for instrumentation. */
#pragma once

#include "collector/core.h"

void translation_init(void);

/* These two are not for while translated code runs, or is about to. */

/* Makes instrumentation what the channel asks for. */
void translation_follow_channel(void);
/* Has the blocks that became hot translated again, as paths. */
void translation_discard_hot(void);
