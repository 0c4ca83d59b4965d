#include "analyses/data/memory.h"

#include "base/arrays.h"
#include "base/numbers.h"

#include <string.h>

/* What every C library keeps at the thread pointer: on x86-64 that includes the stack guard. */
#define CONTROL_BLOCK_BYTES(architecture) ((architecture) == ARCHITECTURE_X86_64 ? 64 : 16)
/* A page's background is the entry under its small blocks, or this if they differ. */
#define MIXED_BACKGROUND 1

void memory_init(struct memory *memory, struct loadings *loadings, struct cells *cells,
                 struct memos *memos)
{
    *memory = (struct memory){
        .loadings = loadings,
        .cells = cells,
        .memos = memos,
        .thread_block_via = g_intern_static_string("__tls_get_addr"),
        .threads = g_array_new(false, true, sizeof(struct thread_memory)),
    };
    data_shadow_init(&memory->shadow);
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        memory->layers[layer] = ranges_create();
}

void memory_deinit(struct memory *memory)
{
    data_shadow_deinit(&memory->shadow);
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        ranges_destroy(memory->layers[layer]);
    g_array_unref(memory->threads);
}

void memory_forget(struct memory *memory, struct span span)
{
    memos_forget_range(memory->memos, span.start, span.end);
    shadow_forget(&memory->shadow, span.start, span.end);
}

static void set_range(struct memory *memory, int layer, struct span span, uint64_t value)
{
    ranges_set(memory->layers[layer], span.start, span.end, value);
    memory_forget(memory, span);
}

static void clear_range(struct memory *memory, int layer, struct span span)
{
    ranges_clear(memory->layers[layer], span.start, span.end);
    memory_forget(memory, span);
}

static struct object *named_object(struct memory *memory, enum object_kind kind, const char *name)
{
    return objects_intern(memory->cells->objects, (struct object){.kind = kind, .name = name});
}

/* The top range at an address, and how far around the address it is on top within its page. */
struct cover {
    const struct range *range; /* or null */
    int layer;
    struct span span;
};

static struct cover find_cover(const struct memory *memory, int top_layer, uint64_t address)
{
    uint64_t page = address - address % SHADOW_PAGE_BYTES;
    struct cover cover = {NULL, top_layer, {page, page + SHADOW_PAGE_BYTES}};
    for (; cover.layer >= 0; cover.layer--) {
        const struct ranges *ranges = memory->layers[cover.layer];
        const struct range *range = ranges_from(ranges, address);
        if (range && range->start <= address) {
            cover.range = range;
            cover.span =
                (struct span){MAX(cover.span.start, range->start), MIN(cover.span.end, range->end)};
            break;
        }
        if (range)
            cover.span.end = MIN(cover.span.end, range->start);
        for (range = ranges_from(ranges, cover.span.start); range && range->end <= address;
             range = ranges_from(ranges, range->end))
            cover.span.start = range->end;
    }
    return cover;
}

static struct extent find_in_range(struct memory *memory, struct cover cover, uint64_t address)
{
    struct extent extent = {{NULL, NO_OFFSET}, UINT64_MAX, UINT64_MAX};
    const struct range *range = cover.range;
    if (!range || cover.layer == LAYER_STACKS) {
        extent.spot.object = named_object(memory, OBJECT_UNKNOWN, "[unknown]");
    } else if (cover.layer == LAYER_BINARIES) {
        struct loading *loading = (struct loading *)range->value;
        extent = loadings_find(memory->loadings, loading, false, address - loading->module->bias);
    } else if (cover.layer != LAYER_THREAD_DATA) {
        extent.spot.object = objects_get(memory->cells->objects, (uint32_t)range->value);
        extent.spot.offset = cover.layer == LAYER_MAPPINGS ? NO_OFFSET : address - range->start;
    } else if (range->value) {
        extent = loadings_find(memory->loadings, (struct loading *)range->value, true,
                               address - range->start);
    } else {
        extent.spot.object = named_object(memory, OBJECT_THREAD_LOCAL, "[thread control block]");
    }
    return extent;
}

static struct extent find_extent(void *context, uint64_t address)
{
    struct cover cover = find_cover(context, LAYER_COUNT - 1, address);
    struct extent extent = find_in_range(context, cover, address);
    extent.before = MIN(extent.before, address - cover.span.start);
    extent.after = MIN(extent.after, cover.span.end - address);
    return extent;
}

