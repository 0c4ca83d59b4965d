/* The entry (see cells.h) of every granule of the address space, in a table of three levels. An
 * entry is 0 until someone sets it. Pages with the same entries, as in a long array, can be one.
 *
 * The upper levels hold distances from an empty table and an empty page, so that untouched memory
 * is a valid table and a lookup has no branch. */
#pragma once

#include "analyses/data/cells.h"

#define SHADOW_PAGE_BITS 12
#define SHADOW_TABLE_BITS 18
#define SHADOW_PAGE_BYTES (UINT64_C(1) << SHADOW_PAGE_BITS)
#define SHADOW_PAGE_ENTRIES (SHADOW_PAGE_BYTES / GRANULE)

struct shadow_page {
    uint32_t entries[SHADOW_PAGE_ENTRIES];
    uint32_t background; /* for the page's user; starts at 0 */
    bool is_private;
    struct shadow_page *next_free;
};

struct data_shadow {
    uintptr_t *tables;
    uintptr_t empty_table, empty_page;
    GPtrArray *allocations;
    struct shadow_page *free_pages;
    struct tally patterns; /* shared pages, by their first and last entries */
};

void data_shadow_init(struct data_shadow *shadow);
void data_shadow_deinit(struct data_shadow *shadow);

HOT_INLINE uintptr_t *shadow_slot(const struct data_shadow *shadow, uint64_t address)
{
    uint64_t page = address >> SHADOW_PAGE_BITS;
    uintptr_t *table =
        (uintptr_t *)(shadow->empty_table + shadow->tables[page >> SHADOW_TABLE_BITS]);
    return &table[page % (1 << SHADOW_TABLE_BITS)];
}

/* It may be written only if it is private. */
HOT_INLINE struct shadow_page *shadow_page_at(const struct data_shadow *shadow, uint64_t address)
{
    return (struct shadow_page *)(shadow->empty_page + *shadow_slot(shadow, address));
}

HOT_INLINE size_t shadow_index(uint64_t address)
{
    return address / GRANULE % SHADOW_PAGE_ENTRIES;
}

HOT_INLINE uint32_t shadow_entry(const struct data_shadow *shadow, uint64_t address)
{
    return shadow_page_at(shadow, address)->entries[shadow_index(address)];
}

struct shadow_page *shadow_make_private(struct data_shadow *shadow, uint64_t address);

HOT_INLINE struct shadow_page *shadow_private_page(struct data_shadow *shadow, uint64_t address)
{
    struct shadow_page *page = shadow_page_at(shadow, address);
    return page->is_private ? page : shadow_make_private(shadow, address);
}

/* Gives a page that is not private these entries, sharing it if they are all set. */
void shadow_set_page(struct data_shadow *shadow, uint64_t address, const uint32_t *entries);
/* Sets the entry of every granule that overlaps the range to 0. */
void shadow_forget(struct data_shadow *shadow, uint64_t start, uint64_t end);
