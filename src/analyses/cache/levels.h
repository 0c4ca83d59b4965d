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

/* The index of the first slot of a line's set. */
HOT_INLINE size_t sets_find(const struct sets *sets, uint64_t line)
{
    uint32_t mask = sets->count - 1;
    return (size_t)(sets->count & mask ? line % sets->count : line & mask) * sets->ways;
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
#define NO_KEY (UINT64_C(1) << 63) /* matches no hint, since a line has at most 45 bits */

struct first_level {
    struct sets sets;
    unsigned hint_bits;
    uint64_t *hints;
    uint64_t *lines; /* NO_LINE in an empty slot */
    uint64_t *times; /* two for each slot: of the last read, and of the last write or 0 if clean */
    uint64_t now;    /* later than any of them */
};

void first_level_init(struct first_level *level, const struct geometry *geometry);
void first_level_deinit(struct first_level *level);

/* The key of a read, for one line or a vector of them. Neighbours get neighbouring hints. */
#define LINE_KEY(line, hint_bits)                                                                  \
    ((line) << KEY_LINE_SHIFT |                                                                    \
     (((line) ^ (line) >> (hint_bits) ^ (line) >> 2 * (hint_bits)) & ((1U << (hint_bits)) - 1))    \
         << 1)

HOT_INLINE uint64_t *key_hint(uint64_t *hints, uint64_t key)
{
    return (uint64_t *)((char *)hints + (key & (KEY_LINE_UNIT - 2)) * (sizeof *hints / 2));
}

HOT_INLINE size_t oldest_slot(const uint64_t *times, size_t first, size_t ways)
{
    uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 8
    for (size_t way = 0; way < ways; way++) {
        const uint64_t *own = &times[2 * (first + way)];
        oldest = MIN(oldest, MAX(own[0], own[1]) * MAX_WAYS + way);
    }
    return first + oldest % MAX_WAYS;
}

HOT_INLINE bool search_set(struct first_level *level, uint64_t line, size_t ways, size_t *slot)
{
    size_t first = sets_find(&level->sets, line);
#pragma GCC unroll 8
    for (size_t way = 0; way < ways; way++) {
        if (G_UNLIKELY(level->lines[first + way] == line)) {
            *slot = first + way;
            return true;
        }
    }
    *slot = oldest_slot(level->times, first, ways);
    return false;
}

/* Returns whether the line was there. `victim` is the dirty line that it displaced, or NO_LINE. */
HOT_INLINE bool first_level_touch(struct first_level *level, uint64_t line, bool is_write,
                                  uint64_t *victim)
{
    uint64_t key = LINE_KEY(line, level->hint_bits);
    uint64_t *hint = key_hint(level->hints, key);
    size_t slot = (*hint ^ key) / 2, ways = level->sets.ways;
    *victim = NO_LINE;
    bool hit = (*hint ^ key) < KEY_LINE_UNIT || (ways == 8 ? search_set(level, line, 8, &slot)
                                                           : search_set(level, line, ways, &slot));
    if (!hit) {
        uint64_t old = level->lines[slot];
        uint64_t *old_hint = key_hint(level->hints, LINE_KEY(old, level->hint_bits));
        *old_hint |= -(uint64_t)(*old_hint >> KEY_LINE_SHIFT == old) & NO_HINT;
        *victim = old | -(uint64_t)!level->times[2 * slot + 1];
        level->lines[slot] = line;
        level->times[2 * slot + 1] = 0;
    }
    *hint = key ^ 2 * slot;
    level->times[2 * slot + is_write] = level->now++;
    return hit;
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
