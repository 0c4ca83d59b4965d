/* One set-associative cache with true LRU replacement, in two forms that behave alike. Both work on
 * line numbers, and a line's set is its number modulo the count of sets.
 *
 * A first level nearly always hits, so it is built to make hits cheap: lines stay in their slots
 * with their times of last use, and a table of hints leads from a line to its slot with no search.
 * A hint is always true, but a line may lose its hint to another.
 *
 * An outer level is large and seldom asked, so it is built to be small: one word per line, with
 * each set kept in order of use. */
#pragma once

#include "analyses/cache/machine.h"
#include "base/hot.h"

#define NO_LINE UINT64_MAX

struct sets {
    uint32_t count;
    uint32_t ways;
    unsigned line_bits;
};

HOT_INLINE size_t sets_index(const struct sets *sets, uint64_t line)
{
    uint32_t mask = sets->count - 1;
    return G_UNLIKELY(sets->count & mask) ? line % sets->count : line & mask;
}

/* The index of the first slot of a line's set. */
HOT_INLINE size_t sets_find(const struct sets *sets, uint64_t line)
{
    return sets_index(sets, line) * sets->ways;
}

HOT_INLINE size_t sets_slot_count(const struct sets *sets)
{
    return (size_t)sets->count * sets->ways;
}

/* A key stands for one use of a line. From the top, it has the line's number, the index of its hint
 * and a bit for a write. A hint is the key of a read, exclusive-or twice the line's slot. So a key
 * exclusive-or its hint is the index of the time to update, or else at least KEY_LINE_UNIT. */
#define KEY_LINE_SHIFT (FIRST_LEVEL_LINE_BITS + 1)
#define KEY_LINE_UNIT (UINT64_C(1) << KEY_LINE_SHIFT)
#define NO_HINT UINT64_MAX
#define NO_KEY (UINT64_C(1) << 63) /* matches no hint, since a line has at most 46 bits */

struct first_level {
    struct sets sets;
    unsigned hint_bits;
    uint64_t *hints;
    uint64_t *keys;  /* of a read of each slot's line; NO_KEY if it is empty */
    uint64_t *times; /* two for each slot: of the last read, and of the last write or 0 if clean */
    uint64_t now;    /* later than any of them */
};

void first_level_init(struct first_level *level, const struct geometry *geometry);
void first_level_deinit(struct first_level *level);

/* The key of a read, for one line or a vector of them. Neighbours get neighbouring hints, and
 * arrays that lie a power of two apart get distant ones. */
#define LINE_KEY(line, hint_bits)                                                                  \
    ((line) << KEY_LINE_SHIFT |                                                                    \
     (((line) + (((line) >> (hint_bits)) * 0x9e3779b1U >> (32 - (hint_bits)))) &                   \
      ((1U << (hint_bits)) - 1))                                                                   \
         << 1)

HOT_INLINE uint64_t *key_hint(uint64_t *hints, uint64_t key)
{
    return (uint64_t *)((char *)hints + (key & (KEY_LINE_UNIT - 2)) * (sizeof *hints / 2));
}

/* The lower a way's rank, the longer it has been unused. */
HOT_INLINE uint64_t rank(const uint64_t *times, size_t way)
{
    return MAX(times[2 * way], times[2 * way + 1]) * MAX_WAYS + way;
}

HOT_INLINE uint64_t lower(uint64_t a, uint64_t b)
{
    return MIN(a, b);
}

HOT_INLINE size_t oldest_way(const uint64_t *times, size_t ways)
{
    uint64_t lowest = UINT64_MAX;
    size_t way = 0;
#pragma GCC unroll 2
    for (; way + 4 <= ways; way += 4)
        lowest = lower(lowest, lower(lower(rank(times, way), rank(times, way + 1)),
                                     lower(rank(times, way + 2), rank(times, way + 3))));
    for (; way < ways; way++)
        lowest = lower(lowest, rank(times, way));
    return lowest % MAX_WAYS;
}