uint32_t memory_fill(struct memory *memory, uint64_t address)
{
    struct shadow_page *page = shadow_page_at(&memory->shadow, address);
    uint32_t copy[SHADOW_PAGE_ENTRIES];
    uint32_t *entries = page->is_private ? page->entries : memcpy(copy, page->entries, sizeof copy);
    uint64_t base = address - address % SHADOW_PAGE_BYTES;
    struct cover cover = {0};
    if (ranges_at(memory->layers[LAYER_STACKS], address))
        cover = find_cover(memory, LAYER_COUNT - 1, address);
    if (cover.layer == LAYER_STACKS) {
        for (size_t i = shadow_index(cover.span.start); i <= shadow_index(cover.span.end - 1); i++)
            entries[i] = ON_STACK | cover.range->value * GRANULE;
    } else {
        cells_fill(memory->cells, entries, SHADOW_PAGE_ENTRIES, base, address, find_extent, memory);
    }
    if (!page->is_private)
        shadow_set_page(&memory->shadow, address, entries);
    return entries[shadow_index(address)];
}

/* ---- Heap blocks ---- */

/* Ends the blocks in the span, in `layer` and those above it. */
static void release_blocks(struct memory *memory, int layer, struct span span)
{
    for (; layer < LAYER_STACKS; layer++) {
        struct ranges *ranges = memory->layers[layer];
        for (const struct range *range;
             (range = ranges_from(ranges, span.start)) && range->start < span.end;) {
            struct span block = {range->start, range->end};
            memory->released(memory->context, (uint32_t)range->value,
                             block.end - block.start - (range->value >> 32));
            clear_range(memory, layer, block);
        }
    }
}

const struct range *memory_large_block_at(const struct memory *memory, uint64_t address)
{
    const struct range *innermost = NULL;
    for (int layer = LAYER_BLOCKS; layer < LAYER_STACKS; layer++)
        innermost = ranges_at(memory->layers[layer], address) ?: innermost;
    return innermost;
}

/* An allocator gives away whole granules. */
static struct span block_span(struct heap_block block)
{
    uint64_t end = block.address + block.size;
    bool is_exact = block.is_declared || block.address % GRANULE;
    return (struct span){block.address, is_exact ? end : round_up(end, GRANULE)};
}

static void add_large_block(struct memory *memory, struct heap_block block, uint32_t object)
{
    struct span span = block_span(block);
    int layer = LAYER_BLOCKS;
    for (; layer < LAYER_STACKS - 1; layer++) {
        const struct range *outer = ranges_at(memory->layers[layer], span.start);
        if (!outer || outer->end < span.end)
            break;
    }
    release_blocks(memory, layer, span);
    set_range(memory, layer, span, tally_pair(span.end - span.start - block.size, object));
}

static bool is_raw_heap_entry(const struct memory *memory, uint32_t entry)
{
    const struct cell *cell = entry && !(entry & ON_STACK) ? cells_get(memory->cells, entry) : NULL;
    return cell && cell->kind == CELL_EXACT &&
           objects_get(memory->cells->objects, cell->object)->kind == OBJECT_HEAP;
}

/* A small block must enter an interval map before anything is painted over it. */
static void promote_block_at(struct memory *memory, uint64_t address)
{
    uint32_t entry = shadow_entry(&memory->shadow, address);
    if (!is_raw_heap_entry(memory, entry))
        return;
    struct cell cell = *cells_get(memory->cells, entry);
    struct heap_block block = {address - address % GRANULE - cell.offset, cell.offset, false};
    const struct range *large = memory_large_block_at(memory, address);
    if (large && large->start == block.address)
        return;
    for (; block.size < RAW_BYTES &&
           shadow_entry(&memory->shadow, block.address + block.size) == entry;
         entry += GRANULE)
        block.size += GRANULE;
    add_large_block(memory, block, cell.object);
}

static void note_background(struct memory *memory, struct shadow_page *page, uint64_t address)
{
    uint32_t under = page->entries[shadow_index(address)];
    if (page->background == MIXED_BACKGROUND)
        return;
    under = under ?: memory_fill(memory, address);
    const struct cell *cell = under & ON_STACK ? NULL : cells_get(memory->cells, under);
    bool is_plain = cell && cell->kind == CELL_BLANK && (page->background ?: under) == under &&
                    objects_get(memory->cells->objects, cell->object)->kind != OBJECT_HEAP;
    page->background = is_plain ? under : MIXED_BACKGROUND;
}

/* How many of the granules in [address, end) are in the page of the first. */
HOT_INLINE size_t granules_in_page(uint64_t address, uint64_t end)
{
    return MIN((end - address + GRANULE - 1) / GRANULE,
               SHADOW_PAGE_ENTRIES - shadow_index(address));
}

