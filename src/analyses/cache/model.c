#include "analyses/cache/model.h"

#include "analyses/cache/levels.h"

/* The caches in front of the last level: one set for all threads, or one for each. */
struct core {
    struct first_level i1, d1;
    struct outer_level l2;
    uint32_t thread; /* 0 once it has ended */
};

/* The lines of I1 that a run's instructions lie in. */
struct fetch_span {
    uint64_t first : 46;
    uint64_t beyond : 18; /* how many more; all ones if the run fetched nothing */
};

#define NOTHING_FETCHED ((1U << 18) - 1)

/* An array that is refilled for each batch and grows without a call for each entry. */
struct list {
    void *entries;
    size_t count, capacity;
};

struct cache_model {
    struct machine machine;
    const struct code *code;
    GArray *spans; /* by exit */
    GPtrArray *cores;
    struct core *core; /* the running thread's */
    struct outer_level last;

    /* D1's misses, whose transfers_end indexes its victims until the miss is served. */
    struct reference data_misses[JOINED_CAPACITY];
    size_t data_miss_count, data_misses_served;
    struct list victims;
    size_t victims_served;

    struct list misses, transfers;
};

HOT_INLINE void *list_extend(struct list *list, size_t entry_size)
{
    if (G_UNLIKELY(list->count == list->capacity)) {
        list->capacity = MAX(2 * list->capacity, BATCH_CAPACITY);
        list->entries = g_realloc_n(list->entries, list->capacity, entry_size);
    }
    return (char *)list->entries + list->count++ * entry_size;
}

#define list_add(list, type, value) (*(type *)list_extend(list, sizeof(type)) = (value))

static void core_init(struct core *core, const struct machine *machine, uint32_t thread)
{
    first_level_init(&core->i1, &machine->caches[CACHE_I1]);
    first_level_init(&core->d1, &machine->caches[CACHE_D1]);
    outer_level_init(&core->l2, &machine->caches[CACHE_L2]);
    core->thread = thread;
}

static void core_deinit(struct core *core)
{
    first_level_deinit(&core->i1);
    first_level_deinit(&core->d1);
    outer_level_deinit(&core->l2);
}

static void core_destroy(void *core)
{
    core_deinit(core);
    g_free(core);
}

struct cache_model *cache_model_create(const struct machine *machine, const struct code *code)
{
    struct cache_model *model = g_new0(struct cache_model, 1);
    model->machine = *machine;
    model->code = code;
    model->spans = g_array_set_size(g_array_new(false, true, sizeof(struct fetch_span)), 1);
    model->cores = g_ptr_array_new_with_free_func(core_destroy);
    outer_level_init(&model->last, &machine->caches[CACHE_LL]);
    return model;
}

void cache_model_destroy(struct cache_model *model)
{
    if (!model)
        return;
    g_array_unref(model->spans);
    g_ptr_array_unref(model->cores);
    outer_level_deinit(&model->last);
    g_free(model->victims.entries);
    g_free(model->misses.entries);
    g_free(model->transfers.entries);
    g_free(model);
}

/* A stretch of bytes as the lines of one cache. Caches may differ in their line size. */
struct lines {
    uint64_t first, last;
};

HOT_INLINE struct lines lines_of(const struct sets *sets, uint64_t address, uint64_t size)
{
    return (struct lines){address >> sets->line_bits, (address + size - 1) >> sets->line_bits};
}

HOT_INLINE struct lines lines_under(const struct sets *sets, const struct sets *from, uint64_t line)
{
    return lines_of(sets, line << from->line_bits, UINT64_C(1) << from->line_bits);
}

HOT_INLINE void transfer(struct cache_model *model, uint64_t line, bool is_write)
{
    list_add(&model->transfers, uint64_t, line << model->last.sets.line_bits | is_write);
}

HOT_INLINE void write_back_to_last(struct cache_model *model, struct lines lines)
{
    for (uint64_t line = lines.first; line <= lines.last; line++)
        if (!outer_level_soil(&model->last, line))
            transfer(model, line, true);
}

