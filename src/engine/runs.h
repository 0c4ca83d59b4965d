/* The engine's hot loop: turns runs into accesses, counts and calls. */
#pragma once

#include "engine/calls.h"

/* Takes runs until the next record is not a whole, known run, and returns where that is. */
const uint64_t *runs_take(struct calls *calls, const uint64_t *next, const uint64_t *end);

/* Takes the run that a fault at `address` cut short. False if the record is no known run. */
bool runs_take_cut(struct calls *calls, struct plans *plans, const uint64_t *run, uint64_t address);
