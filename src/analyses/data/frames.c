#include "analyses/data/frames.h"

#include "base/numbers.h"

#define FIRST_CAPACITY 64
/* Bounds on what debug information may claim. */
#define LARGEST_FRAME (INT64_C(1) << 32)
#define LARGEST_ARGUMENTS (1 << 16)
/* So many entries of a layout are filled at a time. */
#define FILL_ENTRIES 512

static void call_stack_destroy(void *pointer)
{
    struct call_stack *stack = pointer;
    g_free(stack->frames);
    g_free(stack);
}

void call_stack_grow(struct call_stack *stack)
{
    stack->capacity = MAX(2 * stack->capacity, FIRST_CAPACITY);
    stack->frames = g_renew(struct call_frame, stack->frames, stack->capacity);
    stack->frames[0] = (struct call_frame){UINT64_MAX, 0};
}

void frames_switch(struct frames *frames, uint64_t number, uint32_t last_site)
{
    if (frames->current)
        frames->current->last_site = last_site;
    while (number >= frames->stacks->len) {
        struct call_stack *stack = g_new0(struct call_stack, 1);
        call_stack_grow(stack);
        g_ptr_array_add(frames->stacks, stack);
    }
    frames->current = frames->stacks->pdata[number];
}

static void layout_destroy(void *layout)
{
    g_free(((struct layout *)layout)->entries);
    g_free(layout);
}

void frames_init(struct frames *frames, struct memory *memory)
{
    *frames = (struct frames){
        .memory = memory,
        .code = &memory->loadings->process->code,
        .stacks = g_ptr_array_new_with_free_func(call_stack_destroy),
        .by_site = g_ptr_array_new(),
        .by_exit = g_ptr_array_new(),
        .layouts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         layout_destroy),
        .homes = g_ptr_array_new(),
    };
    frames_switch(frames, 0, 0);
}

void frames_deinit(struct frames *frames)
{
    g_ptr_array_unref(frames->stacks);
    g_ptr_array_unref(frames->by_site);
    g_ptr_array_unref(frames->by_exit);
    g_hash_table_unref(frames->layouts);
    g_ptr_array_unref(frames->homes);
}

/* ---- Variables ---- */

static struct object *rest_object(struct frames *frames, uint32_t place_id)
{
    const struct place *place = places_get(frames->memory->loadings->process->places, place_id);
    struct object object = {.kind = OBJECT_STACK, .name = "[runtime frames]"};
    if (place->charged)
        object = (struct object){.kind = OBJECT_STACK, .name = "[frame]", .function = place->host};
    return objects_intern(frames->memory->cells->objects, object);
}

static struct object *slot_object(struct frames *frames, struct loading *loading, struct slot *slot)
{
    struct objects *objects = frames->memory->cells->objects;
    if (!slot->user_data) {
        const struct variable *variable = &slot->variable;
        struct object object = {
            .kind = OBJECT_STACK,
            .name = variable->name,
            .typing = {.type = variable->type},
            .size = variable->type->size,
            .function = places_function(frames->memory->loadings->process->places, loading->module,
                                        variable->function),
        };
        slot->user_data = objects_intern(objects, object)->id;
    }
    return objects_get(objects, slot->user_data);
}

/* The object is null where there is no variable. */
static struct extent find_variable(struct frames *frames, const struct code_point *point,
                                   const struct frame_address *address)
{
    struct slot_hit hit = routine_find_slot(point->routine, point->code, address);
    struct spot spot = {NULL, NO_OFFSET};
    if (hit.slot)
        spot = (struct spot){slot_object(frames, point->loading, hit.slot), hit.offset};
    return (struct extent){spot, hit.before, hit.after};
}

static struct code_point site_point(struct frames *frames, const struct site *site)
{
    struct code_point point = loadings_code_point(
        frames->memory->loadings, site->block, code_instruction(frames->code, site->instruction));
    /* A variable is said to be in a slot only after the instruction that puts it there. */
    point.code.end += site->form.flags & ACCESS_WRITE;
    return point;
}