HOT_INLINE void write_back_from_d1(struct cache_model *model, struct core *core, uint64_t victim)
{
    const struct sets *d1 = &core->d1.sets, *l2 = &core->l2.sets, *last = &model->last.sets;
    if (!core->l2.entries) {
        write_back_to_last(model, lines_under(last, d1, victim));
        return;
    }
    /* Pieces that L2 lacks pass it by, but those in one last-level line still travel together. */
    unsigned bits = MIN(d1->line_bits, l2->line_bits);
    uint64_t unwritten = 0;
    for (uint64_t address = victim << d1->line_bits; address >> d1->line_bits == victim;
         address += UINT64_C(1) << bits) {
        if (outer_level_soil(&core->l2, address >> l2->line_bits))
            continue;
        struct lines lines = lines_of(last, address, UINT64_C(1) << bits);
        write_back_to_last(model, (struct lines){MAX(lines.first, unwritten), lines.last});
        unwritten = lines.last + 1;
    }
}

HOT_INLINE bool look_in_l2(struct cache_model *model, const struct reference *miss)
{
    struct outer_level *l2 = &model->core->l2;
    struct lines lines = lines_of(&l2->sets, miss->address, miss->size);
    bool hit = true;
    for (uint64_t line = lines.first, victim; line <= lines.last; line++) {
        hit &= outer_level_touch(l2, line, &victim);
        if (victim != NO_LINE)
            write_back_to_last(model, lines_under(&model->last.sets, &l2->sets, victim));
    }
    return hit;
}

HOT_INLINE bool look_in_last(struct cache_model *model, const struct reference *miss)
{
    struct lines lines = lines_of(&model->last.sets, miss->address, miss->size);
    bool hit = true;
    for (uint64_t line = lines.first, victim; line <= lines.last; line++) {
        if (outer_level_touch(&model->last, line, &victim))
            continue;
        hit = false;
        transfer(model, line, false);
        if (victim != NO_LINE)
            transfer(model, victim, true);
    }
    return hit;
}

HOT_INLINE void add_miss(struct cache_model *model, const struct reference *miss, enum level level)
{
    struct reference *added = list_extend(&model->misses, sizeof *added);
    *added = *miss;
    added->level = level;
    added->transfers_end = model->transfers.count;
}

/* As in Cachegrind, all of a reference goes to the next level if any of it missed. */
HOT_INLINE void serve(struct cache_model *model, const struct reference *miss)
{
    if (model->core->l2.entries && look_in_l2(model, miss))
        add_miss(model, miss, LEVEL_L2);
    else
        add_miss(model, miss, look_in_last(model, miss) ? LEVEL_LAST : LEVEL_MEMORY);
}

/* Serves the misses of the batch's first `accesses` accesses that are still waiting. */
HOT_LOOP static void serve_data_misses(struct cache_model *model, size_t accesses)
{
    const uint64_t *victims = model->victims.entries;
    for (; model->data_misses_served < model->data_miss_count; model->data_misses_served++) {
        const struct reference *miss = &model->data_misses[model->data_misses_served];
        if (miss->access >= accesses)
            break;
        while (model->victims_served < miss->transfers_end)
            write_back_from_d1(model, model->core, victims[model->victims_served++]);
        serve(model, miss);
    }
}

HOT_INLINE void access_slowly(struct cache_model *model, const struct batch *batch, size_t index)
{
    struct first_level *d1 = &model->core->d1;
    struct reference reference = access_reference(batch, index);
    struct lines lines = lines_of(&d1->sets, reference.address, reference.size);
    bool hit = true;
    for (uint64_t line = lines.first, victim; line <= lines.last; line++) {
        hit &= first_level_touch(d1, line, reference.kind == REFERENCE_WRITE, &victim);
        list_add(&model->victims, uint64_t, victim);
        model->victims.count -= victim == NO_LINE;
    }
    reference.transfers_end = model->victims.count;
    model->data_misses[model->data_miss_count] = reference;
    model->data_miss_count += !hit;

    const uint64_t *set =
        model->last.entries +
        sets_find(&model->last.sets, reference.address >> model->last.sets.line_bits);
    __builtin_prefetch(set);
    __builtin_prefetch(set + model->last.sets.ways - 1);
}

/* Takes accesses from `index` on while their hints show a hit within one line, and returns the
 * index of the first other one. The copy of the level stays in registers. */
