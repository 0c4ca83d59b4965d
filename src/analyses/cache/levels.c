#include "analyses/cache/levels.h"

/* With 64 hints for each line, few lines that are in use together share one. */
#define EXTRA_HINT_BITS 6

#define HUGE_PAGE_SIZE (2 << 20)

static struct sets sets_of(const struct geometry *geometry)
{
    return (struct sets){
        .count = geometry->size / geometry->line_size / geometry->ways,
        .ways = geometry->ways,
        .line_bits = __builtin_ctz(geometry->line_size),
    };
}

void first_level_init(struct first_level *level, const struct geometry *geometry)
{
    struct sets sets = sets_of(geometry);
    size_t slots = sets_slot_count(&sets);
    unsigned hint_bits = MIN(g_bit_storage(slots - 1) + EXTRA_HINT_BITS, FIRST_LEVEL_LINE_BITS);
    *level = (struct first_level){
        .sets = sets,
        .hint_bits = hint_bits,
        .hints = g_new0(uint64_t, (size_t)1 << hint_bits),
        .keys = g_new(uint64_t, slots),
        .times = g_new0(uint64_t, 2 * slots),
        .now = 1,
    };
    /* Elsewhere a hint of 0 matches nothing either, and costs no memory until it is used. */
    *key_hint(level->hints, LINE_KEY(UINT64_C(0), hint_bits)) = NO_HINT;
    for (size_t slot = 0; slot < slots; slot++)
        level->keys[slot] = NO_KEY;
}

void first_level_deinit(struct first_level *level)
{
    g_free(level->hints);
    g_free(level->keys);
    g_free(level->times);
}

uint64_t first_level_clean(struct first_level *level, size_t slot)
{
    uint64_t *times = &level->times[2 * slot];
    uint64_t line = times[1] ? level->keys[slot] >> KEY_LINE_SHIFT : NO_LINE;
    times[0] = MAX(times[0], times[1]);
    times[1] = 0;
    return line;
}

static size_t entry_bytes(const struct outer_level *level)
{
    return sets_slot_count(&level->sets) * sizeof *level->entries;
}

void outer_level_init(struct outer_level *level, const struct geometry *geometry)
{
    *level = (struct outer_level){0};
    if (!geometry->size)
        return;
    level->sets = sets_of(geometry);
    level->entries = pages_allocate(entry_bytes(level), entry_bytes(level) >= HUGE_PAGE_SIZE);
}

void outer_level_deinit(struct outer_level *level)
{
    pages_free(level->entries, entry_bytes(level));
}
