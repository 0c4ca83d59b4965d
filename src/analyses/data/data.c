/* The `data` analysis: which variable, heap block or mapping each access touches, and which member.
 *
 * A batch goes through three loops, none of which has a branch that depends on the kind of data:
 *   1. look each address up in the shadow, which gives its location (cells.h);
 *   2. follow the calls, and find the frame of each address that lies in a stack (frames.h);
 *   3. count each access in the row of its site, actor and location (rows.h).
 * The first two stop wherever a heap block begins or ends. All that needs debug information happens
 * when an entry or a row is missing, or when a part is saved. */
#include "analyses/data/allocations.h"
#include "analyses/data/overrides.h"
#include "analyses/data/results.h"
#include "analyses/data/timeline.h"
#include "analyses/registry.h"

#define PHYSICAL_OPTION "physical-pages"

struct site_state {
    uint64_t last_address;
    uint32_t location_mask; /* 0 for a local site, whose variable is known without its address */
};

struct data {
    struct analysis base;
    struct process *process;
    struct objects objects;
    struct cells cells;
    struct loadings loadings;
    struct memory memory;
    struct frames frames;
    struct clues clues;
    struct allocations allocations;
    struct rows rows;
    struct timeline timeline;
    struct page_map *pages; /* or null */

    GArray *sites;           /* struct site_state */
    uint32_t last_site;      /* of the last batch */
    GHashTable *folded_rows; /* a heap object to the ids of its rows that depend on its type */
    bool uses_have_fields;
    struct tally use_ids;
    GArray *use_sources; /* struct use_source by use */

    uint32_t locations[BATCH_CAPACITY], uses[BATCH_CAPACITY + BATCH_SLACK];
    uint16_t on_stack[BATCH_CAPACITY + 1];
};

struct use_source {
    uint32_t location, size;
};

/* ---- Uses ---- */

static void describe_use(struct data *data, uint32_t id)
{
    struct data_use *use = &g_array_index(data->process->uses, struct data_use, id);
    struct use_source source = g_array_index(data->use_sources, struct use_source, id);
    allocations_settle(&data->allocations, objects_get(&data->objects, use->object));
    struct spot spot = cells_spot(&data->cells, source.location);
    use->object_name = spot.object->name;
    use->field = objects_share(&data->objects, spot, source.size).field;
    use->field_name = objects_field_name(&data->objects, use->field);
}

/* Only the caches and traces tell members apart; fewer uses make the other analyses faster. */
static uint32_t find_use(struct data *data, uint32_t actor, uint32_t location, uint32_t size)
{
    uint32_t object = cells_get(&data->cells, location)->object;
    uint64_t key = tally_pair(actor, object);
    if (data->uses_have_fields) {
        uint64_t *pair = tally_at(&data->use_ids, tally_pair(ON_STACK | size, location));
        key = tally_pair(actor, *pair = *pair ?: data->use_ids.count);
    }
    uint64_t *id = tally_at(&data->use_ids, key);
    if (!*id) {
        *id = data->process->uses->len;
        g_array_append_vals(data->process->uses,
                            &(struct data_use){.actor = actor, .object = object}, 1);
        g_array_append_vals(data->use_sources, &(struct use_source){location, size}, 1);
        if (data->uses_have_fields)
            describe_use(data, *id);
    }
    return *id;
}

/* ---- New rows ---- */

static struct site_state *site_state(const struct data *data, uint32_t site)
{
    return &g_array_index(data->sites, struct site_state, site);
}

static void adopt_new_sites(struct data *data)
{
    const struct code *code = &data->process->code;
    for (uint32_t id = data->sites->len; id < code->sites->len; id++) {
        struct site_state state = {0, frames_is_fixed(&data->frames, id) ? 0 : UINT32_MAX};
        g_array_append_val(data->sites, state);
    }
}

/* Without their rows, accesses with cells of an old type come to find_row(), which renews them. */
static void retire_rows(struct data *data)
{
    GPtrArray *retyped = data->allocations.retyped;
    for (guint i = 0; i < retyped->len; i++) {
        GArray *ids = g_hash_table_lookup(data->folded_rows, retyped->pdata[i]);
        for (guint k = 0; ids && k < ids->len; k++)
            data->rows.all[g_array_index(ids, uint32_t, k)].location = ON_STACK;
        g_hash_table_remove(data->folded_rows, retyped->pdata[i]);
    }
    g_ptr_array_set_size(retyped, 0);
}

static bool depends_on_type(const struct data *data, uint32_t location)
{
    const struct cell *cell = cells_get(&data->cells, cells_unsplit(&data->cells, location));
    return cell->kind != CELL_EXACT &&
           objects_get(&data->objects, cell->object)->kind == OBJECT_HEAP;
}

