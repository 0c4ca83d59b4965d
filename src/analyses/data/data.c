/* The `data` analysis: which variable, heap block or mapping each access touches, and which member.
 *
 * A batch goes through short loops, with no branch on the kind of data:
 *   1. count the accesses whose site has a memo (memos.h), whole loops at once (periods.h), and
 *      list the others;
 *   2. look those up in the shadow, which gives their locations (cells.h);
 *   3. follow the calls, and find the frame of each address that lies in a stack (frames.h);
 *   4. find the row of each site, actor and location (rows.h), and count the access there.
 * The second and third stop wherever a heap block begins or ends. All that needs debug information
 * happens when an entry or a row is missing, or when a part is saved. */
#include "analyses/data/allocations.h"
#include "analyses/data/overrides.h"
#include "analyses/data/results.h"
#include "analyses/data/timeline.h"
#include "analyses/registry.h"

#include "base/arrays.h"

#define PHYSICAL_OPTION "physical-pages"

/* So many accesses of each batch get the chance of a new or better memo. */
#define LESSONS 4
#define PREFETCH_ROWS 16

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
    struct memos memos;
    struct timeline timeline;
    struct page_map *pages; /* or null */

    GArray *location_masks;  /* uint32_t by site: 0 if its variable is known without its address */
    uint32_t last_site;      /* of the last batch */
    GHashTable *folded_rows; /* a heap object to the ids of its rows that depend on its type */
    bool uses_have_fields;
    struct tally use_ids;
    GArray *use_sources; /* struct use_source by use */

    uint32_t lesson; /* varies which accesses memos are made from */

    struct periods periods;
    uint32_t uses[BATCH_CAPACITY + BATCH_SLACK];
    /* For each access in memos.misses. */
    uint64_t who[BATCH_CAPACITY];
    uint32_t locations[BATCH_CAPACITY], row_ids[BATCH_CAPACITY + PREFETCH_ROWS];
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

static void adopt_new_sites(struct data *data)
{
    uint32_t count = data->process->code.sites->len;
    if (data->location_masks->len < count)
        memos_set_site_count(&data->memos, count);
    for (uint32_t id = data->location_masks->len; id < count; id++) {
        uint32_t mask = frames_is_fixed(&data->frames, id) ? 0 : UINT32_MAX;
        g_array_append_val(data->location_masks, mask);
    }
}