HOT_INLINE size_t access_quickly(struct first_level *level, const struct batch *batch, size_t index)
{
    struct first_level d1 = *level;
    const uint64_t *address = batch->address;
    const uint16_t *shape = batch->shape;
    uint64_t start = d1.now - index;
    for (size_t count = batch->access_count; index < count; index++) {
        uint16_t own_shape = shape[index];
        struct lines lines = lines_of(&d1.sets, address[index], shape_size(own_shape));
        uint32_t slot = *first_level_hint(&d1, lines.first);
        if (G_UNLIKELY((d1.lines[slot] != lines.first) | (lines.last != lines.first)))
            break;
        d1.times[slot] = start + index;
        d1.uses[slot].as[shape_is_write(own_shape)] = true;
    }
    level->now = start + index;
    return index;
}

HOT_LOOP static void run_accesses(struct cache_model *model, const struct batch *batch)
{
    struct first_level *d1 = &model->core->d1;
    for (size_t i = 0; (i = access_quickly(d1, batch, i)) < batch->access_count; i++)
        access_slowly(model, batch, i);
}

static void adopt_new_exits(struct cache_model *model)
{
    const struct code *code = model->code;
    for (uint32_t id = model->spans->len; id < code->exits->len; id++) {
        const struct exit *exit = code_exit(code, id);
        struct fetch_span span = {.beyond = NOTHING_FETCHED};
        if (exit_fetches(exit)) {
            uint64_t start = code_block(code, exit->block)->form.address;
            const struct instruction *last = code_last_instruction(code, id);
            struct lines lines = lines_of(&model->core->i1.sets, start,
                                          last->address + MAX(last->length, 1) - start);
            span = (struct fetch_span){lines.first, lines.last - lines.first};
        }
        g_array_append_val(model->spans, span);
    }
}

/* Returns the first of the run's instructions that reaches into the line, unless that is `known`,
 * after serving it as a miss. */
HOT_INLINE uint32_t miss_fetch(struct cache_model *model, const struct batch *batch, size_t run,
                               uint64_t line, uint32_t known)
{
    const struct code *code = model->code;
    const struct exit *exit = code_exit(code, batch->run_exit[run]);
    uint32_t id = code_block(code, exit->block)->first_instruction;
    uint32_t last_id = id + exit_fetches(exit) - 1;
    uint64_t start = line << model->core->i1.sets.line_bits;
    const struct instruction *instruction = code_instruction(code, id);
    for (; id < last_id && instruction->address + instruction->length <= start; id++)
        instruction++;
    if (id == known)
        return id;

    size_t access = run ? batch->run_end[run - 1] : 0;
    while (access < batch->run_end[run] && code_site(code, batch->site[access])->instruction < id)
        access++;
    serve_data_misses(model, access);
    struct reference fetch = fetch_reference(code, id, run, access);
    serve(model, &fetch);
    return id;
}

/* A run's instructions touch lines in rising order, so touching each line once leaves I1 as
 * touching each instruction would. */
HOT_INLINE void fetch_slowly(struct cache_model *model, const struct batch *batch, size_t run)
{
    struct fetch_span span = g_array_index(model->spans, struct fetch_span, batch->run_exit[run]);
    if (span.beyond == NOTHING_FETCHED)
        return;
    uint32_t missed = 0;
    uint64_t first = span.first;
    for (uint64_t line = first, victim; line <= first + span.beyond; line++)
        if (!first_level_touch(&model->core->i1, line, false, &victim))
            missed = miss_fetch(model, batch, run, line, missed);
}

/* As access_quickly(), for runs of one or two lines. One line is touched twice, to save a branch.
 */
HOT_INLINE size_t fetch_quickly(struct first_level *level, const struct fetch_span *spans,
                                const struct batch *batch, size_t run)
{
    struct first_level i1 = *level;
    const uint32_t *exits = batch->run_exit;
    for (size_t count = batch->run_count; run < count; run++) {
        struct fetch_span span = spans[exits[run]];
        uint64_t first = span.first, last = first + span.beyond;
        uint32_t first_slot = *first_level_hint(&i1, first);
        uint32_t last_slot = *first_level_hint(&i1, last);
        if (G_UNLIKELY(i1.lines[first_slot] != first || i1.lines[last_slot] != last ||
                       span.beyond > 1))
            break;
        i1.times[first_slot] = i1.now++;
        i1.times[last_slot] = i1.now++;
    }
    level->now = i1.now;
    return run;
}

