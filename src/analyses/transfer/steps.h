/* What an access does to a byte in a given state, remembered so that it is worked out seldom.
 *
 * A step is a state and an action. The memo keeps the state that follows and counts the bytes that
 * have taken the step; they reach the flows and the waste when the entry is replaced or settled. */
#pragma once

#include "analyses/flow/flows.h"
#include "analyses/transfer/states.h"
#include "analyses/transfer/waste.h"

/* An action is a party, a routine shifted by ACTION_ROUTINE, and flags; with none it is a read. */
#define ACTION_ROUTINE PARTY_BITS
#define ACTION_WRITE (UINT64_C(4) << PARTY_BITS)
#define ACTION_AGAIN (UINT64_C(8) << PARTY_BITS) /* the same call has written the byte before */
#define ACTION_FREE (UINT64_C(16) << PARTY_BITS)
#define ACTION_COUNTED (UINT64_C(32) << PARTY_BITS)
#define ACTION_BY_USE (UINT64_C(64) << PARTY_BITS) /* a reader's party is a use, not an actor */
#define ACTION_BITS (64 - STATE_BITS)

#define MEMO_BITS 17

struct step {
    uint64_t key;  /* the state above the action; 0 if free */
    uint32_t next; /* the state, above which is a read's enum novelty */
    uint32_t bytes;
};

struct steps {
    struct step *memo;
    struct flows flows;
    struct states states;
    struct waste waste;
    /* A reader is a function, the function that it is inlined into, or a thread. */
    struct tally readers; /* their numbers, from 1 */
    GArray *readers_of_places;
};

void steps_init(struct steps *steps, struct process *process);
void steps_deinit(struct steps *steps);

/* Brings the flows and the waste up to date, and empties the memo. */
void steps_settle(struct steps *steps);

uint32_t steps_take_slowly(struct steps *steps, struct step *step, uint64_t key, uint32_t size);

/* Returns the next state of the bytes. For a write, all states that have been read are alike, and
 * should be given as 0. */
HOT_INLINE uint32_t steps_take(struct steps *steps, struct step *memo, uint32_t state,
                               uint64_t action, uint32_t size)
{
    uint64_t key = (uint64_t)state << ACTION_BITS | action;
    struct step *step = &memo[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMO_BITS)];
    uint32_t bytes;
    if (__builtin_expect(step->key != key || __builtin_add_overflow(step->bytes, size, &bytes), 0))
        return steps_take_slowly(steps, step, key, size);
    step->bytes = bytes;
    return step->next % (1U << STATE_BITS);
}
