/* What `transfer` knows of a byte: who wrote it, and who has read it since.
 *
 * Equal states share one id, which is what the shadow holds. Readers are a sparse bitmap, so a
 * state does not depend on the order of the reads. States that no byte has any more are freed. */
#pragma once

#include "analyses/flow/shadow.h"

#define WORD_READERS 42

struct state {
    uint32_t id;
    uint32_t hash;
    uint32_t writer; /* a party */
    uint32_t write;  /* what to charge if the byte dies unread (see waste.h); else 0 */
    uint32_t length;
    bool is_pinned;
    /* In ascending order: a bitmap of WORD_READERS readers, under the number of that word. */
    uint64_t readers[];
};

#define STATE_ALIGNMENT sizeof(uint64_t)

struct state_slot {
    uint32_t hash;
    uint32_t id; /* 0 if free */
};

struct states {
    /* The states, one after another; the next is drafted at the end. */
    char *arena;
    size_t bytes, room, collect_at;
    uint32_t *offsets; /* by id / 2, in STATE_ALIGNMENTs; 0 if free */
    uint32_t last_taken, highest_taken;
    struct state_slot *slots; /* open addressing */
    size_t count, slot_count;
};

void states_init(struct states *states);
void states_deinit(struct states *states);

/* An id tells whether its state has a `write`. */
#define STATE_UNREAD 1U

/* Valid until the next state is made. */
static inline const struct state *states_get(const struct states *states, uint32_t id)
{
    return (const struct state *)(states->arena + states->offsets[id / 2] * STATE_ALIGNMENT);
}

/* A search of a large set would otherwise wait for one cache line after another. */
static inline void state_prefetch(const struct state *state)
{
    for (uint32_t i = 0; i < state->length; i += 8)
        __builtin_prefetch(&state->readers[i + 7]);
}

static inline uint32_t states_unread_write(const struct states *states, uint32_t id)
{
    return id & STATE_UNREAD ? states_get(states, id)->write : 0;
}

/* The state of a byte that was just written. */
uint32_t states_written(struct states *states, uint32_t writer, uint32_t write);
/* The same for the first contents of a mapping. It is never freed. */
uint32_t states_origin(struct states *states, uint32_t writer);
/* Readers are numbers, which should be dense; a word's own number leaves room for 176 million. */
bool state_has_reader(const struct state *state, uint32_t reader);
/* The state of a byte that has now been read by `readers` too. */
uint32_t states_read(struct states *states, uint32_t id, const uint32_t *readers, unsigned count);

static inline bool states_need_collecting(const struct states *states)
{
    return states->bytes > states->collect_at;
}

/* Frees the states that the shadow does not hold. Their ids will be used again.
 */
void states_collect(struct states *states, struct shadow *shadow);
