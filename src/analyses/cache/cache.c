/* The `cache` analysis: charges the model's misses to instructions, to data and to calls.
 *
 * Only misses cost anything here. How often each instruction and each site ran is known from the
 * engine's counts of runs, and needs counting only where `data` tells a site's objects apart. */
#include "analyses/cache/model.h"
#include "analyses/call_costs.h"
#include "analyses/registry.h"
#include "base/arrays.h"

/* In the order of the profile's columns. */
enum counter {
    COUNT_INSTRUCTIONS,
    COUNT_READS,
    COUNT_WRITES,
    COUNT_I1_MISSES,
    COUNT_D1_READ_MISSES,
    COUNT_D1_WRITE_MISSES,
    COUNT_L2_MISSES,
    COUNT_LL_INSTRUCTION_MISSES,
    COUNT_LL_READ_MISSES,
    COUNT_LL_WRITE_MISSES,
    COUNT_FILLS,
    COUNT_WRITE_BACKS,
    COUNTERS
};

#define MOST_KEYS 4 /* of a table */
#define FIRST_MISS_COUNTER COUNT_I1_MISSES
#define MISS_COUNTERS (COUNT_FILLS - FIRST_MISS_COUNTER)

static const enum counter first_level_counters[] = {
    [REFERENCE_READ] = COUNT_D1_READ_MISSES,
    [REFERENCE_WRITE] = COUNT_D1_WRITE_MISSES,
    [REFERENCE_FETCH] = COUNT_I1_MISSES,
};

static const enum counter last_level_counters[] = {
    [REFERENCE_READ] = COUNT_LL_READ_MISSES,
    [REFERENCE_WRITE] = COUNT_LL_WRITE_MISSES,
    [REFERENCE_FETCH] = COUNT_LL_INSTRUCTION_MISSES,
};

struct row {
    uint32_t place;
    uint32_t use; /* 0 for instructions, and for all data if `data` is off */
    uint64_t counts[COUNTERS];
};

/* A site mostly keeps to one use, so it remembers that use's row. */
struct site_row {
    uint32_t use;
    uint32_t row;      /* 0 until it is needed */
    uint64_t accesses; /* under `data`, those not yet added to the row */
};

struct cache {
    struct analysis base;
    struct process *process;
    struct cache_machine machine;
    struct cache_model *model;
    bool has_l2, has_data;
    GArray *rows; /* from 1 */
    struct tally row_ids;
    GArray *site_rows;
    struct call_costs calls;
    uint64_t totals[COUNTERS]; /* the misses of the whole run, for `calls` */
    struct joiner joiner;
};

static bool cache_check(const struct analysis_settings *settings, GError **error)
{
    struct cache_machine machine;
    return machine_read(&machine, settings, error);
}

static struct analysis *cache_create(struct process *process,
                                     const struct analysis_settings *settings)
{
    struct cache *cache = g_new0(struct cache, 1);
    cache->base = (struct analysis){
        .kind = &cache_analysis, .needs = NEED_ADDRESSES | NEED_RUNS, .reach = REACH_CODE};
    /* Misses by call are shown only beside the calls themselves. */
    if (g_strv_contains(settings->analyses, "counts"))
        cache->base.needs |= NEED_CALLS;
    cache->process = process;
    machine_read(&cache->machine, settings, &cache->base.error);
    cache->model = cache_model_create(&cache->machine, &process->code);
    cache->has_l2 = cache->machine.caches[CACHE_L2].size;
    cache->has_data = g_strv_contains(settings->analyses, "data");
    cache->rows = array_new_from_one(sizeof(struct row));
    tally_init(&cache->row_ids);
    cache->site_rows = g_array_new(false, true, sizeof(struct site_row));
    call_costs_init(&cache->calls, MISS_COUNTERS);
    return &cache->base;
}

static void cache_destroy(struct analysis *analysis)
{
    struct cache *cache = (struct cache *)analysis;
    cache_model_destroy(cache->model);
    g_array_unref(cache->rows);
    tally_deinit(&cache->row_ids);
    g_array_unref(cache->site_rows);
    call_costs_deinit(&cache->calls);
    g_free(cache);
}

HOT_INLINE uint64_t *row_counts(const struct cache *cache, uint32_t row)
{
    return g_array_index(cache->rows, struct row, row).counts;
}

HOT_INLINE uint32_t find_row(struct cache *cache, uint32_t instruction, uint32_t use)
{
    uint32_t place = code_instruction(&cache->process->code, instruction)->place;
    uint64_t *id = tally_at(&cache->row_ids, tally_pair(place, use));
    if (G_UNLIKELY(!*id)) {
        *id = cache->rows->len;
        g_array_append_vals(cache->rows, &(struct row){.place = place, .use = use}, 1);
    }
    return *id;
}