static uint32_t renew_location(struct data *data, uint32_t location, uint64_t address)
{
    const struct cell *cell = cells_get(&data->cells, cells_unsplit(&data->cells, location));
    const struct range *block = memory_large_block_at(&data->memory, address);
    if (!block || (uint32_t)block->value != cell->object ||
        typing_equal(cell->typing, objects_get(&data->objects, cell->object)->typing))
        return location;
    if (entry_location(shadow_entry(&data->memory.shadow, address), address) == location)
        shadow_forget(&data->memory.shadow, block->start, block->end);
    uint32_t entry = memory_entry(&data->memory, address);
    return entry & ON_STACK ? location : entry_location(entry, address);
}

static struct row *add_row(struct data *data, uint64_t who, uint32_t location, uint32_t size)
{
    struct row *row = rows_add(&data->rows, who, location);
    row->found = location ? cells_unsplit(&data->cells, location)
                          : cells_location(&data->cells,
                                           frames_find_local(&data->frames, row_site(row), 0).spot);
    row->use = find_use(data, row_actor(row), row->found, size);
    if (depends_on_type(data, row->found)) {
        struct object *object = cells_spot(&data->cells, row->found).object;
        GArray *ids = g_hash_table_lookup(data->folded_rows, object);
        if (!ids)
            g_hash_table_insert(data->folded_rows, object,
                                ids = g_array_new(false, false, sizeof(uint32_t)));
        g_array_append_vals(ids, &(uint32_t){data->rows.count - 1}, 1);
    }
    return row;
}

/* Where the pointer that an access uses was loaded from, if that was in the same run and batch. */
static struct spot pointer_source(struct data *data, const struct batch *batch, uint32_t index)
{
    uint32_t load = clues_pointer_site(&data->clues, batch->site[index]);
    uint32_t back = batch->site[index] - load;
    if (!load || back > index || batch->site[index - back] != load ||
        !data->locations[index - back])
        return (struct spot){0};
    uint32_t location = data->locations[index - back];
    allocations_settle(&data->allocations, cells_spot(&data->cells, location).object);
    return cells_spot(&data->cells, location);
}

static void gather_clues(struct data *data, const struct batch *batch, uint32_t index)
{
    uint32_t location = data->locations[index];
    struct spot spot = cells_spot(&data->cells, location);
    if (!spot.object->is_inferred || !clues_can_read(&data->clues, batch->site[index]))
        return;
    if (depends_on_type(data, location)) {
        const struct range *block = memory_large_block_at(&data->memory, batch->address[index]);
        if (!block)
            return;
        spot.offset = batch->address[index] - block->start;
    }
    clues_from_access(&data->clues, batch->site[index], spot, pointer_source(data, batch, index));
}

__attribute__((noinline)) static struct row *find_row(struct data *data, const struct batch *batch,
                                                      uint32_t index)
{
    uint32_t site = batch->site[index], location = data->locations[index];
    uint64_t who = tally_pair(site, batch->actor[index]), address = batch->address[index];
    struct row *row = rows_find(&data->rows, who, location);
    if (row)
        return row;
    if (location) {
        gather_clues(data, batch, index);
        retire_rows(data);
        if (depends_on_type(data, location))
            location = renew_location(data, location, address);
        if ((row = rows_find(&data->rows, who, location)))
            return row;
    }
    site_state(data, site)->last_address = site_state(data, site)->last_address ?: address;
    row = add_row(data, who, location, shape_size(batch->shape[index]));
    if (shape_is_write(batch->shape[index]))
        clues_from_store(&data->clues, site, cells_spot(&data->cells, row->found));
    retire_rows(data);
    return row;
}

/* ---- The three loops ---- */

/* Returns how many of the accesses it has listed in `on_stack`. */
HOT_INLINE uint32_t locate(struct data *data, const struct batch *batch, uint32_t start,
                           uint32_t end)
{
    const struct data_shadow shadow = data->memory.shadow;
    const struct site_state *sites = site_state(data, 0);
    const uint64_t *addresses = batch->address;
    const uint32_t *site = batch->site;
    size_t listed = 0;
    for (size_t i = start; i < end; i++) {
        uint64_t address = addresses[i];
        uint32_t entry = shadow_entry(&shadow, address);
        if (G_UNLIKELY(!entry))
            entry = memory_fill(&data->memory, address);
        uint32_t location = entry_location(entry, address) & sites[site[i]].location_mask;
        data->locations[i] = location;
        data->on_stack[listed] = i;
        listed += location / ON_STACK;
    }
    return listed;
}

static uint32_t site_before(const struct data *data, const struct batch *batch,
                            const struct mark *mark)
{
    return mark->accesses ? batch->site[mark->accesses - 1] : data->last_site;
}

