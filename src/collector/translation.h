/* The collector's part in Valgrind's translation of a block, and the switch for instrumentation. */
#pragma once

#include "collector/core.h"

void translation_init(void);
/* Makes instrumentation what the channel asks for. Not while translated code runs or is about to.
 */
void translation_follow_channel(void);