static enum counter access_counter(const struct cache *cache, uint32_t site)
{
    bool is_write = code_site(&cache->process->code, site)->form.flags & ACCESS_WRITE;
    return is_write ? COUNT_WRITES : COUNT_READS;
}

static void settle_site(struct cache *cache, uint32_t site)
{
    struct site_row *entry = &g_array_index(cache->site_rows, struct site_row, site);
    row_counts(cache, entry->row)[access_counter(cache, site)] += entry->accesses;
    entry->accesses = 0;
}

static void move_site(struct cache *cache, uint32_t site, uint32_t use)
{
    settle_site(cache, site);
    uint32_t row = find_row(cache, code_site(&cache->process->code, site)->instruction, use);
    g_array_index(cache->site_rows, struct site_row, site) = (struct site_row){use, row, 0};
}

HOT_INLINE struct site_row *site_row(struct cache *cache, uint32_t site, uint32_t use)
{
    struct site_row *entry = &g_array_index(cache->site_rows, struct site_row, site);
    if (G_UNLIKELY(entry->use != use || !entry->row))
        move_site(cache, site, use);
    return entry;
}

HOT_INLINE void count_miss(const struct cache *cache, uint64_t *counts,
                           const struct reference *miss)
{
    counts[first_level_counters[miss->kind]]++;
    counts[COUNT_L2_MISSES] += cache->has_l2 & (miss->level > LEVEL_L2);
    counts[last_level_counters[miss->kind]] += miss->level == LEVEL_MEMORY;
}

static void charge_places(struct cache *cache, const struct batch *batch,
                          const struct cache_outcome *outcome)
{
    size_t transfer = 0;
    for (size_t i = 0; i < outcome->miss_count; i++) {
        const struct reference *miss = &outcome->misses[i];
        uint32_t row = miss->kind == REFERENCE_FETCH
                           ? find_row(cache, miss->instruction, 0)
                           : site_row(cache, batch->site[miss->access],
                                      batch->use ? batch->use[miss->access] : 0)
                                 ->row;
        uint64_t *counts = row_counts(cache, row);
        count_miss(cache, counts, miss);
        for (; transfer < miss->transfers_end; transfer++)
            counts[outcome->transfers[transfer] & TRANSFER_WRITE ? COUNT_WRITE_BACKS
                                                                 : COUNT_FILLS]++;
    }
}

static bool comes_before(const struct reference *miss, const struct mark *mark)
{
    return miss->kind == REFERENCE_FETCH ? miss->run < mark->runs : miss->access < mark->accesses;
}

HOT_LOOP static void charge_calls(struct cache *cache, const struct batch *batch,
                                  const struct cache_outcome *outcome)
{
    size_t next = 0, count = batch->counting ? outcome->miss_count : 0;
    for (size_t i = 0; i < batch->mark_count; i++) {
        const struct mark *mark = &batch->marks[i];
        while (next < count && comes_before(&outcome->misses[next], mark))
            count_miss(cache, cache->totals, &outcome->misses[next++]);
        call_costs_mark(&cache->calls, MISS_COUNTERS, mark, batch->counting,
                        cache->totals + FIRST_MISS_COUNTER);
    }
    while (next < count)
        count_miss(cache, cache->totals, &outcome->misses[next++]);
}

static void cache_consume(struct analysis *analysis, struct batch *piece)
{
    struct cache *cache = (struct cache *)analysis;
    const struct batch *batch = joiner_take(&cache->joiner, piece);
    struct cache_outcome outcome = cache_model_run(cache->model, batch);
    if (analysis->needs & NEED_CALLS)
        charge_calls(cache, batch, &outcome);
    if (!batch->counting || batch->by_kernel)
        return;
    if (cache->site_rows->len < cache->process->code.sites->len)
        g_array_set_size(cache->site_rows, cache->process->code.sites->len);
    charge_places(cache, batch, &outcome);
    for (size_t i = 0; batch->use && i < batch->access_count; i++)
        site_row(cache, batch->site[i], batch->use[i])->accesses++;
}

static void cache_change(struct analysis *analysis, const struct change *change)
{
    cache_model_change(((struct cache *)analysis)->model, change);
}

