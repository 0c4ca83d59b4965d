#include "engine/block_sizes.h"

#include <glib.h>

#define PAGE_BYTES 4096
#define ALIGNMENT 8
#define LARGEST_IN_PAGE 2048

void block_sizes_init(struct block_sizes *sizes)
{
    tally_init(&sizes->pages);
    tally_init(&sizes->others);
}

void block_sizes_deinit(struct block_sizes *sizes)
{
    for (struct tally_entry *entry = NULL; (entry = tally_next(&sizes->pages, entry));)
        g_free((void *)entry->value);
    tally_deinit(&sizes->pages);
    tally_deinit(&sizes->others);
}

/* Null if the address has none. */
static uint16_t *find_slot(const struct block_sizes *sizes, uint64_t address)
{
    uint16_t *page = (uint16_t *)tally_get(&sizes->pages, address / PAGE_BYTES + 1);
    return page && address % ALIGNMENT == 0 ? &page[address % PAGE_BYTES / ALIGNMENT] : NULL;
}

uint64_t block_sizes_get(const struct block_sizes *sizes, uint64_t address)
{
    const uint16_t *slot = find_slot(sizes, address);
    return slot && *slot ? *slot : tally_get(&sizes->others, address);
}

uint64_t block_sizes_swap(struct block_sizes *sizes, uint64_t address, uint64_t entry)
{
    bool fits = entry <= LARGEST_IN_PAGE && address % ALIGNMENT == 0;
    uint16_t *slot = find_slot(sizes, address);
    if (!slot && fits && entry) {
        *tally_at(&sizes->pages, address / PAGE_BYTES + 1) =
            (uintptr_t)g_new0(uint16_t, PAGE_BYTES / ALIGNMENT);
        slot = find_slot(sizes, address);
    }
    uint64_t old = slot && *slot ? *slot : tally_take(&sizes->others, address);
    if (slot)
        *slot = fits ? entry : 0;
    if (!fits && entry)
        *tally_at(&sizes->others, address) = entry;
    return old;
}
