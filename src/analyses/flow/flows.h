/* The counts of bytes between writers and readers, and the tables that they are saved to.
 *
 * Each end is a party: an actor or a use of data, together with a thread, in one number. An actor
 * in thread 1 is its own party, so a program with one thread needs no lookups. */
#pragma once

#include "analyses/flow/shadow.h"

#define PARTY_BITS VALUE_BITS
#define PARTY_LISTED (UINT32_C(1) << (PARTY_BITS - 1))
#define PARTY_USE (PARTY_LISTED / 2)

/* Who had not read a byte since it was written. Only `transfer` tells. */
enum novelty {
    NEW_TO_FUNCTION = 1,
    NEW_TO_HOST = 2, /* the function that the reader is inlined into */
    NEW_TO_THREAD = 4,
};

struct party {
    uint32_t actor;
    uint32_t thread; /* 0 for the writer of bytes that nobody wrote */
    uint32_t object; /* or 0 */
};

struct flows {
    struct process *process;
    GError **error;
    GArray *listed; /* uint64_t: a thread, plus 1, and the party that it has in thread 1 */
    struct tally listed_parties; /* by those */
    struct tally bytes;          /* by novelty, writer and reader */
    struct tally_queue queue;
    uint32_t batch_parties[BATCH_ROOM];
};

/* `error` is set if there are ever too many parties. */
void flows_init(struct flows *flows, struct process *process, GError **error);
void flows_deinit(struct flows *flows);

uint32_t flows_party(struct flows *flows, uint32_t actor, uint32_t thread);
struct party flows_party_of(const struct flows *flows, uint32_t party);
/* The writer of bytes that are in no known mapping. */
uint32_t flows_unknown_writer(struct flows *flows);
/* The party of each access; valid until the next call. */
const uint32_t *flows_batch_parties(struct flows *flows, const struct batch *batch);

/* A shadow's agent has its party in the low bits. */
static inline uint32_t action_party(uint32_t action)
{
    return action % (1U << PARTY_BITS);
}

static inline void flows_add(struct flows *flows, uint32_t writer, uint32_t reader,
                             unsigned novelty, uint32_t bytes)
{
    tally_add_later(&flows->bytes, &flows->queue,
                    tally_pair(novelty << PARTY_BITS | writer, reader), bytes);
}

void flows_save(struct flows *flows, struct profile_writer *writer, int64_t part);
void flows_zero(struct flows *flows);
