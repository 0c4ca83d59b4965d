/* One set-associative cache with true LRU replacement, in two forms that behave alike. Both work on
 * line numbers, and a line's set is its number modulo the count of sets.
 *
 * A first level nearly always hits, so it is built to make hits cheap: lines stay in their slots
 * with a time of last use, and a table of hints leads from a line to its slot with no search. A
 * hint may be wrong, and is believed only if the slot holds the line.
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

/* Kept in a struct of its own so that a hit stores a flag, and need not first load one. */
struct slot_use {
    bool as[2]; /* read, written */
};

struct first_level {
    struct sets sets;
    unsigned hint_shift;
    uint32_t *hints;
    uint64_t *lines; /* NO_LINE in an empty slot */
    uint64_t *times;
    struct slot_use *uses;
    uint64_t now; /* later than any slot's time */
};

void first_level_init(struct first_level *level, const struct geometry *geometry);
void first_level_deinit(struct first_level *level);

HOT_INLINE uint32_t *first_level_hint(const struct first_level *level, uint64_t line)
{
    return &level->hints[line * UINT64_C(0x9e3779b97f4a7c15) >> level->hint_shift];
}

/* Returns whether the line was there. `victim` is the dirty line that it displaced, or NO_LINE. */
HOT_INLINE bool first_level_touch(struct first_level *level, uint64_t line, bool is_write,
                                  uint64_t *victim)
{
    uint32_t *hint = first_level_hint(level, line);
    size_t slot = *hint;
    if (level->lines[slot] != line) {
        /* The line's own slot counts as the oldest, so one search serves hits and misses. */
        size_t first = sets_find(&level->sets, line);
        uint64_t oldest = UINT64_MAX;
        for (size_t i = first; i < first + level->sets.ways; i++) {
            uint64_t time = level->times[i] & -(uint64_t)(level->lines[i] != line);
            slot = time < oldest ? i : slot;
            oldest = MIN(time, oldest);
        }
        *hint = slot;
    }
    bool hit = level->lines[slot] == line;
    bool was_dirty = level->uses[slot].as[true];
    *victim = was_dirty & !hit ? level->lines[slot] : NO_LINE;
    level->lines[slot] = line;
    level->times[slot] = level->now++;
    level->uses[slot].as[true] = is_write | (was_dirty & hit);
    return hit;
}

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
