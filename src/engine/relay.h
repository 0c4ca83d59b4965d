/* Runs one analysis on a second thread, a few batches behind the others. The analysis gets copies
 * of what it needs of each batch, and the changes in between.
 *
 * The thread starts once there is enough to do. Whenever the engine would have to wait for it, the
 * engine does the work itself, so one core is enough. */
#pragma once

#include "engine/analysis.h"

struct relay;

struct relay *relay_create(struct analysis *analysis);
/* Leaves the analysis up to date. */
void relay_destroy(struct relay *relay);

void relay_batch(struct relay *relay, const struct batch *batch);
void relay_change(struct relay *relay, const struct change *change);

/* Brings the analysis up to date, and leaves it to the caller until the next batch or change. */
void relay_settle(struct relay *relay);
/* The same, and ends the thread, which a forked child would lack. */
void relay_rest(struct relay *relay);
