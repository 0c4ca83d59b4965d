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
    /* Readers are numbered from 1 as they first read. */
    uint32_t reader_count;
    GArray *place_roles;      /* struct place_role by place */
    GArray *function_readers; /* struct function_readers by function */
    struct tally thread_readers;
};

void steps_init(struct steps *steps, struct process *process, GError **error);
void steps_deinit(struct steps *steps);

/* The shadow's step function, whose context is a struct steps. */
uint32_t steps_take(void *context, uint32_t state, uint32_t action, uint32_t bytes);