/* Brings the rows' counts of instructions and accesses up to date. */
static void count_executions(struct cache *cache)
{
    const struct code *code = &cache->process->code;
    for (uint32_t row = 1; row < cache->rows->len; row++) {
        uint64_t *counts = row_counts(cache, row);
        counts[COUNT_INSTRUCTIONS] = 0;
        if (!cache->has_data)
            counts[COUNT_READS] = counts[COUNT_WRITES] = 0;
    }
    g_autofree uint64_t *runs = code_instruction_counts(code);
    for (uint32_t id = 1; id < code->instructions->len; id++)
        if (runs[id])
            row_counts(cache, find_row(cache, id, 0))[COUNT_INSTRUCTIONS] += runs[id];

    if (cache->has_data) {
        for (uint32_t site = 1; site < cache->site_rows->len; site++)
            settle_site(cache, site);
        return;
    }
    g_autofree uint64_t *accesses = code_site_counts(code);
    for (uint32_t site = 1; site < code->sites->len; site++) {
        if (!accesses[site])
            continue;
        uint32_t row = find_row(cache, code_site(code, site)->instruction, 0);
        row_counts(cache, row)[access_counter(cache, site)] += accesses[site];
    }
}

/* Inserts the keys followed by the counts, unless those are all 0. */
static void insert_counts(struct profile_writer *writer, const char *table,
                          const struct profile_value *keys, size_t key_count,
                          const uint64_t *counts, size_t count)
{
    struct profile_value values[MOST_KEYS + COUNTERS];
    memcpy(values, keys, key_count * sizeof *keys);
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        values[key_count + i] = sql_integer(counts[i]);
        any |= counts[i];
    }
    if (any)
        profile_insert_values(writer, table, values, key_count + count);
}

static void save_by_place(const struct cache *cache, struct profile_writer *writer, int64_t part)
{
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(struct row));
    for (uint32_t id = 1; id < cache->rows->len; id++) {
        const struct row *row = &g_array_index(cache->rows, struct row, id);
        array_reach(sums, row->place);
        for (size_t i = 0; i < COUNTERS; i++)
            g_array_index(sums, struct row, row->place).counts[i] += row->counts[i];
    }
    for (uint32_t place = 0; place < sums->len; place++) {
        struct profile_value keys[] = {sql_integer(part), sql_integer(place)};
        insert_counts(writer, "cache_misses", keys, G_N_ELEMENTS(keys),
                      g_array_index(sums, struct row, place).counts, COUNTERS);
    }
}

static void save_by_data(const struct cache *cache, struct profile_writer *writer, int64_t part)
{
    for (uint32_t id = 1; id < cache->rows->len; id++) {
        const struct row *row = &g_array_index(cache->rows, struct row, id);
        struct data_use use = {0};
        if (row->use)
            use = g_array_index(cache->process->uses, struct data_use, row->use);
        struct profile_value keys[] = {sql_integer(part), sql_integer(row->place),
                                       sql_nonzero(use.object), sql_nonzero(use.field)};
        insert_counts(writer, "data_misses", keys, G_N_ELEMENTS(keys), row->counts, COUNTERS);
    }
}

struct arc_saver {
    const struct code *code;
    struct profile_writer *writer;
    int64_t part;
};

static void save_arc(const struct call_arc *arc, void *context)
{
    const struct arc_saver *saver = context;
    uint32_t site = arc->exit ? code_last_instruction(saver->code, arc->exit)->place : 0;
    for (size_t is_nested = 0; is_nested <= 1; is_nested++) {
        struct profile_value keys[] = {sql_integer(saver->part), sql_nonzero(site),
                                       sql_integer(arc->callee), sql_integer(!is_nested)};
        insert_counts(saver->writer, "call_misses", keys, G_N_ELEMENTS(keys),
                      arc->costs + is_nested * MISS_COUNTERS, MISS_COUNTERS);
    }
}

static void cache_save_part(struct analysis *analysis, struct profile_writer *writer, int64_t part)
{
    struct cache *cache = (struct cache *)analysis;
    count_executions(cache);
    save_by_place(cache, writer, part);
    if (cache->has_data)
        save_by_data(cache, writer, part);
    call_costs_visit(&cache->calls, cache->totals + FIRST_MISS_COUNTER, save_arc,
                     &(struct arc_saver){&cache->process->code, writer, part});
}

static void cache_save_tables(struct analysis *analysis, struct profile_writer *writer)
{
    machine_save(&((struct cache *)analysis)->machine, writer);
}

static void cache_zero(struct analysis *analysis)
{
    struct cache *cache = (struct cache *)analysis;
    g_array_set_size(g_array_set_size(cache->rows, 0), 1);
    tally_clear(&cache->row_ids);
    g_array_set_size(cache->site_rows, 0);
    call_costs_zero(&cache->calls, cache->totals + FIRST_MISS_COUNTER);
}

const struct analysis_kind cache_analysis = {
    .name = "cache",
    .options = (const struct analysis_option[]){MACHINE_OPTIONS, {0}},
    .check = cache_check,
    .create = cache_create,
    .consume = cache_consume,
    .change = cache_change,
    .save_part = cache_save_part,
    .save_tables = cache_save_tables,
    .zero = cache_zero,
    .destroy = cache_destroy,
};
