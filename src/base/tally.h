/* A map from non-zero 64-bit keys to 64-bit values, for hot loops: a key that was used lately is
 * found with one multiplication and one comparison, because a lookup moves it to its home slot. */
#pragma once

#include "base/hot.h"

#include <stdint.h>

struct tally_entry {
    uint64_t key; /* 0 if free */
    uint64_t value;
};

struct tally {
    struct tally_entry *entries;
    unsigned shift;
    size_t count;
};

void tally_init(struct tally *tally);
void tally_deinit(struct tally *tally);
void tally_clear(struct tally *tally);

HOT_INLINE struct tally_entry *tally_home(const struct tally *tally, uint64_t key)
{
    return &tally->entries[key * UINT64_C(0x9e3779b97f4a7c15) >> tally->shift];
}

/* tally_at without the inlined first try. */
uint64_t *tally_search(struct tally *tally, uint64_t key);

/* The key's value, which starts at 0. The pointer is valid until the next call on this tally. */
HOT_INLINE uint64_t *tally_at(struct tally *tally, uint64_t key)
{
    struct tally_entry *home = tally_home(tally, key);
    return __builtin_expect(home->key == key, 1) ? &home->value : tally_search(tally, key);
}

/* The key's value, or 0; tally_take also removes the key. */
uint64_t tally_get(const struct tally *tally, uint64_t key);
uint64_t tally_take(struct tally *tally, uint64_t key);

/* The entry after `entry`, or the first after null; null at the end. */
struct tally_entry *tally_next(const struct tally *tally, struct tally_entry *entry);

HOT_INLINE uint64_t tally_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Additions that wait their turn, so that a large tally's entry is in the cache when it comes.
 * All zeros is an empty queue. */
#define TALLY_QUEUE_LENGTH 8

struct tally_queue {
    struct tally_entry waiting[TALLY_QUEUE_LENGTH];
    unsigned next;
};

HOT_INLINE void tally_add_later(struct tally *tally, struct tally_queue *queue, uint64_t key,
                                uint64_t amount)
{
    struct tally_entry *oldest = &queue->waiting[queue->next++ % TALLY_QUEUE_LENGTH];
    __builtin_prefetch(tally_home(tally, key));
    if (oldest->key)
        *tally_at(tally, oldest->key) += oldest->value;
    *oldest = (struct tally_entry){key, amount};
}

static inline void tally_catch_up(struct tally *tally, struct tally_queue *queue)
{
    for (unsigned i = 0; i < TALLY_QUEUE_LENGTH; i++)
        tally_add_later(tally, queue, 0, 0);
}
