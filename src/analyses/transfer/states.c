#include "analyses/transfer/states.h"

#include <string.h>

#define LEAST_GARBAGE ((size_t)16 << 20)
#define INDICES (UINT32_C(1) << (VALUE_BITS - 1))
#define FIRST_SLOTS 4096
/* No state is at offset 0. */
#define FIRST_OFFSET STATE_ALIGNMENT

static size_t size_of(size_t length)
{
    return sizeof(struct state) + length * sizeof(uint64_t);
}

static struct state *state_at(const struct states *states, size_t offset)
{
    return (struct state *)(states->arena + offset);
}

static bool are_equal(const struct state *a, const struct state *b)
{
    return a->writer == b->writer && a->write == b->write && a->length == b->length &&
           memcmp(a->readers, b->readers, a->length * sizeof *a->readers) == 0;
}

/* The slot of the state that equals this one, or the free one where it would go. */
static struct state_slot *find(const struct states *states, const struct state *state)
{
    for (size_t i = state->hash;; i++) {
        struct state_slot *slot = &states->slots[i & (states->slot_count - 1)];
        if (!slot->id ||
            (slot->hash == state->hash && are_equal(states_get(states, slot->id), state)))
            return slot;
    }
}

static void build_slots(struct states *states, size_t count)
{
    if (count == states->slot_count) {
        memset(states->slots, 0, count * sizeof *states->slots);
    } else {
        pages_free(states->slots, states->slot_count * sizeof *states->slots);
        states->slots = pages_allocate(count * sizeof *states->slots, true);
        states->slot_count = count;
    }
    for (size_t offset = FIRST_OFFSET; offset < states->bytes;) {
        const struct state *state = state_at(states, offset);
        *find(states, state) = (struct state_slot){state->hash, state->id};
        offset += size_of(state->length);
    }
}

void states_init(struct states *states)
{
    *states = (struct states){
        .arena = pages_allocate(2 * LEAST_GARBAGE, true),
        .bytes = FIRST_OFFSET,
        .room = 2 * LEAST_GARBAGE,
        .collect_at = LEAST_GARBAGE,
        .offsets = pages_allocate(INDICES * sizeof *states->offsets, true),
    };
    build_slots(states, FIRST_SLOTS);
}

void states_deinit(struct states *states)
{
    pages_free(states->arena, states->room);
    pages_free(states->slots, states->slot_count * sizeof *states->slots);
    pages_free(states->offsets, INDICES * sizeof *states->offsets);
}