/* Without their rows, accesses with cells of an old type come to find_row(), which renews them. */
static void retire_rows(struct data *data)
{
    GPtrArray *retyped = data->allocations.retyped;
    for (guint i = 0; i < retyped->len; i++) {
        GArray *ids = g_hash_table_lookup(data->folded_rows, retyped->pdata[i]);
        for (guint k = 0; ids && k < ids->len; k++) {
            struct row *row = &data->rows.all[g_array_index(ids, uint32_t, k)];
            row->location = ON_STACK;
            if (!(row_site(row) & KERNEL_SITE))
                memos_forget_site(&data->memos, row_site(row));
        }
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
        memory_forget(&data->memory, (struct span){block->start, block->end});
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
    if (!load || back > index || batch->site[index - back] != load)
        return (struct spot){0};
    uint32_t rank = memos_rank(&data->memos, index - back);
    uint32_t row = data->memos.misses[rank] == index - back ? data->row_ids[rank]
                                                            : memos_row(&data->memos, load);
    uint32_t location = data->rows.all[row].found;
    allocations_settle(&data->allocations, cells_spot(&data->cells, location).object);
    return cells_spot(&data->cells, location);
}

static void gather_clues(struct data *data, const struct batch *batch, uint32_t index,
                         uint32_t location)
{
    struct spot spot = cells_spot(&data->cells, location);
    if (!spot.object->is_inferred || !clues_can_read(&data->clues, batch->site[index]))
        return;
    if (depends_on_type(data, location)) {
        const struct range *block = memory_large_block_at(&data->memory, batch->address[index]);
        if (!block)
            return;
        spot.offset = batch->address[index] - block->start;
    }
    uint64_t step = data->memos.distances[index];
    if (step > shape_size(batch->shape[index]) && step <= spot.offset)
        allocations_note_stride(&data->allocations, spot.object, step);
    clues_from_access(&data->clues, batch->site[index], spot, pointer_source(data, batch, index));
}

__attribute__((noinline)) static struct row *find_row(struct data *data, const struct batch *batch,
                                                      uint32_t miss)
{
    uint32_t index = data->memos.misses[miss], location = data->locations[miss];
    uint64_t who = data->who[miss];
    struct row *row = rows_find(&data->rows, who, location);
    if (row)
        return row;
    if (location && data->loadings.has_dwarf)
        gather_clues(data, batch, index, location);
    retire_rows(data);
    if (location && depends_on_type(data, location)) {
        location = renew_location(data, location, batch->address[index]);
        if ((row = rows_find(&data->rows, who, location)))
            return row;
    }
    row = add_row(data, who, location, shape_size(batch->shape[index]));
    if (shape_is_write(batch->shape[index]) && data->loadings.has_dwarf)
        clues_from_store(&data->clues, batch->site[index], cells_spot(&data->cells, row->found));
    retire_rows(data);
    return row;
}

/* ---- The loops, over the misses in [start, end) ---- */

/* Returns whether any is in a stack. */
HOT_INLINE bool locate(struct data *data, const struct batch *batch, size_t start, size_t end)
{
    const struct data_shadow shadow = {.tables = data->memory.shadow.tables,
                                       .empty_table = data->memory.shadow.empty_table,
                                       .empty_page = data->memory.shadow.empty_page};
    const uint32_t *masks = (const uint32_t *)data->location_masks->data;
    const uint64_t *addresses = batch->address;
    const uint32_t *site = batch->site, *actor = batch->actor;
    uint32_t any = 0;
    for (size_t k = start; k < end; k++) {
        size_t i = data->memos.misses[k];
        uint64_t address = addresses[i];
        uint32_t entry = shadow_entry(&shadow, address);
        if (G_UNLIKELY(!entry))
            entry = memory_fill(&data->memory, address);
        data->who[k] = tally_pair(site[i], actor[i]);
        any |= data->locations[k] = entry_location(entry, address) & masks[site[i]];
    }
    return any & ON_STACK;
}

/* Follows the marks from `mark` on, which are of calls up to `last`, as far as is needed to find
 * the frames. Returns the first that it has not followed. */
HOT_INLINE const struct mark *locate_in_frames(struct data *data, const struct batch *batch,
                                               size_t start, size_t end, const struct mark *mark,
                                               const struct mark *last)
{
    for (size_t k = start; k < end; k++) {
        if (!(data->locations[k] & ON_STACK))
            continue;
        size_t i = data->memos.misses[k];
        for (; mark < last && mark->accesses <= i; mark++)
            frame_stack_follow(data->frames.current, mark, mark + 1);
        data->locations[k] = frames_locate(&data->frames, data->locations[k], batch->site[i], true,
                                           batch->address[i]);
    }
    return mark;
}

HOT_LOOP static void count(struct data *data, const struct batch *batch, size_t start, size_t end)
{
    retire_rows(data);
    struct rows rows = data->rows;
#pragma GCC unroll 4
    for (size_t k = start; k < end; k++)
        data->row_ids[k] = *rows_head(&rows, data->who[k], data->locations[k]);
    const uint64_t *address = batch->address;
    bool counting = batch->counting;
#pragma GCC unroll 2
    for (size_t k = start; k < end; k++) {
        struct row *row = &rows.all[data->row_ids[k]];
        __builtin_prefetch(&rows.all[data->row_ids[k + PREFETCH_ROWS]]);
        if (G_UNLIKELY((row->who ^ data->who[k]) | (row->location ^ data->locations[k]))) {
            row = find_row(data, batch, k);
            rows.all = data->rows.all;
            data->row_ids[k] = row - rows.all;
        }
        size_t i = data->memos.misses[k];
        data->uses[i] = row->use;
        if (counting)
            row_count(row, address[i], data->memos.distances[i]);
    }
}

static uint32_t site_before(const struct data *data, const struct batch *batch, uint32_t access)
{
    return access ? batch->site[access - 1] : data->last_site;
}

/* Lists the marks that are not of calls, and then the end of the marks. Also drops the memos that
 * they will make wrong. */
HOT_INLINE void find_stops(struct data *data, const struct batch *batch, uint16_t *stops)
{
    size_t listed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < batch->mark_count; i++) {
        stops[listed] = i;
        listed += batch->marks[i].kind >= MARK_STACK;
    }
    stops[listed] = batch->mark_count;
    for (size_t i = 0; i < listed; i++) {
        const struct mark *mark = &batch->marks[stops[i]];
        if (mark->kind == MARK_STACK)
            continue;
        /* The loops between stops are too short to overlap their own cache misses. */
        __builtin_prefetch(&shadow_page_at(&data->memory.shadow, mark->address)
                                ->entries[shadow_index(mark->address)]);
        memos_forget_range(&data->memos, mark->address, mark->address + mark->size);
    }
}

