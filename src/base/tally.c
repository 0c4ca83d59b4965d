#include "base/tally.h"

#define FIRST_SHIFT (64 - 12)

static size_t capacity(const struct tally *tally)
{
    return (size_t)1 << (64 - tally->shift);
}

static void allocate(struct tally *tally, unsigned shift)
{
    tally->shift = shift;
    tally->entries = pages_allocate(capacity(tally) * sizeof *tally->entries, true);
}

void tally_init(struct tally *tally)
{
    tally->count = 0;
    allocate(tally, FIRST_SHIFT);
}

void tally_deinit(struct tally *tally)
{
    pages_free(tally->entries, capacity(tally) * sizeof *tally->entries);
}

void tally_clear(struct tally *tally)
{
    if (!tally->count)
        return;
    tally_deinit(tally);
    tally_init(tally);
}

static struct tally_entry *following(const struct tally *tally, const struct tally_entry *entry)
{
    return &tally->entries[(size_t)(entry - tally->entries + 1) & (capacity(tally) - 1)];
}

/* The key's entry, or the free one where it would go. */
static struct tally_entry *probe(const struct tally *tally, uint64_t key)
{
    struct tally_entry *entry = tally_home(tally, key);
    while (entry->key && entry->key != key)
        entry = following(tally, entry);
    return entry;
}

static void grow(struct tally *tally)
{
    struct tally old = *tally;
    allocate(tally, old.shift - 1);
    for (struct tally_entry *entry = NULL; (entry = tally_next(&old, entry));)
        *probe(tally, entry->key) = *entry;
    tally_deinit(&old);
}

uint64_t *tally_search(struct tally *tally, uint64_t key)
{
    struct tally_entry *entry = probe(tally, key);
    if (!entry->key) {
        if (++tally->count > capacity(tally) / 2) {
            grow(tally);
            entry = probe(tally, key);
        }
        *entry = (struct tally_entry){.key = key};
    }
    /* The entry that gives way moves further along its own probe sequence, so it is still found. */
    struct tally_entry *home = tally_home(tally, key);
    struct tally_entry found = *entry;
    *entry = *home;
    *home = found;
    return &home->value;
}

uint64_t tally_get(const struct tally *tally, uint64_t key)
{
    return probe(tally, key)->value;
}

uint64_t tally_take(struct tally *tally, uint64_t key)
{
    struct tally_entry *hole = probe(tally, key);
    if (!hole->key)
        return 0;
    uint64_t value = hole->value;
    size_t mask = capacity(tally) - 1;
    for (struct tally_entry *next = following(tally, hole); next->key;
         next = following(tally, next)) {
        size_t from_home = (size_t)(next - tally_home(tally, next->key)) & mask;
        if (from_home >= ((size_t)(next - hole) & mask)) {
            *hole = *next;
            hole = next;
        }
    }
    *hole = (struct tally_entry){0};
    tally->count--;
    return value;
}

struct tally_entry *tally_next(const struct tally *tally, struct tally_entry *entry)
{
    const struct tally_entry *end = tally->entries + capacity(tally);
    for (entry = entry ? entry + 1 : tally->entries; entry < end; entry++)
        if (entry->key)
            return entry;
    return NULL;
}
