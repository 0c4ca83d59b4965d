#include "analyses/data/allocations.h"

#include "analyses/data/overrides.h"

/* Marks a value of `paths` as an object's id rather than a node's. */
#define PATH_END (UINT64_C(1) << 63)
/* Keeps the keys of the tree's roots apart from those of its branches. */
#define PATH_ROOT (UINT32_C(1) << 31)

struct usage {
    uint64_t live, peak;
};

/* What a heap object has beyond other objects. */
struct heap_object {
    struct object *object;
    struct inquiry *inquiry;
    const char *site_name;
    const struct type *given_type;
    uint32_t first_entry;
    bool has_large_blocks;
    uint64_t blocks, bytes;
    struct usage usage, *site_usage;
};

static struct heap_object *heap_of(const struct allocations *allocations, uint32_t object)
{
    return object < allocations->heaps->len ? allocations->heaps->pdata[object] : NULL;
}

static void heap_object_destroy(void *heap)
{
    if (heap)
        inquiry_destroy(((struct heap_object *)heap)->inquiry);
    g_free(heap);
}

void allocations_settle(struct allocations *allocations, struct object *object)
{
    struct heap_object *heap = heap_of(allocations, object->id);
    if (!heap || !heap->inquiry->has_news)
        return;
    struct typing typing = inquiry_conclude(heap->inquiry);
    if (!object->is_inferred)
        typing = inquiry_apply(heap->inquiry, heap->given_type);
    if (heap->has_large_blocks && !typing_equal(typing, object->typing))
        g_ptr_array_add(allocations->retyped, object);
    object->typing = typing;
    object->name = inquiry_name(heap->inquiry, typing.type) ?: heap->site_name;
}

/* The cells of small blocks do not depend on the type, so theirs can wait. */
static void add_clue(void *context, struct object *object, struct clue clue)
{
    struct heap_object *heap = heap_of(context, object->id);
    inquiry_add_clue(heap->inquiry, clue);
    if (heap->has_large_blocks)
        allocations_settle(context, object);
}

void allocations_note_stride(struct allocations *allocations, struct object *object,
                             uint64_t stride)
{
    struct heap_object *heap = heap_of(allocations, object->id);
    inquiry_add_stride(heap->inquiry, stride);
    if (heap->has_large_blocks)
        allocations_settle(allocations, object);
}

/* The optimiser's copies of one call are separate objects. Where only some show the pointer that
 * receives the block, the others of the same type take its name. */
void allocations_settle_all(struct allocations *allocations)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL); /* by site */
    for (int pass = 0; pass < 2; pass++) {
        for (guint id = 0; id < allocations->heaps->len; id++) {
            struct heap_object *heap = heap_of(allocations, id);
            if (!heap)
                continue;
            struct object *object = heap->object;
            allocations_settle(allocations, object);
            const struct object *other = g_hash_table_lookup(named, heap->site_usage);
            if (object->name != heap->site_name)
                g_hash_table_insert(named, heap->site_usage, object);
            else if (other && other->typing.type == object->typing.type)
                object->name = other->name;
        }
    }
}

static void note_release(void *context, uint32_t object, uint64_t size)
{
    struct heap_object *heap = heap_of(context, object);
    size = MIN(size, heap->usage.live);
    heap->usage.live -= size;
    heap->site_usage->live -= size;
}

void allocations_init(struct allocations *allocations, struct clues *clues,
                      const struct analysis_settings *settings)
{
    *allocations = (struct allocations){
        .clues = clues,
        .memory = clues->frames->memory,
        .wrappers = g_hash_table_lookup(settings->options, WRAPPER_OPTION),
        .overrides = overrides_create(settings),
        .heaps = g_ptr_array_new_with_free_func(heap_object_destroy),
        .origins =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .retyped = g_ptr_array_new(),
    };
    tally_init(&allocations->paths);
    clues->found = add_clue;
    allocations->memory->released = note_release;
    clues->context = allocations->memory->context = allocations;
}

void allocations_deinit(struct allocations *allocations)
{
    g_array_unref(allocations->overrides);
    g_ptr_array_unref(allocations->heaps);
    g_hash_table_unref(allocations->origins);
    g_hash_table_unref(allocations->sites);
    g_ptr_array_unref(allocations->retyped);
    tally_deinit(&allocations->paths);
}

/* Inlined copies of a line are one site, as in reports. */
static struct usage *site_usage(struct allocations *allocations, uint32_t place_id)
{
    const struct place *place = places_get(allocations->clues->loadings->process->places, place_id);
    const struct source_position *position = place->position;
    char *key = position && position->line
                    ? g_strdup_printf("%p %u %p", position->file, position->line, place->via)
                    : g_strdup_printf("%u", place_id);
    struct usage *usage = g_hash_table_lookup(allocations->sites, key);
    if (usage)
        g_free(key);
    else
        g_hash_table_insert(allocations->sites, key, usage = g_new0(struct usage, 1));
    return usage;
}

