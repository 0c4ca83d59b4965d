#include "analyses/data/shadow.h"

#include "engine/batch.h"

#include <string.h>

#define TABLE_SPAN (SHADOW_PAGE_BYTES << SHADOW_TABLE_BITS)
/* Of a table of either upper level, and of a supply of pages. */
#define ALLOCATION_BYTES (sizeof(uintptr_t) << SHADOW_TABLE_BITS)
G_STATIC_ASSERT(SHADOW_PAGE_BITS + 2 * SHADOW_TABLE_BITS == ADDRESS_BITS);

static void *allocate(struct data_shadow *shadow, bool dense)
{
    void *memory = pages_allocate(ALLOCATION_BYTES, dense);
    g_ptr_array_add(shadow->allocations, memory);
    return memory;
}

static void free_allocation(void *memory)
{
    pages_free(memory, ALLOCATION_BYTES);
}

void data_shadow_init(struct data_shadow *shadow)
{
    *shadow = (struct data_shadow){.allocations = g_ptr_array_new_with_free_func(free_allocation)};
    shadow->tables = allocate(shadow, false);
    shadow->empty_table = shadow->empty_page = (uintptr_t)allocate(shadow, false);
    tally_init(&shadow->patterns);
}

void data_shadow_deinit(struct data_shadow *shadow)
{
    g_ptr_array_unref(shadow->allocations);
    tally_deinit(&shadow->patterns);
}

static void free_page(struct data_shadow *shadow, struct shadow_page *page)
{
    page->next_free = shadow->free_pages;
    shadow->free_pages = page;
}

static struct shadow_page *new_page(struct data_shadow *shadow, const uint32_t *entries,
                                    bool is_private)
{
    if (!shadow->free_pages) {
        struct shadow_page *supply = allocate(shadow, true);
        for (size_t i = ALLOCATION_BYTES / sizeof *supply; i-- > 0;)
            free_page(shadow, &supply[i]);
    }
    struct shadow_page *page = shadow->free_pages;
    shadow->free_pages = page->next_free;
    memcpy(page->entries, entries, sizeof page->entries);
    page->background = 0;
    page->is_private = is_private;
    return page;
}

static struct shadow_page *install(struct data_shadow *shadow, uint64_t address,
                                   struct shadow_page *page)
{
    uintptr_t *table = &shadow->tables[address / TABLE_SPAN];
    if (!*table)
        *table = (uintptr_t)allocate(shadow, false) - shadow->empty_table;
    *shadow_slot(shadow, address) = (uintptr_t)page - shadow->empty_page;
    return page;
}

struct shadow_page *shadow_make_private(struct data_shadow *shadow, uint64_t address)
{
    return install(shadow, address,
                   new_page(shadow, shadow_page_at(shadow, address)->entries, true));
}

void shadow_set_page(struct data_shadow *shadow, uint64_t address, const uint32_t *entries)
{
    uint32_t first = entries[0], last = entries[SHADOW_PAGE_ENTRIES - 1];
    struct shadow_page *page = NULL;
    if (first && last) {
        uint64_t *pattern = tally_at(&shadow->patterns, tally_pair(first, last));
        *pattern = *pattern ?: (uintptr_t)new_page(shadow, entries, false);
        page = (struct shadow_page *)*pattern;
    }
    if (!page || memcmp(page->entries, entries, sizeof page->entries) != 0)
        page = new_page(shadow, entries, true);
    install(shadow, address, page);
}

static void forget_in_page(struct data_shadow *shadow, uint64_t start, uint64_t end)
{
    uintptr_t *slot = shadow_slot(shadow, start);
    if (!*slot)
        return;
    struct shadow_page *page = shadow_page_at(shadow, start);
    size_t first = shadow_index(start), count = shadow_index(end - 1) + 1 - first;
    if (page->is_private && count < SHADOW_PAGE_ENTRIES) {
        memset(page->entries + first, 0, count * sizeof *page->entries);
        return;
    }
    /* What a shared page says can all be found again. */
    if (page->is_private)
        free_page(shadow, page);
    *slot = 0;
}

void shadow_forget(struct data_shadow *shadow, uint64_t start, uint64_t end)
{
    end = MIN(end, ADDRESS_LIMIT);
    while (start < end) {
        bool has_table = shadow->tables[start / TABLE_SPAN];
        uint64_t next = (start | ((has_table ? SHADOW_PAGE_BYTES : TABLE_SPAN) - 1)) + 1;
        if (has_table)
            forget_in_page(shadow, start, MIN(next, end));
        start = next;
    }
}