void memory_add_block(struct memory *memory, struct heap_block block, uint32_t object,
                      uint32_t first_entry)
{
    if (!block.size)
        return;
    if (!block_is_small(block)) {
        memory->has_declared_blocks |= block.is_declared;
        if (block.is_declared)
            promote_block_at(memory, block.address);
        add_large_block(memory, block, object);
        return;
    }
    for (uint64_t address = block.address, end = address + block.size; address < end;) {
        struct shadow_page *page = shadow_private_page(&memory->shadow, address);
        uint32_t *entries = page->entries + shadow_index(address);
        if (!page->background || *entries != page->background)
            note_background(memory, page, address);
        size_t count = granules_in_page(address, end);
        for (size_t i = 0; i < count; i++, first_entry += GRANULE)
            entries[i] = first_entry;
        address += count * GRANULE;
    }
}

static uint32_t remove_large_block(struct memory *memory, struct heap_block block)
{
    struct span span = block_span(block);
    for (int layer = LAYER_STACKS - 1; layer >= LAYER_BLOCKS; layer--) {
        const struct range *range = ranges_at(memory->layers[layer], span.start);
        if (!range || range->start != span.start || range->end != span.end)
            continue;
        uint32_t object = range->value;
        memory->released(memory->context, object, block.size);
        clear_range(memory, layer, span);
        release_blocks(memory, layer + 1, span);
        return object;
    }
    return 0;
}

static uint32_t remove_small_block(struct memory *memory, struct heap_block block)
{
    uint32_t entry = shadow_entry(&memory->shadow, block.address);
    if (!is_raw_heap_entry(memory, entry))
        return 0;
    for (uint64_t address = block.address, end = address + block.size; address < end;) {
        struct shadow_page *page = shadow_private_page(&memory->shadow, address);
        uint32_t *entries = page->entries + shadow_index(address);
        uint32_t background = page->background == MIXED_BACKGROUND ? 0 : page->background;
        size_t count = granules_in_page(address, end);
        for (size_t i = 0; i < count; i++)
            entries[i] = background;
        address += count * GRANULE;
    }
    uint32_t object = cells_get(memory->cells, entry)->object;
    memory->released(memory->context, object, block.size);
    return object;
}

uint32_t memory_remove_block(struct memory *memory, struct heap_block block)
{
    if (!block.size)
        return 0;
    bool is_small = block_is_small(block);
    uint32_t object =
        !is_small || memory->has_declared_blocks ? remove_large_block(memory, block) : 0;
    return object || !is_small ? object : remove_small_block(memory, block);
}

/* ---- Threads ---- */

static struct thread_memory *thread_of(struct memory *memory, uint32_t number)
{
    array_reach(memory->threads, number);
    return &g_array_index(memory->threads, struct thread_memory, number);
}

static void mark_thread_block(struct memory *memory, uint64_t start, uint64_t size,
                              const struct loading *loading, bool is_live)
{
    if (start >= ADDRESS_LIMIT || size > ADDRESS_LIMIT - start)
        return;
    if (is_live)
        set_range(memory, LAYER_THREAD_DATA, (struct span){start, start + size},
                  (uintptr_t)loading);
    else
        clear_range(memory, LAYER_THREAD_DATA, (struct span){start, start + size});
}

static void mark_thread_data(struct memory *memory, uint64_t pointer, bool is_live)
{
    if (!pointer)
        return;
    if (!memory->has_thread_layout)
        loadings_place_thread_blocks(memory->loadings);
    memory->has_thread_layout = true;
    mark_thread_block(memory, pointer, CONTROL_BLOCK_BYTES(memory->loadings->process->architecture),
                      NULL, is_live);
    for (guint i = 0; i < memory->loadings->all->len; i++) {
        const struct loading *loading = memory->loadings->all->pdata[i];
        if (loading->has_thread_offset)
            mark_thread_block(memory, pointer + loading->thread_offset,
                              loading->variables->thread_size, loading, is_live);
    }
}

bool memory_add_thread_block(struct memory *memory, struct heap_block block, uint32_t place_id)
{
    const struct place *place = places_get(memory->loadings->process->places, place_id);
    if (place->via != memory->thread_block_via)
        return false;
    const struct loading *loading = loadings_of(memory->loadings, place->module);
    if (!loading || loading->has_thread_offset)
        return false;
    uint64_t size = loading->variables->thread_size,
             alignment = loading->variables->thread_alignment;
    if (!size || (block.size != size && block.size != size + alignment))
        return false;
    mark_thread_block(memory, round_up(block.address, alignment), size, loading, true);
    memory->has_late_thread_blocks = true;
    return true;
}

bool memory_remove_thread_block(struct memory *memory, struct heap_block block)
{
    const struct range *range = memory->has_late_thread_blocks
                                    ? ranges_from(memory->layers[LAYER_THREAD_DATA], block.address)
                                    : NULL;
    if (!range || !range->value || ((struct loading *)range->value)->has_thread_offset ||
        range->start >= block.address + block.size)
        return false;
    clear_range(memory, LAYER_THREAD_DATA, (struct span){range->start, range->end});
    return true;
}