HOT_INLINE bool search_set(const struct first_level *level, uint64_t key, size_t ways, size_t *slot)
{
    size_t first = sets_index(&level->sets, key >> KEY_LINE_SHIFT) * ways;
#pragma GCC unroll 8
    for (size_t way = 0; way < ways; way++) {
        if (G_UNLIKELY(level->keys[first + way] == key)) {
            *slot = first + way;
            return true;
        }
    }
    *slot = first + oldest_way(&level->times[2 * first], ways);
    return false;
}

/* Uses a line with no regard to its hint, and returns whether it was there. `victim` is the dirty
 * line that it displaced, or NO_LINE. */
HOT_INLINE bool first_level_search(struct first_level *level, uint64_t key, uint64_t *victim)
{
    struct first_level own = *level;
    uint64_t read_key = key & ~UINT64_C(1);
    size_t slot;
    bool hit = own.sets.ways == 8 ? search_set(&own, read_key, 8, &slot)
                                  : search_set(&own, read_key, own.sets.ways, &slot);
    *victim = NO_LINE;
    if (G_LIKELY(!hit)) {
        *key_hint(own.hints, own.keys[slot]) = NO_HINT;
        *victim = own.keys[slot] >> KEY_LINE_SHIFT | -(uint64_t)!own.times[2 * slot + 1];
        own.keys[slot] = read_key;
        own.times[2 * slot + 1] = 0;
    }
    *key_hint(own.hints, key) = read_key ^ 2 * slot;
    own.times[2 * slot + key % 2] = own.now;
    level->now = own.now + 1;
    return hit;
}

/* The same, but by way of the hint if it serves. */
HOT_INLINE bool first_level_touch(struct first_level *level, uint64_t line, bool is_write,
                                  uint64_t *victim)
{
    uint64_t key = LINE_KEY(line, level->hint_bits) | is_write;
    uint64_t time = key ^ *key_hint(level->hints, key);
    if (time >= KEY_LINE_UNIT)
        return first_level_search(level, key, victim);
    level->times[time] = level->now++;
    *victim = NO_LINE;
    return true;
}

/* Returns the slot's line if it is dirty, else NO_LINE, and leaves it clean. */
uint64_t first_level_clean(struct first_level *level, size_t slot);

/* An entry is 0 if it is empty, else a line's number plus 1, and below that a bit for dirty. */
struct outer_level {
    struct sets sets;
    uint64_t *entries; /* null if the machine lacks this level */
    uint64_t evictions;
};

void outer_level_init(struct outer_level *level, const struct geometry *geometry);
void outer_level_deinit(struct outer_level *level);

HOT_INLINE uint64_t dirty_entry(uint64_t line)
{
    return (line + 1) << 1 | 1;
}

/* The entry's line if it is dirty, else NO_LINE. */
HOT_INLINE uint64_t entry_dirty_line(uint64_t entry)
{
    return entry & 1 ? (entry >> 1) - 1 : NO_LINE;
}

/* As first_level_touch(), for a read. */
HOT_INLINE bool outer_level_touch(struct outer_level *level, uint64_t line, uint64_t *victim)
{
    uint64_t *set = level->entries + sets_find(&level->sets, line);
    uint64_t wanted = dirty_entry(line);
    uint64_t moving = wanted - 1;
    *victim = NO_LINE;
    for (size_t way = 0, ways = level->sets.ways; way < ways; way++) {
        uint64_t entry = set[way];
        set[way] = moving;
        if ((entry | 1) == wanted) {
            set[0] = entry;
            return true;
        }
        moving = entry;
    }
    level->evictions += moving != 0;
    *victim = entry_dirty_line(moving);
    return false;
}

/* Makes the line dirty without counting that as a use. Returns false if it is not there. */
HOT_INLINE bool outer_level_soil(struct outer_level *level, uint64_t line)
{
    uint64_t *set = level->entries + sets_find(&level->sets, line);
    uint64_t wanted = dirty_entry(line);
    for (size_t way = 0; way < level->sets.ways; way++) {
        if ((set[way] | 1) == wanted) {
            set[way] = wanted;
            return true;
        }
    }
    return false;
}
