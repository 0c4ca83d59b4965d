/* What an action does to bytes in a given state: their next state, their flow and their fate. */
#pragma once

#include "analyses/flow/flows.h"
#include "analyses/transfer/states.h"
#include "analyses/transfer/waste.h"

/* An agent is a party, a routine shifted by AGENT_ROUTINE, and maybe this flag. With it, a write is
 * to bytes that the same call has written before, and a read is none but frees the bytes. */
#define AGENT_ROUTINE PARTY_BITS
#define AGENT_SPECIAL (UINT32_C(4) << AGENT_ROUTINE)

struct steps {
    struct flows flows;
    struct states states;
    struct waste waste;
    /* A reader is a function, the function that it is inlined into, or a thread. */
    struct tally readers; /* their numbers, from 1 */
    GArray *readers_of_places;
};

void steps_init(struct steps *steps, struct process *process, GError **error);
void steps_deinit(struct steps *steps);

/* The shadow's step function, whose context is a struct steps. */
uint32_t steps_take(void *context, uint32_t state, uint32_t action, uint32_t bytes);
