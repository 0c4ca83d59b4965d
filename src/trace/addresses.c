#include "trace/addresses.h"

#include "analyses/page_map.h"
#include "base/quantity.h"
#include "base/tally.h"

struct address_map {
    const struct trace_settings *settings;
    struct page_map *physical;
    struct tally frames; /* from page number plus 1 to frame number plus 1 */
    uint64_t frame_count;
    bool is_used_up;
};

struct address_map *address_map_create(const struct trace_settings *settings,
                                       const struct process *process, GError **error)
{
    struct page_map *physical = NULL;
    if (settings->addresses == ADDRESSES_PHYSICAL && !(physical = page_map_create(process, error)))
        return NULL;
    struct address_map *map = g_new(struct address_map, 1);
    *map = (struct address_map){.settings = settings, .physical = physical};
    tally_init(&map->frames);
    return map;
}

void address_map_destroy(struct address_map *map)
{
    if (!map)
        return;
    page_map_destroy(map->physical);
    tally_deinit(&map->frames);
    g_free(map);
}

void address_map_change(struct address_map *map, const struct change *change)
{
    if (map->physical)
        page_map_change(map->physical, change);
}

static uint64_t pack(struct address_map *map, uint64_t address)
{
    uint64_t *frame = tally_at(&map->frames, address / FRAME_SIZE + 1);
    if (!*frame && map->frame_count < map->settings->capacity / FRAME_SIZE)
        *frame = ++map->frame_count;
    map->is_used_up |= !*frame;
    return map->is_used_up ? NO_ADDRESS : (*frame - 1) * FRAME_SIZE + address % FRAME_SIZE;
}

static uint64_t if_known(uint64_t physical)
{
    return physical == NO_PHYSICAL_ADDRESS ? NO_ADDRESS : physical;
}

uint64_t address_of_line(struct address_map *map, uint64_t address)
{
    if (map->physical)
        return if_known(page_map_recall(map->physical, address));
    return map->settings->addresses == ADDRESSES_PACKED ? pack(map, address) : address;
}

uint64_t address_of_reference(struct address_map *map, const struct reference *reference)
{
    bool is_write = reference->kind == REFERENCE_WRITE || reference->kind == REFERENCE_MODIFY;
    return map->physical ? if_known(page_map_touch(map->physical, reference->address, is_write))
                         : address_of_line(map, reference->address);
}

static void touch_pages(struct page_map *map, uint64_t address, uint32_t size, bool is_write)
{
    page_map_touch(map, address, is_write);
    if (address % FRAME_SIZE + size > FRAME_SIZE)
        page_map_touch(map, address + size - 1, is_write);
}

void address_map_observe(struct address_map *map, const struct batch *batch,
                         const struct cache_outcome *outcome)
{
    if (!map->physical || batch->by_kernel)
        return;
    for (size_t i = 0; i < batch->access_count; i++)
        touch_pages(map->physical, batch->address[i], shape_size(batch->shape[i]),
                    shape_is_write(batch->shape[i]));
    for (size_t i = 0; i < outcome->miss_count; i++)
        if (outcome->misses[i].kind == REFERENCE_FETCH)
            touch_pages(map->physical, outcome->misses[i].address, outcome->misses[i].size, false);
}

bool address_map_check(const struct address_map *map, GError **error)
{
    return !map->is_used_up ||
           fail(error,
                "the program touched more than the %s that packed addresses must fit in, "
                "so the trace ends there; raise --capacity, and the simulator's memory with it",
                format_capacity(map->settings->capacity).text);
}

uint64_t address_map_packed_size(const struct address_map *map)
{
    return map->frame_count * FRAME_SIZE;
}