/* A state's hash is the sum of these, so a read changes it in constant time. */
static uint32_t scramble(uint64_t word)
{
    word *= UINT64_C(0x9e3779b97f4a7c15);
    return (word ^ word >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
}

static uint32_t hash_of_writer(uint32_t writer, uint32_t write)
{
    return scramble(~((uint64_t)writer << 32 | write));
}

/* Room for a state of up to that length. */
static struct state *begin_draft(struct states *states, size_t length)
{
    while (states->bytes + size_of(length) > states->room) {
        states->arena = pages_grow(states->arena, states->room, 2 * states->room);
        states->room *= 2;
    }
    return state_at(states, states->bytes);
}

static uint32_t take_index(struct states *states)
{
    while (++states->last_taken < INDICES && states->offsets[states->last_taken])
        continue;
    if (states->last_taken == INDICES || states->bytes / STATE_ALIGNMENT > UINT32_MAX)
        g_error("the transfer analysis cannot keep more than %zu sets of readers", states->count);
    states->highest_taken = MAX(states->highest_taken, states->last_taken);
    return states->last_taken;
}

static uint32_t intern_draft(struct states *states)
{
    struct state *draft = state_at(states, states->bytes);
    struct state_slot *slot = find(states, draft);
    if (slot->id)
        return slot->id;
    uint32_t index = take_index(states);
    draft->id = index * 2 + (draft->write ? STATE_UNREAD : 0);
    *slot = (struct state_slot){draft->hash, draft->id};
    states->offsets[index] = states->bytes / STATE_ALIGNMENT;
    states->bytes += size_of(draft->length);
    if (++states->count > states->slot_count / 2)
        build_slots(states, 2 * states->slot_count);
    return draft->id;
}

uint32_t states_written(struct states *states, uint32_t writer, uint32_t write)
{
    *begin_draft(states, 0) =
        (struct state){.hash = hash_of_writer(writer, write), .writer = writer, .write = write};
    return intern_draft(states);
}

uint32_t states_origin(struct states *states, uint32_t writer)
{
    uint32_t id = states_written(states, writer, 0);
    state_at(states, states->offsets[id / 2] * STATE_ALIGNMENT)->is_pinned = true;
    return id;
}

/* Where the word with that reader is, or would go. */
static uint32_t find_word(const struct state *state, uint32_t reader)
{
    /* A binary search whose branches depend on the length alone. */
    uint64_t least = (uint64_t)(reader / WORD_READERS) << WORD_READERS;
    uint32_t low = 0;
    for (uint32_t left = state->length; left; left /= 2)
        low += (left + 1) / 2 * (state->readers[low + (left - 1) / 2] < least);
    return low;
}

static bool has_word_at(const struct state *state, uint32_t index, uint32_t reader)
{
    return index < state->length && state->readers[index] >> WORD_READERS == reader / WORD_READERS;
}

bool state_has_reader(const struct state *state, uint32_t reader)
{
    uint32_t index = find_word(state, reader);
    return has_word_at(state, index, reader) && state->readers[index] >> reader % WORD_READERS & 1;
}

static void add_reader(struct state *state, uint32_t reader)
{
    uint32_t index = find_word(state, reader);
    uint64_t *word = &state->readers[index];
    if (has_word_at(state, index, reader)) {
        state->hash -= scramble(*word);
    } else {
        memmove(word + 1, word, (state->length++ - index) * sizeof *word);
        *word = (uint64_t)(reader / WORD_READERS) << WORD_READERS;
    }
    *word |= UINT64_C(1) << reader % WORD_READERS;
    state->hash += scramble(*word);
}

uint32_t states_read(struct states *states, uint32_t id, const uint32_t *readers, unsigned count)
{
    struct state *draft = begin_draft(states, states_get(states, id)->length + count);
    const struct state *old = states_get(states, id);
    *draft = (struct state){
        .hash =
            old->hash - hash_of_writer(old->writer, old->write) + hash_of_writer(old->writer, 0),
        .writer = old->writer,
        .length = old->length,
    };
    memcpy(draft->readers, old->readers, old->length * sizeof *old->readers);
    for (unsigned i = 0; i < count; i++)
        add_reader(draft, readers[i]);
    return intern_draft(states);
}

static void hold(void *is_held, uint32_t id)
{
    ((uint8_t *)is_held)[id / 2] = true;
}

void states_collect(struct states *states, struct shadow *shadow)
{
    shadow_settle(shadow); /* which can make states */
    g_autofree uint8_t *is_held = g_malloc0(states->highest_taken + 1);
    size_t pages = shadow_collect(shadow, hold, is_held), end = states->bytes;
    states->bytes = FIRST_OFFSET;
    states->count = states->last_taken = 0;
    for (size_t offset = FIRST_OFFSET, size; offset < end; offset += size) {
        const struct state *state = state_at(states, offset);
        size = size_of(state->length);
        bool is_kept = is_held[state->id / 2] || state->is_pinned;
        states->offsets[state->id / 2] = is_kept ? states->bytes / STATE_ALIGNMENT : 0;
        if (is_kept) {
            memmove(state_at(states, states->bytes), state, size);
            states->bytes += size;
            states->count++;
        }
    }
    build_slots(states, states->slot_count);
    /* The next collection waits until making garbage has taken about as long as it will. */
    states->collect_at = states->bytes + MAX(LEAST_GARBAGE, states->bytes / 2 + pages * PAGE_CELLS);
}
