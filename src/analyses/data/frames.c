#include "analyses/data/frames.h"

#include "base/numbers.h"

#define FIRST_CAPACITY 64
/* Bounds on what debug information may claim. */
#define LARGEST_FRAME (INT64_C(1) << 32)
#define LARGEST_ARGUMENTS (1 << 16)
/* So many entries of a layout are filled at a time. */
#define FILL_ENTRIES 512
#define NEAR_FRAMES 6

/* No frame is realigned to more. */
#define LARGEST_ALIGNMENT 4096
/* The return address and the frame pointer, in a frame with loose slots. */
#define LEAST_SAVED 16

struct layout {
    struct code_point point;
    struct object *rest; /* what is no variable: spills, saved registers, the return address */
    uint32_t rest_entry;
    uint64_t below, above; /* how far its variables reach from the CFA, in whole granules */
    uint32_t *entries;
    /* If the routine has loose slots, they are only in the variants of this layout, which each have
     * one distance from the CFA to their base. */
    GHashTable *variants;
    int64_t loose_distance; /* 0 unless this is a variant */
};

static void frame_stack_destroy(void *pointer)
{
    struct frame_stack *stack = pointer;
    g_free(stack->frames);
    g_free(stack);
}

void frame_stack_grow(struct frame_stack *stack)
{
    stack->capacity = MAX(2 * stack->capacity, FIRST_CAPACITY);
    stack->frames = g_renew(struct stack_frame, stack->frames, stack->capacity);
    stack->frames[0] = (struct stack_frame){UINT64_MAX, 0};
}

void frames_switch(struct frames *frames, uint64_t number, uint32_t last_site)
{
    if (frames->current)
        frames->current->last_site = last_site;
    while (number >= frames->stacks->len) {
        struct frame_stack *stack = g_new0(struct frame_stack, 1);
        frame_stack_grow(stack);
        g_ptr_array_add(frames->stacks, stack);
    }
    frames->current = frames->stacks->pdata[number];
}

static void layout_destroy(void *pointer)
{
    struct layout *layout = pointer;
    g_clear_pointer(&layout->variants, g_hash_table_unref);
    g_free(layout->entries);
    g_free(layout);
}

void frames_init(struct frames *frames, struct memory *memory)
{
    *frames = (struct frames){
        .memory = memory,
        .code = &memory->loadings->process->code,
        .stacks = g_ptr_array_new_with_free_func(frame_stack_destroy),
        .by_site = g_ptr_array_new(),
        .by_exit = g_ptr_array_new(),
        .layouts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                         layout_destroy),
        .homes = g_ptr_array_new(),
    };
    tally_init(&frames->loose_distances);
    tally_init(&frames->site_roles);
    frames_switch(frames, 0, 0);
}