/* Follows the marks in [mark, end), which are all of calls, and locates the listed accesses. */
HOT_INLINE void follow_calls(struct data *data, const struct batch *batch, const struct mark *mark,
                             const struct mark *end, uint32_t listed)
{
    struct call_stack *stack = data->frames.current;
    for (uint32_t k = 0; k < listed; k++) {
        uint32_t i = data->on_stack[k];
        for (; mark < end && mark->accesses <= i; mark++)
            call_stack_follow(stack, mark);
        data->locations[i] =
            frames_locate(&data->frames, data->locations[i], batch->site[i], true, batch->address[i]);
    }
    for (; mark < end; mark++)
        call_stack_follow(stack, mark);
}

HOT_INLINE void count_with(struct data *data, const struct batch *batch, uint32_t start,
                           uint32_t end, bool counting)
{
    struct site_state *sites = site_state(data, 0);
    struct rows rows = data->rows;
    const uint64_t *addresses = batch->address;
    const uint32_t *site = batch->site, *actor = batch->actor;
    for (size_t i = start; i < end; i++) {
        uint64_t who = tally_pair(site[i], actor[i]);
        uint32_t location = data->locations[i];
        struct row *row = &rows.all[*rows_head(&rows, who, location)];
        if (G_UNLIKELY(row->who != who || row->location != location)) {
            row = find_row(data, batch, i);
            rows = data->rows;
        }
        data->uses[i] = row->use;
        uint64_t address = addresses[i], *last = &sites[who >> 32].last_address;
        if (counting)
            row_count(row, address, (int64_t)(address - *last));
        *last = address;
    }
}

HOT_LOOP static void count(struct data *data, const struct batch *batch, uint32_t start,
                           uint32_t end)
{
    retire_rows(data);
    if (batch->counting)
        count_with(data, batch, start, end, true);
    else
        count_with(data, batch, start, end, false);
}

HOT_LOOP static void consume_accesses(struct data *data, const struct batch *batch)
{
    const struct mark *mark = batch->marks, *last = mark + batch->mark_count;
    uint32_t located = 0, counted = 0;
    for (;; mark++) {
        const struct mark *first = mark;
        while (mark < last && mark->kind < MARK_STACK)
            mark++;
        uint32_t end = mark < last ? mark->accesses : batch->access_count;
        follow_calls(data, batch, first, mark, locate(data, batch, located, end));
        located = end;
        if (mark == last)
            break;
        if (mark->kind == MARK_STACK) {
            frames_switch(&data->frames, mark->address, site_before(data, batch, mark));
            continue;
        }
        /* New rows of a large block need its address. */
        if (mark->kind != MARK_ALLOCATE && mark->size > RAW_BYTES && data->loadings.has_dwarf) {
            count(data, batch, counted, located);
            counted = located;
        }
        allocations_follow(&data->allocations, mark, site_before(data, batch, mark),
                           batch->counting);
    }
    count(data, batch, counted, located);
    data->last_site = located ? batch->site[located - 1] : data->last_site;
}

/* ---- Bytes that the kernel moves ---- */

static struct row *kernel_row(struct data *data, uint32_t actor, uint16_t shape, uint64_t address,
                              uint32_t entry)
{
    uint32_t location = entry & ON_STACK
                            ? frames_locate(&data->frames, entry, data->last_site, false, address)
                            : entry_location(entry, address);
    uint64_t who = tally_pair(KERNEL_SITE | shape, actor);
    struct row *row = rows_find(&data->rows, who, location);
    if (!row && depends_on_type(data, location))
        row = rows_find(&data->rows, who, location = renew_location(data, location, address));
    return row ?: add_row(data, who, location, shape_size(shape));
}

/* A granule at a time, or a whole run of those whose bytes are all alike. */
static void consume_transfer(struct data *data, const struct batch *batch, uint32_t index)
{
    uint64_t start = batch->address[index], end = start + shape_size(batch->shape[index]);
    for (uint64_t address = start, next; address < end; address = next) {
        uint32_t entry = memory_entry(&data->memory, address);
        bool is_even = !(entry & (ON_STACK | 1));
        next = (address | (GRANULE - 1)) + 1;
        while (is_even && next < end && shadow_entry(&data->memory.shadow, next) == entry)
            next += GRANULE;
        uint64_t size = MIN(next, end) - address;
        uint16_t shape = shape_make(is_even ? 1 : size, shape_is_write(batch->shape[index]));
        struct row *row = kernel_row(data, batch->actor[index], shape, address, entry);
        data->uses[index] = address == start ? row->use : data->uses[index];
        if (!batch->counting)
            continue;
        row->count += is_even ? size : 1;
        row->lowest = MIN(row->lowest, address);
        row->highest = MAX(row->highest, is_even ? address + size - 1 : address);
    }
}

