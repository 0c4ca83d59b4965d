/* Valgrind's optimiser deletes a load whose value is not needed. The machine makes it, and programs
 * rely on its fault: Go's checks for nil do, and the JVM's polls. */
#pragma once

#include "collector/core.h"

int loads_count(const IRSB *block);

/* A copy that the optimiser may change. With `keeps_all`, it has a use for every load. */
IRSB *loads_copy(const IRSB *block, bool keeps_all);