static struct heap_object *add_heap_object(struct allocations *allocations,
                                           const struct origin_search *search,
                                           const struct block_origin *origin)
{
    struct loadings *loadings = allocations->clues->loadings;
    struct places *places = loadings->process->places;
    g_autofree char *site = origin_describe_site(origin, places);
    g_autofree char *name = g_strconcat("heap@", site, NULL);
    struct heap_object *heap = g_new0(struct heap_object, 1);
    struct object object = {
        .kind = OBJECT_HEAP,
        .name = heap->site_name = g_intern_string(name),
        .site = origin->site,
        .call_stack = origin_describe_callers(origin, places),
        .is_inferred =
            !overrides_find(allocations->overrides, loadings, origin->site, &heap->given_type),
    };
    heap->object = objects_add(loadings->objects, object);
    heap->inquiry = inquiry_create();
    heap->inquiry->may_have_count = heap->object->is_new_array =
        g_strcmp0(places_get(places, origin->site)->via, "operator new[]") == 0;
    heap->site_usage = site_usage(allocations, origin->site);
    cells_paint(allocations->memory->cells, (struct spot){heap->object, 0}, &heap->first_entry, 1);
    g_ptr_array_set_size(allocations->heaps, (int)heap->object->id + 1);
    allocations->heaps->pdata[heap->object->id] = heap;
    g_hash_table_insert(allocations->origins, g_bytes_ref(origin->identity), heap);
    origin_find_clues(search, origin, heap->object);
    return heap;
}

static uint64_t path_root(const struct origin_search *search)
{
    return tally_pair(PATH_ROOT | search->request_site, search->actor);
}

COLD static struct heap_object *learn_path(struct allocations *allocations,
                                           const struct origin_search *search)
{
    struct block_origin origin = origin_find(search);
    struct heap_object *heap = g_hash_table_lookup(allocations->origins, origin.identity)
                                   ?: add_heap_object(allocations, search, &origin);
    uint64_t *node = tally_at(&allocations->paths, path_root(search));
    const struct stack_frame *frame = &search->stack->frames[search->stack->depth];
    for (uint32_t i = 0; i < origin.frames_read; i++) {
        *node = *node ?: allocations->paths.count;
        node = tally_at(&allocations->paths, tally_pair(*node, frame--->exit));
    }
    *node = PATH_END | heap->object->id;
    origin_deinit(&origin);
    return heap;
}

static struct heap_object *find_heap_object(struct allocations *allocations, uint32_t actor,
                                            uint32_t request_site)
{
    const struct frame_stack *stack = allocations->clues->frames->current;
    struct origin_search search = {allocations->clues, allocations->wrappers, stack, actor,
                                   request_site};
    uint64_t node = tally_get(&allocations->paths, path_root(&search));
    for (int64_t depth = stack->depth; node && !(node & PATH_END) && depth >= 0; depth--)
        node = tally_get(&allocations->paths, tally_pair(node, stack->frames[depth].exit));
    return node & PATH_END ? heap_of(allocations, (uint32_t)node)
                           : learn_path(allocations, &search);
}

static void add_usage(struct usage *usage, uint64_t size, bool counting)
{
    usage->live += size;
    usage->peak = MAX(usage->peak, counting ? usage->live : 0);
}

static void allocate(struct allocations *allocations, struct heap_object *heap,
                     struct heap_block block, bool counting)
{
    inquiry_add_size(heap->inquiry, block.size);
    heap->has_large_blocks |= block.size > RAW_BYTES;
    if (heap->has_large_blocks)
        allocations_settle(allocations, heap->object);
    memory_add_block(allocations->memory, block, heap->object->id, heap->first_entry);
    heap->blocks += counting;
    heap->bytes += counting ? block.size : 0;
    add_usage(&heap->usage, block.size, counting);
    add_usage(heap->site_usage, block.size, counting);
}

void allocations_follow(struct allocations *allocations, const struct mark *mark,
                        uint32_t last_site, bool counting)
{
    struct heap_block block = {mark->address, mark->size, allocations->is_declared};
    if (mark->kind == MARK_DECLARED) {
        allocations->is_declared = true;
    } else if (mark->kind == MARK_RESIZE) {
        allocations->resized_object = memory_remove_block(allocations->memory, block);
        allocations->is_resizing = true;
    } else if (mark->kind == MARK_ALLOCATE) {
        if (!allocations->is_resizing && !block.is_declared &&
            memory_add_thread_block(allocations->memory, block, actor_place(mark->actor)))
            return;
        struct heap_object *heap = heap_of(allocations, allocations->resized_object);
        if (!heap)
            heap = find_heap_object(allocations, mark->actor, block.is_declared ? last_site : 0);
        allocate(allocations, heap, block, counting);
        allocations->is_declared = allocations->is_resizing = false;
        allocations->resized_object = 0;
    } else if (!allocations->is_resizing) {
        if (!memory_remove_thread_block(allocations->memory, block))
            memory_remove_block(allocations->memory, block);
        allocations->is_declared = false;
    }
}

void allocations_save(const struct allocations *allocations, struct profile_writer *writer,
                      int64_t part)
{
    for (guint id = 0; id < allocations->heaps->len; id++) {
        const struct heap_object *heap = heap_of(allocations, id);
        if (heap && (heap->blocks || heap->usage.peak))
            profile_insert(writer, "heap_sites", sql_integer(part), sql_integer(id),
                           sql_integer(heap->blocks), sql_integer(heap->bytes),
                           sql_integer(heap->usage.peak), sql_integer(heap->site_usage->peak));
    }
}

void allocations_zero(struct allocations *allocations)
{
    for (guint id = 0; id < allocations->heaps->len; id++) {
        struct heap_object *heap = heap_of(allocations, id);
        if (!heap)
            continue;
        heap->blocks = heap->bytes = 0;
        heap->usage.peak = heap->usage.live;
        heap->site_usage->peak = heap->site_usage->live;
    }
}
