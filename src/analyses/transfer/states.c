#include "analyses/transfer/states.h"

#include <string.h>

#define LEAST_GARBAGE ((size_t)32 << 20)
/* What a state costs in the allocator and the tables. */
#define STATE_OVERHEAD 40

static size_t size_of(size_t length)
{
    return sizeof(struct state) + length * sizeof(uint64_t);
}

static guint stored_hash(const void *state)
{
    return ((const struct state *)state)->hash;
}

static gboolean are_equal(const void *first, const void *second)
{
    const struct state *a = first, *b = second;
    return a->writer == b->writer && a->write == b->write && a->length == b->length &&
           memcmp(a->readers, b->readers, a->length * sizeof *a->readers) == 0;
}

void states_init(struct states *states)
{
    *states = (struct states){
        .by_index = g_ptr_array_new_with_free_func(g_free),
        .free_indices = g_array_new(false, false, sizeof(uint32_t)),
        .known = g_hash_table_new(stored_hash, are_equal),
        .draft = g_malloc(size_of(0)),
        .collect_at = LEAST_GARBAGE,
    };
    g_ptr_array_add(states->by_index, NULL);
}

void states_deinit(struct states *states)
{
    g_hash_table_unref(states->known);
    g_array_unref(states->free_indices);
    g_ptr_array_unref(states->by_index);
    g_free(states->draft);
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

static uint32_t take_index(struct states *states)
{
    GArray *free = states->free_indices;
    if (free->len) {
        uint32_t index = g_array_index(free, uint32_t, free->len - 1);
        g_array_set_size(free, free->len - 1);
        return index;
    }
    if (states->by_index->len >> (VALUE_BITS - 1))
        g_error("the transfer analysis has met more than %u sets of readers",
                states->by_index->len);
    g_ptr_array_add(states->by_index, NULL);
    return states->by_index->len - 1;
}

static struct state *intern_draft(struct states *states)
{
    struct state *state = g_hash_table_lookup(states->known, states->draft);
    if (!state) {
        state = g_memdup2(states->draft, size_of(states->draft->length));
        uint32_t index = take_index(states);
        state->id = index << 1 | (state->write ? STATE_UNREAD : 0);
        states->by_index->pdata[index] = state;
        states->bytes += size_of(state->length) + STATE_OVERHEAD;
        g_hash_table_add(states->known, state);
    }
    return state;
}

static struct state *without_readers(struct states *states, uint32_t writer, uint32_t write)
{
    *states->draft =
        (struct state){.hash = hash_of_writer(writer, write), .writer = writer, .write = write};
    return intern_draft(states);
}

uint32_t states_written(struct states *states, uint32_t writer, uint32_t write)
{
    return without_readers(states, writer, write)->id;
}

uint32_t states_origin(struct states *states, uint32_t writer)
{
    struct state *state = without_readers(states, writer, 0);
    state->is_pinned = true;
    return state->id;
}

/* Where the word with that reader is, or would go. */
static uint32_t find_word(const struct state *state, uint32_t reader)
{
    uint32_t low = 0, high = state->length;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (state->readers[middle] >> 32 < reader / 32)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_word_at(const struct state *state, uint32_t index, uint32_t reader)
{
    return index < state->length && state->readers[index] >> 32 == reader / 32;
}

static bool has_reader(const struct state *state, uint32_t reader)
{
    uint32_t index = find_word(state, reader);
    return has_word_at(state, index, reader) && state->readers[index] >> reader % 32 & 1;
}

static void add_reader(struct state *state, uint32_t reader)
{
    uint32_t index = find_word(state, reader);
    uint64_t *word = &state->readers[index];
    if (has_word_at(state, index, reader)) {
        state->hash -= scramble(*word);
    } else {
        memmove(word + 1, word, (state->length++ - index) * sizeof *word);
        *word = (uint64_t)(reader / 32) << 32;
    }
    *word |= UINT64_C(1) << reader % 32;
    state->hash += scramble(*word);
}

uint32_t states_read(struct states *states, uint32_t id, const uint32_t *readers, unsigned count,
                     unsigned *new_ret)
{
    const struct state *old = states_get(states, id);
    *new_ret = 0;
    for (unsigned i = 0; i < count; i++)
        *new_ret |= (unsigned)!has_reader(old, readers[i]) << i;
    if (!*new_ret)
        return id;

    if (states->draft_room < old->length + count) {
        states->draft_room = 2 * ((size_t)old->length + count);
        states->draft = g_realloc(states->draft, size_of(states->draft_room));
    }
    struct state *draft = states->draft;
    *draft = (struct state){
        .hash =
            old->hash - hash_of_writer(old->writer, old->write) + hash_of_writer(old->writer, 0),
        .writer = old->writer,
        .length = old->length,
    };
    memcpy(draft->readers, old->readers, old->length * sizeof *old->readers);
    for (unsigned i = 0; i < count; i++)
        if (*new_ret >> i & 1)
            add_reader(draft, readers[i]);
    return intern_draft(states)->id;
}

static void hold(void *is_held, uint32_t id)
{
    ((uint8_t *)is_held)[id >> 1] = true;
}

void states_collect(struct states *states, struct shadow *shadow)
{
    g_autofree uint8_t *is_held = g_malloc0(states->by_index->len);
    size_t pages = shadow_collect(shadow, hold, is_held);
    for (uint32_t index = 1; index < states->by_index->len; index++) {
        struct state *state = states->by_index->pdata[index];
        if (!state || is_held[index] || state->is_pinned)
            continue;
        g_hash_table_remove(states->known, state);
        states->bytes -= size_of(state->length) + STATE_OVERHEAD;
        g_clear_pointer(&states->by_index->pdata[index], g_free);
        g_array_append_val(states->free_indices, index);
    }
    /* The next collection waits until making garbage has taken about as long as it will. */
    states->collect_at = states->bytes + MAX(LEAST_GARBAGE, states->bytes / 2 + pages * PAGE_CELLS);
}