void frames_deinit(struct frames *frames)
{
    g_ptr_array_unref(frames->stacks);
    g_ptr_array_unref(frames->by_site);
    g_ptr_array_unref(frames->by_exit);
    g_hash_table_unref(frames->layouts);
    g_ptr_array_unref(frames->homes);
    tally_deinit(&frames->loose_distances);
    tally_deinit(&frames->site_roles);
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

static bool has_loose_slots(const struct code_point *point)
{
    return point->routine && point->routine->loose_base != BASE_CFA;
}

bool frames_is_fixed(struct frames *frames, uint32_t id)
{
    const struct site *site = code_site(frames->code, id);
    if (!actor_is_local(site->actor) || !frames->memory->loadings->has_dwarf)
        return actor_is_local(site->actor);
    struct code_point point = site_point(frames, site);
    return !has_loose_slots(&point);
}

/* ---- Layouts ---- */

/* Returns a new layout like the one given, with room for its variables. */
static struct layout *measure_layout(struct layout layout)
{
    const struct routine *routine = layout.point.routine;
    for (guint i = 0; routine && i < routine->slots->len; i++) {
        const struct slot *slot = &g_array_index(routine->slots, struct slot, i);
        bool is_loose = slot->base != BASE_CFA;
        int64_t start = slot->offset + (is_loose ? layout.loose_distance : 0);
        int64_t end = start + (int64_t)slot->size;
        if ((is_loose && !layout.loose_distance) || start < -LARGEST_FRAME ||
            end > LARGEST_ARGUMENTS)
            continue;
        layout.below = MAX(layout.below, round_up(MAX(-start, 0), GRANULE));
        layout.above = MAX(layout.above, round_up(MAX(end, 0), GRANULE));
    }
    layout.entries = g_new0(uint32_t, (layout.below + layout.above) / GRANULE);
    return g_memdup2(&layout, sizeof layout);
}

/* Points of a function at which the same slots are live share their layout. */
static struct layout *intern_layout(struct frames *frames, struct code_point point, uint32_t place)
{
    struct object *rest = rest_object(frames, place);
    const void *identity[] = {point.routine, rest};
    GByteArray *bytes =
        g_byte_array_append(g_byte_array_new(), (const guint8 *)identity, sizeof identity);
    for (guint i = 0; point.routine && i < point.routine->slots->len; i++)
        if (slot_is_live(&g_array_index(point.routine->slots, struct slot, i), point.code))
            g_byte_array_append(bytes, (const guint8 *)&i, sizeof i);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);
    struct layout *layout = g_hash_table_lookup(frames->layouts, key);
    if (layout)
        return layout;
    layout = measure_layout((struct layout){.point = point, .rest = rest});
    layout->rest_entry = cells_location(frames->memory->cells, (struct spot){rest, NO_OFFSET});
    if (has_loose_slots(&point))
        layout->variants = g_hash_table_new_full(NULL, NULL, NULL, layout_destroy);
    g_hash_table_insert(frames->layouts, g_steal_pointer(&key), layout);
    return layout;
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
HOT_INLINE struct layout *layout_at(struct frames *frames, const struct frame_stack *stack,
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
    const struct layout *layout = search->layout;
    int64_t offset = (int64_t)(position - layout->below);
    struct frame_address address = {
        true, offset, layout->loose_distance ? layout->point.routine->loose_base : BASE_CFA,
        offset - layout->loose_distance};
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

/* ---- Loose slots ---- */

enum site_role {
    SITE_SEEKS = 1, /* its variable is found by its address */
    SITE_KNOWS,     /* frames_find_local() finds it */
    SITE_ANCHORS    /* it does too, and so its address tells where the loose slots are */
};

static enum site_role role_of(struct frames *frames, uint32_t id, const struct routine *routine)
{
    uint64_t *role = id ? tally_at(&frames->site_roles, id) : &(uint64_t){SITE_SEEKS};
    if (!*role) {
        const struct site *site = code_site(frames->code, id);
        bool knows =
            actor_is_local(site->actor) && frames_find_local(frames, id, 0).spot.object->size;
        *role = !knows                                            ? SITE_SEEKS
                : site->form.base_register == routine->loose_base ? SITE_ANCHORS
                                                                  : SITE_KNOWS;
    }
    return *role;
}

/* What is known of the distance from a routine's CFA to its loose base; 0 if nothing is. */
union sighting {
    struct {
        int32_t at_calls;    /* a callee's CFA is the stack pointer, less any pushed arguments */
        int32_t at_accesses; /* prologues and epilogues make it look shorter */
    };
    uint64_t bits;
};

/* The variant of a layout that fits the frame at that depth. Null if the site needs none. */
static struct layout *find_variant(struct frames *frames, struct layout *layout,
                                   const struct frame_stack *stack, uint32_t depth, uint32_t site,
                                   uint64_t address)
{
    const struct routine *routine = layout->point.routine;
    uint64_t cfa = stack->frames[depth].cfa;
    enum site_role role = depth == stack->depth ? role_of(frames, site, routine) : SITE_SEEKS;
    uint64_t *known = tally_at(&frames->loose_distances,
                               (uintptr_t)routine ^ (cfa % LARGEST_ALIGNMENT) << ADDRESS_BITS);
    union sighting seen = {.bits = *known};
    int64_t implied = (int64_t)(address - code_site(frames->code, site)->form.displacement - cfa);
    if (role == SITE_ANCHORS && implied + routine->loose_end <= -LEAST_SAVED)
        seen.at_accesses = MIN(seen.at_accesses, implied);
    if (depth < stack->depth && routine->loose_base == routine->stack_register)
        seen.at_calls =
            MAX(seen.at_calls ?: INT32_MIN, (int32_t)(stack->frames[depth + 1].cfa - cfa));
    *known = seen.bits;

    int64_t distance = seen.at_calls ?: seen.at_accesses;
    if (role == SITE_KNOWS || (role == SITE_ANCHORS && distance && implied == distance))
        return NULL;
    if (!distance)
        return layout;
    struct layout *variant = g_hash_table_lookup(layout->variants, GSIZE_TO_POINTER(distance));
    if (!variant) {
        variant = measure_layout((struct layout){layout->point, layout->rest, layout->rest_entry,
                                                 .loose_distance = distance});
        g_hash_table_insert(layout->variants, GSIZE_TO_POINTER(distance), variant);
    }
    return variant;
}

/* ---- Frames by address ---- */

static bool begins_in(const struct frame_stack *stack, struct span area)
{
    return stack->depth && stack->frames[1].cfa > area.start &&
           stack->frames[1].cfa <= area.end + LARGEST_ARGUMENTS;
}

/* The call stack of a thread that is not running, or is in a signal handler or a coroutine. */
static const struct frame_stack *home_of(struct frames *frames, uint32_t thread, struct span area)
{
    if (thread >= frames->homes->len)
        g_ptr_array_set_size(frames->homes, (int)thread + 1);
    struct frame_stack **home = (struct frame_stack **)&frames->homes->pdata[thread];
    if (*home && begins_in(*home, area))
        return *home;
    *home = NULL;
    for (guint i = 0; i < frames->stacks->len; i++) {
        struct frame_stack *stack = frames->stacks->pdata[i];
        if (begins_in(stack, area) && (!*home || stack->frames[1].cfa > (*home)->frames[1].cfa))
            *home = stack;
    }
    return *home;
}

/* The innermost frame that begins above the address. It is seldom far from the top. */
HOT_INLINE uint32_t depth_of(const struct frame_stack *stack, uint64_t address)
{
    uint32_t low = 0, high = stack->depth + 1;
    for (int i = 0; i < NEAR_FRAMES; i++, high--)
        if (stack->frames[high - 1].cfa > address)
            return high - 1;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (stack->frames[middle].cfa > address)
            low = middle;
        else
            high = middle;
    }
    return low;
}

uint32_t frames_locate(struct frames *frames, uint32_t entry, uint32_t site, bool by_site,
                       uint64_t address)
{
    uint32_t thread = (entry & ~ON_STACK) / GRANULE;
    struct span area = g_array_index(frames->memory->threads, struct thread_memory, thread).stack;
    const struct frame_stack *stack = frames->current;
    if (G_UNLIKELY(!begins_in(stack, area) || address >= stack->frames[1].cfa)) {
        stack = home_of(frames, thread, area) ?: stack;
        by_site &= stack == frames->current;
        site = stack == frames->current ? site : stack->last_site;
    }
    uint32_t depth = depth_of(stack, address);
    struct layout *layout = layout_at(frames, stack, depth, site);
    if (G_UNLIKELY(layout->variants)) {
        layout = find_variant(frames, layout, stack, depth, by_site ? site : 0, address);
        if (!layout)
            return 0;
    }
    entry = layout_entry(frames, layout, stack->frames[depth].cfa, address);
    /* Arguments that are passed in memory are the callee's variables, in the caller's frame. */
    if (layout->point.routine && entry == layout->rest_entry && depth < stack->depth) {
        struct layout *callee = layout_at(frames, stack, depth + 1, site);
        uint32_t argument = layout_entry(frames, callee, stack->frames[depth + 1].cfa, address);
        entry = argument == callee->rest_entry ? entry : argument;
    }
    return entry_location(entry, address);
}