static void set_stack(struct memory *memory, uint32_t number, struct span stack)
{
    thread_of(memory, number)->stack = stack;
    set_range(memory, LAYER_STACKS, stack, number);
}

/* A new thread's stack is what lies below its stack pointer in a mapping, block or variable. */
static void find_stack(struct memory *memory, uint32_t number, uint64_t stack_pointer)
{
    if (stack_pointer - 1 >= ADDRESS_LIMIT)
        return;
    struct cover cover = find_cover(memory, LAYER_STACKS - 1, stack_pointer - 1);
    if (!cover.range)
        return;
    uint64_t before = find_in_range(memory, cover, stack_pointer - 1).before;
    uint64_t size = MIN(before, stack_pointer - 1 - cover.range->start) + 1;
    set_stack(memory, number, (struct span){stack_pointer - size, stack_pointer});
}

static void begin_thread(struct memory *memory, const struct change *change)
{
    struct thread_memory *thread = thread_of(memory, change->thread);
    mark_thread_data(memory, thread->pointer, false);
    mark_thread_data(memory, thread->pointer = change->address, true);
    if (!thread->stack.end)
        find_stack(memory, change->thread, change->source);
}

static void end_thread(struct memory *memory, uint32_t number)
{
    struct thread_memory *thread = thread_of(memory, number);
    mark_thread_data(memory, thread->pointer, false);
    clear_range(memory, LAYER_STACKS, thread->stack);
    *thread = (struct thread_memory){0};
}

static void keep_only_thread(struct memory *memory, uint32_t number)
{
    struct thread_memory survivor = *thread_of(memory, number);
    for (uint32_t other = 1; other < memory->threads->len; other++)
        end_thread(memory, other);
    set_stack(memory, 1, survivor.stack);
    mark_thread_data(memory, thread_of(memory, 1)->pointer = survivor.pointer, true);
}

/* ---- Mappings ---- */

static struct object *mapping_object(struct memory *memory, const struct change *change)
{
    static const char *const names[MAPPING_KINDS] = {
        [MAPPING_ANONYMOUS] = "[anonymous]",
        [MAPPING_BREAK] = "[program break]",
        [MAPPING_STACK] = "[stack]",
        [MAPPING_ARGUMENTS] = "[arguments and environment]",
    };
    bool has_site = change->mapping == MAPPING_ANONYMOUS || change->mapping == MAPPING_FILE;
    struct object object = {.kind = OBJECT_MAPPING,
                            .name = names[change->mapping] ?: change->path,
                            .site = has_site ? actor_place(change->cause) : 0};
    return objects_intern(memory->cells->objects, object);
}

static void map(struct memory *memory, const struct change *change, struct span span)
{
    set_range(memory, LAYER_MAPPINGS, span, mapping_object(memory, change)->id);
    if (change->mapping == MAPPING_STACK)
        set_stack(memory, 1, span);
    else
        ranges_clear(memory->layers[LAYER_STACKS], span.start, span.end);
}

static void change_loading(struct memory *memory, struct module *module, bool is_loaded)
{
    struct loading *loading = loadings_of(memory->loadings, module);
    for (guint i = 0; loading && i < loading->variables->segments->len; i++) {
        struct span span = g_array_index(loading->variables->segments, struct span, i);
        span =
            (struct span){span.start + module->bias, MIN(span.end + module->bias, ADDRESS_LIMIT)};
        if (is_loaded)
            set_range(memory, LAYER_BINARIES, span, (uintptr_t)loading);
        else
            clear_range(memory, LAYER_BINARIES, span);
    }
}

void memory_change(struct memory *memory, const struct change *change)
{
    struct span span = {change->address, change->address + change->size};
    switch (change->kind) {
    case CHANGE_MAP:
        if (!change->is_discard)
            map(memory, change, span);
        break;
    case CHANGE_UNMAP:
        /* Heap blocks stay: realloc unmaps the old one before it is known to have moved. */
        clear_range(memory, LAYER_MAPPINGS, span);
        break;
    case CHANGE_MOVE:
        ranges_copy(memory->layers[LAYER_MAPPINGS], span.start, change->source, change->size);
        memory_forget(memory, span);
        break;
    case CHANGE_LOAD:
    case CHANGE_UNLOAD:
        change_loading(memory, change->module, change->kind == CHANGE_LOAD);
        break;
    case CHANGE_THREAD:
        begin_thread(memory, change);
        break;
    case CHANGE_THREAD_END:
        end_thread(memory, change->thread);
        break;
    case CHANGE_FORK:
        keep_only_thread(memory, change->thread);
        break;
    default:
        break;
    }
}
