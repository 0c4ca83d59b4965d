/* A program image's start and end, and what happens at fork and exec. */
#pragma once

#include "collector/core.h"

void process_init(void);
void process_start(void);
void process_end(Int status);