struct extent frames_find_local(struct frames *frames, uint32_t site_id, uint64_t distance)
{
    const struct site *site = code_site(frames->code, site_id);
    struct code_point point = site_point(frames, site);
    struct extent extent = {{NULL, NO_OFFSET}, 0, UINT32_MAX};
    if (point.routine && point.routine->slots->len) {
        struct frame_address address = {.base = site->form.base_register,
                                        .offset = site->form.displacement + (int64_t)distance};
        frame_address_complete(point.loading->variables, point.code.start, &address);
        extent = find_variable(frames, &point, &address);
    }
    if (!extent.spot.object)
        extent.spot.object =
            rest_object(frames, code_instruction(frames->code, site->instruction)->place);
    return extent;
}

/* ---- Layouts ---- */

/* Measures the layout, and adds to its key which of the slots are live. */
static void survey_slots(struct layout *layout, GByteArray *key)
{
    const GArray *slots = layout->point.routine->slots;
    for (guint i = 0; i < slots->len; i++) {
        const struct slot *slot = &g_array_index(slots, struct slot, i);
        int64_t end = slot->offset + (int64_t)slot->size;
        if (slot->base != BASE_CFA || slot->offset < -LARGEST_FRAME || end > LARGEST_ARGUMENTS)
            continue;
        layout->below = MAX(layout->below, round_up(MAX(-slot->offset, 0), GRANULE));
        layout->above = MAX(layout->above, round_up(MAX(end, 0), GRANULE));
        if (slot_is_live(slot, layout->point.code))
            g_byte_array_append(key, (const guint8 *)&i, sizeof i);
    }
}

static struct layout *intern_layout(struct frames *frames, struct code_point point, uint32_t place)
{
    struct layout layout = {.point = point, .rest = rest_object(frames, place)};
    const void *identity[] = {point.routine, layout.rest};
    GByteArray *bytes =
        g_byte_array_append(g_byte_array_new(), (const guint8 *)identity, sizeof identity);
    if (point.routine)
        survey_slots(&layout, bytes);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);
    struct layout *known = g_hash_table_lookup(frames->layouts, key);
    if (known)
        return known;
    layout.rest_entry =
        cells_location(frames->memory->cells, (struct spot){layout.rest, NO_OFFSET});
    layout.entries = g_new0(uint32_t, (layout.below + layout.above) / GRANULE);
    known = g_memdup2(&layout, sizeof layout);
    g_hash_table_insert(frames->layouts, g_steal_pointer(&key), known);
    return known;
}

/* Id 0 stands for code that is not known. */
COLD static struct layout *add_layout(struct frames *frames, GPtrArray *table, uint32_t id)
{
    struct code_point point = {0};
    const struct instruction *instruction = code_instruction(frames->code, 0);
    if (id && table == frames->by_site) {
        const struct site *site = code_site(frames->code, id);
        instruction = code_instruction(frames->code, site->instruction);
        point = site_point(frames, site);
    } else if (id) {
        instruction = code_last_instruction(frames->code, id);
        point = loadings_code_point(frames->memory->loadings, code_exit(frames->code, id)->block,
                                    instruction);
    }
    if (id >= table->len)
        g_ptr_array_set_size(table, (int)id + 1);
    return table->pdata[id] = intern_layout(frames, point, instruction->place);
}

/* Of a frame at some depth, in a stack whose innermost frame is at `site`. */
HOT_INLINE struct layout *layout_at(struct frames *frames, const struct call_stack *stack,
                                    uint32_t depth, uint32_t site)
{
    bool is_innermost = depth == stack->depth;
    GPtrArray *table = is_innermost ? frames->by_site : frames->by_exit;
    uint32_t id = is_innermost ? site : stack->frames[depth + 1].exit;
    return id < table->len && table->pdata[id] ? table->pdata[id] : add_layout(frames, table, id);
}

struct layout_search {
    struct frames *frames;
    const struct layout *layout;
};

