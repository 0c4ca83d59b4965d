/* Answers binary_range_at and binary_position_at from the other parts, and interns the answers.
 *
 * An address is described by the first of these that covers it: a PLT stub, a DIE, a symbol, an
 * entry of the unwind tables. */
#pragma once

struct regions;

void regions_destroy(struct regions *regions);
