/* The counts of bytes between writers and readers, and the tables that they are saved to.
 *
 * Each end is a party: an actor or a use of data, together with a thread, in one number. In thread
 * 1 that is just the id of the actor or use, so a program with one thread needs no lookups. */
#pragma once

#include "base/tally.h"
#include "engine/analysis.h"

#define PARTY_BITS 29
#define PARTY_LISTED (UINT32_C(1) << (PARTY_BITS - 1))

/* Who had not read a byte since it was written. Only `transfer` tells. */
enum novelty {
    NEW_TO_FUNCTION = 1,
    NEW_TO_HOST = 2, /* the function that the reader is inlined into */
    NEW_TO_THREAD = 4,
};

struct party {
    uint32_t id;
    uint32_t thread; /* 0 for the writer of bytes that nobody wrote */
};

struct flows {
    struct process *process;
    GArray *parties;       /* struct party, by what a party has besides PARTY_LISTED */
    struct tally listed;   /* thread and id to party */
    struct tally bytes[2]; /* by flows_key(); the second has the readers that are uses */
    uint32_t batch_parties[BATCH_CAPACITY];
};

/* Who made each access of a batch. Only the array for its direction has an access's party. */
struct batch_parties {
    const uint32_t *writers, *readers;
    bool by_use;
};

HOT_INLINE uint64_t flows_key(uint32_t writer, uint32_t reader, unsigned novelty)
{
    return tally_pair(novelty << PARTY_BITS | writer, reader);
}

void flows_init(struct flows *flows, struct process *process);
void flows_deinit(struct flows *flows);

uint32_t flows_party(struct flows *flows, uint32_t id, uint32_t thread);
struct party flows_party_of(const struct flows *flows, uint32_t party);
/* The writer of bytes that are in no known mapping. */
uint32_t flows_unknown_writer(struct flows *flows);
/* The result is valid until the next call. */
struct batch_parties flows_batch_parties(struct flows *flows, const struct batch *batch);

void flows_save(struct flows *flows, struct profile_writer *writer, int64_t part);
void flows_zero(struct flows *flows);