static void data_consume(struct analysis *analysis, struct batch *batch)
{
    struct data *data = (struct data *)analysis;
    adopt_new_sites(data);
    if (batch->by_kernel)
        for (uint32_t i = 0; i < batch->access_count; i++)
            consume_transfer(data, batch, i);
    else
        consume_accesses(data, batch);
    batch->use = data->uses;
    if (batch->counting && !batch->by_kernel)
        timeline_add(&data->timeline, batch);
    for (uint32_t i = 0; data->pages && i < batch->access_count; i++)
        page_map_touch(data->pages, batch->address[i], shape_is_write(batch->shape[i]));
}

/* ---- The rest of the interface ---- */

static bool data_check(const struct analysis_settings *settings, GError **error)
{
    return overrides_check(settings, error) &&
           (!analysis_option(settings, PHYSICAL_OPTION) || page_map_check(error));
}

static struct analysis *data_create(struct process *process,
                                    const struct analysis_settings *settings)
{
    struct data *data = g_new0(struct data, 1);
    data->base =
        (struct analysis){.kind = &data_analysis, .needs = NEED_ACCESSES | NEED_CALLS | NEED_HEAP};
    data->process = process;
    objects_init(&data->objects);
    cells_init(&data->cells, &data->objects);
    loadings_init(&data->loadings, process, &data->objects);
    memory_init(&data->memory, &data->loadings, &data->cells);
    frames_init(&data->frames, &data->memory);
    clues_init(&data->clues, &data->frames);
    allocations_init(&data->allocations, &data->clues, settings);
    rows_init(&data->rows);
    timeline_init(&data->timeline);
    data->sites = g_array_new(false, false, sizeof(struct site_state));
    data->folded_rows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    data->uses_have_fields = g_strv_contains(settings->analyses, "cache") ||
                             g_strv_contains(settings->analyses, "trace");
    tally_init(&data->use_ids);
    g_array_set_size(process->uses, 1);
    data->use_sources = g_array_set_size(g_array_new(false, true, sizeof(struct use_source)), 1);
    if (analysis_option(settings, PHYSICAL_OPTION)) {
        data->base.needs |= NEED_LOCKSTEP;
        data->pages = page_map_create(process, &data->base.error);
    }
    return &data->base;
}

static void data_destroy(struct analysis *analysis)
{
    struct data *data = (struct data *)analysis;
    page_map_destroy(data->pages);
    g_array_unref(data->use_sources);
    tally_deinit(&data->use_ids);
    g_hash_table_unref(data->folded_rows);
    g_array_unref(data->sites);
    timeline_deinit(&data->timeline);
    rows_deinit(&data->rows);
    allocations_deinit(&data->allocations);
    clues_deinit(&data->clues);
    frames_deinit(&data->frames);
    memory_deinit(&data->memory);
    loadings_deinit(&data->loadings);
    cells_deinit(&data->cells);
    objects_deinit(&data->objects);
    g_free(data);
}

static void data_change(struct analysis *analysis, const struct change *change)
{
    struct data *data = (struct data *)analysis;
    memory_change(&data->memory, change);
    if (data->pages)
        page_map_change(data->pages, change);
}

static void data_end(struct analysis *analysis)
{
    struct data *data = (struct data *)analysis;
    if (data->process->is_first)
        overrides_report(data->allocations.overrides, data->process);
}

static void data_save_part(struct analysis *analysis, struct profile_writer *writer, int64_t part)
{
    struct data *data = (struct data *)analysis;
    for (guint id = 1; id < data->objects.all->len; id++)
        allocations_settle(&data->allocations, objects_get(&data->objects, id));
    for (guint id = 1; data->uses_have_fields && id < data->process->uses->len; id++)
        describe_use(data, id);
    results_save(&data->rows, &data->frames, data->pages, writer, part);
    allocations_save(&data->allocations, writer, part);
    timeline_save(&data->timeline, data->process->uses, writer, part);
}

static void data_save_tables(struct analysis *analysis, struct profile_writer *writer)
{
    objects_save(&((struct data *)analysis)->objects, writer);
}

static void data_zero(struct analysis *analysis)
{
    struct data *data = (struct data *)analysis;
    rows_zero(&data->rows);
    allocations_zero(&data->allocations);
    timeline_zero(&data->timeline);
}

const struct analysis_kind data_analysis = {
    .name = "data",
    .options =
        (const struct analysis_option[]){
            {OVERRIDE_OPTION, "SITE=TYPE",
             "give a type, or none, to the blocks allocated at FILE:LINE or in FUNCTION"},
            {WRAPPER_OPTION, "PATTERN",
             "charge the blocks that these functions allocate to their callers"},
            {PHYSICAL_OPTION, NULL, "record the physical pages of each line's data; needs root"},
            {0},
        },
    .check = data_check,
    .create = data_create,
    .consume = data_consume,
    .change = data_change,
    .end = data_end,
    .save_part = data_save_part,
    .save_tables = data_save_tables,
    .zero = data_zero,
    .destroy = data_destroy,
};