static struct extent find_in_layout(void *context, uint64_t position)
{
    const struct layout_search *search = context;
    struct frame_address address = {true, (int64_t)(position - search->layout->below), BASE_CFA, 0};
    struct extent extent = find_variable(search->frames, &search->layout->point, &address);
    extent.spot.object = extent.spot.object ?: search->layout->rest;
    return extent;
}

COLD static uint32_t fill_layout(struct frames *frames, struct layout *layout, uint64_t position)
{
    size_t first = position / GRANULE / FILL_ENTRIES * FILL_ENTRIES;
    size_t count = MIN((layout->below + layout->above) / GRANULE - first, FILL_ENTRIES);
    cells_fill(frames->memory->cells, layout->entries + first, count, first * GRANULE, position,
               find_in_layout, &(struct layout_search){frames, layout});
    return layout->entries[position / GRANULE];
}

HOT_INLINE uint32_t layout_entry(struct frames *frames, struct layout *layout, uint64_t cfa,
                                 uint64_t address)
{
    uint64_t position = address - cfa + layout->below;
    if (position >= layout->below + layout->above)
        return layout->rest_entry;
    return layout->entries[position / GRANULE] ?: fill_layout(frames, layout, position);
}

/* ---- Frames by address ---- */

static bool begins_in(const struct call_stack *stack, struct span area)
{
    return stack && stack->depth && stack->frames[1].cfa > area.start &&
           stack->frames[1].cfa <= area.end + LARGEST_ARGUMENTS;
}

/* The call stack of a thread that is not running, or is in a signal handler or a coroutine. */
static const struct call_stack *home_of(struct frames *frames, uint32_t thread, struct span area)
{
    if (thread >= frames->homes->len)
        g_ptr_array_set_size(frames->homes, (int)thread + 1);
    struct call_stack **home = (struct call_stack **)&frames->homes->pdata[thread];
    if (begins_in(*home, area))
        return *home;
    *home = NULL;
    for (guint i = 0; i < frames->stacks->len; i++) {
        struct call_stack *stack = frames->stacks->pdata[i];
        if (begins_in(stack, area) && (!*home || stack->frames[1].cfa > (*home)->frames[1].cfa))
            *home = stack;
    }
    return *home;
}

/* The innermost frame that begins above the address. It is seldom far from the top. */
HOT_INLINE uint32_t depth_of(const struct call_stack *stack, uint64_t address)
{
    uint32_t high = stack->depth + 1, low = stack->depth;
    for (uint32_t step = 1; stack->frames[low].cfa <= address;
         step += step > 1 || low + 4 < stack->depth ? step : 0) {
        high = low;
        low -= MIN(step, low);
    }
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (stack->frames[middle].cfa > address)
            low = middle;
        else
            high = middle;
    }
    return low;
}

uint32_t frames_locate(struct frames *frames, uint32_t entry, uint32_t site, uint64_t address)
{
    uint32_t thread = (entry & ~ON_STACK) / GRANULE;
    struct span area = g_array_index(frames->memory->threads, struct thread_memory, thread).stack;
    const struct call_stack *stack = frames->current;
    if (G_UNLIKELY(!begins_in(stack, area) || address >= stack->frames[1].cfa)) {
        stack = home_of(frames, thread, area) ?: stack;
        site = stack == frames->current ? site : stack->last_site;
    }
    uint32_t depth = depth_of(stack, address);
    struct layout *layout = layout_at(frames, stack, depth, site);
    entry = layout_entry(frames, layout, stack->frames[depth].cfa, address);
    /* Arguments that are passed in memory are the callee's variables, in the caller's frame. */
    if (layout->point.routine && entry == layout->rest_entry && depth < stack->depth) {
        struct layout *callee = layout_at(frames, stack, depth + 1, site);
        uint32_t argument = layout_entry(frames, callee, stack->frames[depth + 1].cfa, address);
        entry = argument == callee->rest_entry ? entry : argument;
    }
    return entry_location(entry, address);
}