static void learn(struct data *data, const struct batch *batch)
{
    struct memos *memos = &data->memos;
    data->lesson = data->lesson * 1664525 + 1013904223;
    uint32_t first = data->lesson >> 16, step = memos->miss_count / LESSONS + 1;
    for (uint32_t k = first % step; k < memos->miss_count; k += step) {
        uint32_t i = memos->misses[k];
        bool is_fixed = !g_array_index(data->location_masks, uint32_t, batch->site[i]);
        if (is_fixed || data->locations[k])
            memos_learn(memos, data->row_ids[k], batch->address[i], memos->distances[i]);
    }
    for (uint32_t i = first % (BATCH_CAPACITY / 2); i < batch->access_count;
         i += BATCH_CAPACITY / 2 + 1)
        if (!data->periods.of_chunk[i / CHUNK])
            memos_review(memos, batch->site[i], memos->distances[i]);
}

HOT_LOOP static void consume_accesses(struct data *data, const struct batch *batch)
{
    uint16_t stops[BATCH_CAPACITY + 1];
    find_stops(data, batch, stops);
    periods_find(&data->periods, batch);
    memos_take(&data->memos, batch, &data->periods, data->uses);
    const struct mark *mark = batch->marks;
    uint32_t located = 0, counted = 0;
    for (const uint16_t *stop = stops;; stop++, mark++) {
        const struct mark *last = batch->marks + *stop;
        bool is_last = *stop == batch->mark_count;
        uint32_t end = is_last ? data->memos.miss_count : memos_rank(&data->memos, last->accesses);
        if (locate(data, batch, located, end))
            mark = locate_in_frames(data, batch, located, end, mark, last);
        frame_stack_follow(data->frames.current, mark, last);
        located = end;
        mark = last;
        if (is_last)
            break;
        uint32_t last_site = site_before(data, batch, mark->accesses);
        if (mark->kind == MARK_STACK) {
            frames_switch(&data->frames, mark->address, last_site);
            continue;
        }
        /* New rows of a large block need its address. */
        if (mark->kind != MARK_ALLOCATE && mark->size > RAW_BYTES && data->loadings.has_dwarf) {
            count(data, batch, counted, located);
            counted = located;
        }
        allocations_follow(&data->allocations, mark, last_site, batch->counting);
    }
    count(data, batch, counted, located);
    learn(data, batch);
    data->last_site = site_before(data, batch, batch->access_count);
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
        timeline_add(&data->timeline, batch, &data->periods);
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
    memory_init(&data->memory, &data->loadings, &data->cells, &data->memos);
    frames_init(&data->frames, &data->memory);
    clues_init(&data->clues, &data->frames);
    allocations_init(&data->allocations, &data->clues, settings);
    rows_init(&data->rows);
    memos_init(&data->memos, &data->rows, &data->memory.shadow);
    timeline_init(&data->timeline);
    data->location_masks = g_array_new(false, false, sizeof(uint32_t));
    data->folded_rows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    data->uses_have_fields = g_strv_contains(settings->analyses, "cache") ||
                             g_strv_contains(settings->analyses, "trace");
    tally_init(&data->use_ids);
    g_array_set_size(process->uses, 1);
    data->use_sources = array_new_from_one(sizeof(struct use_source));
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
    g_array_unref(data->location_masks);
    timeline_deinit(&data->timeline);
    memos_deinit(&data->memos);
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
    allocations_settle_all(&data->allocations);
    for (guint id = 1; data->uses_have_fields && id < data->process->uses->len; id++)
        describe_use(data, id);
    memos_flush(&data->memos);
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
    memos_forget_all(&data->memos);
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
