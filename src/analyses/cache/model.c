#include "analyses/cache/model.h"

#include "analyses/cache/levels.h"
#include "base/arrays.h"

/* The caches in front of the last level: one set for all threads, or one for each. */
struct core {
    struct first_level i1, d1;
    struct outer_level l2;
    uint32_t thread; /* 0 once it has ended */
};

/* The keys in I1 of a run's first and last line. If it has none or more than two, `last` is NO_KEY.
 */
struct fetch_span {
    uint64_t first, last;
};

/* A miss in D1 that the outer levels have yet to see. */
struct data_miss {
    uint32_t access;
    uint32_t victims_end;
};

#define KEY_LANES 8

/* An array that is refilled for each batch and grows without a call for each entry. */
struct list {
    void *entries;
    size_t count, capacity;
};

struct cache_model {
    struct cache_machine machine;
    const struct code *code;
    GArray *spans, *first_instructions; /* by exit */
    GPtrArray *cores;
    struct core *core; /* the running thread's */
    struct outer_level last;

    const struct batch *batch;
    uint64_t keys[JOINED_CAPACITY + KEY_LANES]; /* of its accesses, and then NO_KEY */
    struct data_miss data_misses[JOINED_CAPACITY];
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

static void core_init(struct core *core, const struct cache_machine *machine, uint32_t thread)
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

struct cache_model *cache_model_create(const struct cache_machine *machine, const struct code *code)
{
    struct cache_model *model = g_new0(struct cache_model, 1);
    model->machine = *machine;
    model->code = code;
    model->spans = array_new_from_one(sizeof(struct fetch_span));
    model->first_instructions = array_new_from_one(sizeof(uint32_t));
    model->cores = g_ptr_array_new_with_free_func(core_destroy);
    outer_level_init(&model->last, &machine->caches[CACHE_LL]);
    return model;
}

void cache_model_destroy(struct cache_model *model)
{
    if (!model)
        return;
    g_array_unref(model->spans);
    g_array_unref(model->first_instructions);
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

HOT_INLINE bool look_in_l2(struct cache_model *model, uint64_t address, uint32_t size)
{
    struct outer_level *l2 = &model->core->l2;
    struct lines lines = lines_of(&l2->sets, address, size);
    bool hit = true;
    for (uint64_t line = lines.first, victim; line <= lines.last; line++) {
        hit &= outer_level_touch(l2, line, &victim);
        if (victim != NO_LINE)
            write_back_to_last(model, lines_under(&model->last.sets, &l2->sets, victim));
    }
    return hit;
}

HOT_INLINE bool look_in_last(struct cache_model *model, uint64_t address, uint32_t size)
{
    struct lines lines = lines_of(&model->last.sets, address, size);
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

HOT_INLINE struct reference *add_miss(struct cache_model *model)
{
    return list_extend(&model->misses, sizeof(struct reference));
}

/* As in Cachegrind, all of a reference goes to the next level if any of it missed. */
HOT_INLINE void serve(struct cache_model *model, struct reference *miss)
{
    if (model->core->l2.entries && look_in_l2(model, miss->address, miss->size))
        miss->level = LEVEL_L2;
    else
        miss->level = look_in_last(model, miss->address, miss->size) ? LEVEL_LAST : LEVEL_MEMORY;
    miss->transfers_end = model->transfers.count;
}

HOT_INLINE bool has_data_miss_before(const struct cache_model *model, size_t access)
{
    return model->data_misses_served < model->data_miss_count &&
           model->data_misses[model->data_misses_served].access < access;
}

HOT_LOOP static void serve_data_misses_before(struct cache_model *model, size_t access)
{
    const uint64_t *victims = model->victims.entries;
    while (has_data_miss_before(model, access)) {
        struct data_miss miss = model->data_misses[model->data_misses_served++];
        while (model->victims_served < miss.victims_end)
            write_back_from_d1(model, model->core, victims[model->victims_served++]);
        struct reference *reference = add_miss(model);
        refer_to_access(reference, model->batch, miss.access);
        serve(model, reference);
    }
}

HOT_INLINE void prefetch_last(const struct cache_model *model, uint64_t address)
{
    const struct sets *sets = &model->last.sets;
    const uint64_t *set = model->last.entries + sets_find(sets, address >> sets->line_bits);
    __builtin_prefetch(set);
    __builtin_prefetch(set + sets->ways - 1);
}

HOT_INLINE void add_victim(struct cache_model *model, uint64_t victim)
{
    list_add(&model->victims, uint64_t, victim);
    model->victims.count -= victim == NO_LINE;
}

__attribute__((noinline)) static bool access_lines(struct cache_model *model, size_t index)
{
    struct first_level *d1 = &model->core->d1;
    uint16_t shape = model->batch->shape[index];
    struct lines lines = lines_of(&d1->sets, model->batch->address[index], shape_size(shape));
    bool hit = true;
    for (uint64_t line = lines.first, victim; line <= lines.last; line++) {
        hit &= first_level_touch(d1, line, shape_is_write(shape), &victim);
        add_victim(model, victim);
    }
    return hit;
}

HOT_INLINE void access_slowly(struct cache_model *model, struct first_level *d1, size_t index)
{
    uint64_t key = model->keys[index], victim;
    prefetch_last(model, key >> KEY_LINE_SHIFT << d1->sets.line_bits);
    bool hit;
    if (G_UNLIKELY(key & NO_KEY)) {
        hit = access_lines(model, index);
    } else {
        hit = first_level_search(d1, key, &victim);
        add_victim(model, victim);
    }
    model->data_misses[model->data_miss_count] = (struct data_miss){index, model->victims.count};
    model->data_miss_count += !hit;
}

/* An access that spans lines gets a key that matches nothing. */
HOT_INLINE void make_keys(const struct first_level *d1, const struct batch *batch, uint64_t *keys)
{
    typedef uint64_t words __attribute__((vector_size(8 * KEY_LANES), aligned(1), may_alias));
    typedef uint16_t shapes __attribute__((vector_size(2 * KEY_LANES), aligned(1), may_alias));
    typedef uint32_t halves __attribute__((vector_size(4 * KEY_LANES)));
    uint64_t line_bits = d1->sets.line_bits, hint_bits = d1->hint_bits;
    const struct batch in = *batch;
    for (size_t i = 0; i < in.access_count; i += KEY_LANES) {
        words address = *(const words *)&in.address[i];
        words shape = __builtin_convertvector(
            __builtin_convertvector(*(const shapes *)&in.shape[i], halves), words);
        words line = address >> line_bits;
        words spans = line - ((address + (shape >> 1) - 1) >> line_bits);
        *(words *)&keys[i] = LINE_KEY(line, hint_bits) | (shape & 1) | (spans & NO_KEY);
    }
    keys[in.access_count] = NO_KEY;
}

/* Takes keys while their hints show a hit, and returns the first other one. */
HOT_INLINE const uint64_t *touch_quickly(struct first_level *level, const uint64_t *key)
{
    uint64_t *hints = level->hints, *times = level->times, now = level->now;
    for (;;) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, key++) {
            uint64_t time = *key ^ *key_hint(hints, *key);
            if (G_UNLIKELY(time >= KEY_LINE_UNIT)) {
                level->now = now;
                return key;
            }
            times[time] = now++;
        }
    }
}

HOT_LOOP static void run_accesses(struct cache_model *model)
{
    struct first_level *d1 = &model->core->d1;
    make_keys(d1, model->batch, model->keys);
    const uint64_t *end = model->keys + model->batch->access_count;
    for (const uint64_t *key = model->keys; (key = touch_quickly(d1, key)) < end; key++)
        access_slowly(model, d1, key - model->keys);
}

static struct lines lines_of_run(const struct cache_model *model, uint32_t exit_id)
{
    const struct exit *exit = code_exit(model->code, exit_id);
    if (!exit_fetches(exit))
        return (struct lines){1, 0};
    uint64_t start = code_block(model->code, exit->block)->form.address;
    const struct instruction *last = code_last_instruction(model->code, exit_id);
    return lines_of(&model->core->i1.sets, start, last->address + MAX(last->length, 1) - start);
}

static void adopt_new_exits(struct cache_model *model)
{
    unsigned hint_bits = model->core->i1.hint_bits;
    for (uint32_t id = model->spans->len; id < model->code->exits->len; id++) {
        struct lines lines = lines_of_run(model, id);
        struct fetch_span span = {LINE_KEY(lines.first, hint_bits),
                                  LINE_KEY(lines.last, hint_bits)};
        span.last |= lines.last - lines.first > 1 ? NO_KEY : 0;
        g_array_append_val(model->spans, span);
        const struct exit *exit = code_exit(model->code, id);
        g_array_append_val(model->first_instructions,
                           code_block(model->code, exit->block)->first_instruction);
    }
}

/* Returns the first of the run's instructions that reaches into the line, unless that is `known`,
 * after serving it as a miss. */
HOT_INLINE uint32_t miss_fetch(struct cache_model *model, size_t run, uint64_t line, uint32_t known)
{
    const struct code *code = model->code;
    const struct batch *batch = model->batch;
    uint64_t start = line << model->core->i1.sets.line_bits;
    prefetch_last(model, start);
    uint32_t first = g_array_index(model->first_instructions, uint32_t, batch->run_exit[run]);
    uint32_t id = first;
    for (const struct instruction *instruction = code_instruction(code, id);
         instruction->address + MAX(instruction->length, 1) <= start; instruction++)
        id++;
    if (id == known)
        return id;

    size_t access = run ? batch->run_end[run - 1] : 0;
    while (id > first && access < batch->run_end[run] &&
           code_site(code, batch->site[access])->instruction < id)
        access++;
    if (has_data_miss_before(model, access))
        serve_data_misses_before(model, access);
    struct reference *fetch = add_miss(model);
    refer_to_fetch(fetch, code, id, run, access);
    serve(model, fetch);
    return id;
}

/* A run's instructions touch lines in rising order, so touching each line once leaves I1 as
 * touching each instruction would. */
HOT_INLINE void fetch_slowly(struct cache_model *model, size_t run)
{
    struct fetch_span span =
        g_array_index(model->spans, struct fetch_span, model->batch->run_exit[run]);
    uint64_t last = (span.last & ~NO_KEY) >> KEY_LINE_SHIFT;
    uint32_t missed = 0;
    for (uint64_t line = span.first >> KEY_LINE_SHIFT, victim; line <= last; line++)
        if (!first_level_touch(&model->core->i1, line, false, &victim))
            missed = miss_fetch(model, run, line, missed);
}

/* As touch_quickly(), for runs from `run` on. One line is touched twice, to save a branch. */
HOT_INLINE size_t fetch_quickly(struct first_level *level, const struct fetch_span *spans,
                                const struct batch *batch, size_t run)
{
    uint64_t *hints = level->hints, *times = level->times, now = level->now;
    const uint32_t *exits = batch->run_exit;
    for (size_t count = batch->run_count; run < count; run++) {
        struct fetch_span span = spans[exits[run]];
        uint64_t first = span.first ^ *key_hint(hints, span.first);
        uint64_t last = span.last ^ *key_hint(hints, span.last);
        if (G_UNLIKELY((first | last) >= KEY_LINE_UNIT))
            break;
        times[first] = now++;
        times[last] = now++;
    }
    level->now = now;
    return run;
}

HOT_LOOP static void run_fetches(struct cache_model *model)
{
    const struct fetch_span *spans = (const struct fetch_span *)model->spans->data;
    const struct batch *batch = model->batch;
    struct first_level *i1 = &model->core->i1;
    for (size_t run = 0; (run = fetch_quickly(i1, spans, batch, run)) < batch->run_count; run++)
        fetch_slowly(model, run);
}

static void bypass_caches(struct cache_model *model, const struct batch *batch)
{
    for (size_t i = 0; i < batch->access_count; i++) {
        struct reference *access = add_miss(model);
        refer_to_access(access, batch, i);
        struct lines lines = lines_of(&model->last.sets, access->address, access->size);
        for (uint64_t line = lines.first; line <= lines.last; line++)
            transfer(model, line, access->kind == REFERENCE_WRITE);
        access->level = LEVEL_MEMORY;
        access->transfers_end = model->transfers.count;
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
        uint64_t line = first_level_clean(&core->d1, slot);
        if (line != NO_LINE)
            write_back_from_d1(model, core, line);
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
    model->batch = batch;
    run_accesses(model);
    run_fetches(model);
    serve_data_misses_before(model, batch->access_count);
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