HOT_LOOP static void run_fetches(struct cache_model *model, const struct batch *batch)
{
    const struct fetch_span *spans = (const struct fetch_span *)model->spans->data;
    struct first_level *i1 = &model->core->i1;
    for (size_t run = 0; (run = fetch_quickly(i1, spans, batch, run)) < batch->run_count; run++)
        fetch_slowly(model, batch, run);
}

static void bypass_caches(struct cache_model *model, const struct batch *batch)
{
    for (size_t i = 0; i < batch->access_count; i++) {
        struct reference access = access_reference(batch, i);
        struct lines lines = lines_of(&model->last.sets, access.address, access.size);
        for (uint64_t line = lines.first; line <= lines.last; line++)
            transfer(model, line, access.kind == REFERENCE_WRITE);
        add_miss(model, &access, LEVEL_MEMORY);
    }
}

/* Calls for the write-back of each dirty line of an outer level, and leaves it clean. */
static void clean_outer_level(struct cache_model *model, struct outer_level *level)
{
    for (size_t slot = 0; slot < sets_slot_count(&level->sets); slot++) {
        uint64_t line = entry_dirty_line(level->entries[slot]);
        if (line == NO_LINE)
            continue;
        level->entries[slot]--;
        if (level == &model->last)
            transfer(model, line, true);
        else
            write_back_to_last(model, lines_under(&model->last.sets, &level->sets, line));
    }
}

static void clean_core(struct cache_model *model, struct core *core)
{
    for (size_t slot = 0; slot < sets_slot_count(&core->d1.sets); slot++) {
        if (core->d1.uses[slot].as[true])
            write_back_from_d1(model, core, core->d1.lines[slot]);
        core->d1.uses[slot].as[true] = false;
    }
    clean_outer_level(model, &core->l2);
}

static struct core *find_core(const struct cache_model *model, uint32_t thread)
{
    for (unsigned i = 0; i < model->cores->len; i++) {
        struct core *core = model->cores->pdata[i];
        if (core->thread == thread)
            return core;
    }
    return NULL;
}

/* A new thread starts with empty caches. They replace those of one that has ended, if there is
 * one, so that memory follows the number of live threads. */
static struct core *core_for(struct cache_model *model, uint32_t thread)
{
    struct core *core = find_core(model, thread);
    if (core)
        return core;
    core = find_core(model, 0);
    if (core) {
        clean_core(model, core);
        core_deinit(core);
    } else {
        core = g_new(struct core, 1);
        g_ptr_array_add(model->cores, core);
    }
    core_init(core, &model->machine, thread);
    return core;
}

static void begin_outcome(struct cache_model *model)
{
    model->data_miss_count = model->data_misses_served = 0;
    model->victims.count = model->victims_served = 0;
    model->misses.count = model->transfers.count = 0;
    model->last.evictions = 0;
}

static struct cache_outcome outcome_of(const struct cache_model *model)
{
    return (struct cache_outcome){model->misses.entries, model->misses.count,
                                  model->transfers.entries, model->transfers.count,
                                  model->last.evictions};
}

struct cache_outcome cache_model_run(struct cache_model *model, const struct batch *batch)
{
    begin_outcome(model);
    if (!batch->run_count)
        return outcome_of(model);
    if (model->machine.bypasses_caches) {
        bypass_caches(model, batch);
        return outcome_of(model);
    }
    uint32_t thread = model->machine.splits_threads ? batch->thread : 1;
    if (!model->core || model->core->thread != thread)
        model->core = core_for(model, thread);
    adopt_new_exits(model);
    run_accesses(model, batch);
    run_fetches(model, batch);
    serve_data_misses(model, batch->access_count);
    return outcome_of(model);
}

void cache_model_change(struct cache_model *model, const struct change *change)
{
    if (!model->machine.splits_threads)
        return;
    for (unsigned i = 0; i < model->cores->len; i++) {
        struct core *core = model->cores->pdata[i];
        if (change->kind == CHANGE_THREAD_END && core->thread == change->thread)
            core->thread = 0;
        else if (change->kind == CHANGE_FORK)
            core->thread = core == model->core ? 1 : 0;
    }
}

struct cache_outcome cache_model_flush(struct cache_model *model)
{
    begin_outcome(model);
    for (unsigned i = 0; i < model->cores->len; i++)
        clean_core(model, model->cores->pdata[i]);
    clean_outer_level(model, &model->last);
    return outcome_of(model);
}
