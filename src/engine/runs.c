#include "engine/runs.h"

#define PREFETCH_WORDS 192

#define VECTOR(type, count)                                                                        \
    type __attribute__((vector_size((count) * sizeof(type)), aligned(1), may_alias))

typedef VECTOR(uint16_t, LANES) lane_shapes;
typedef VECTOR(uint32_t, LANES) lane_ids;
typedef VECTOR(int32_t, LANES) lane_signs;
typedef VECTOR(uint64_t, LANES) lane_words;
typedef VECTOR(uint32_t, 2 * LANES) lane_halves;

/* An access by the runtime is charged to the context, if there is one; it stays local or not. */
struct charge {
    lane_ids kept;
    lane_ids context;
};

HOT_INLINE struct charge current_charge(const struct calls *calls)
{
    uint32_t context = calls->stack->top->context;
    return (struct charge){(lane_ids){0} + (context ? 1 : ~ACTOR_BORROWS), (lane_ids){0} + context};
}

HOT_INLINE lane_ids charge_lanes(lane_ids actors, struct charge charge)
{
    lane_ids borrows = (lane_ids)((lane_signs)actors >> 31);
    return actors ^ ((((actors & charge.kept) | charge.context) ^ actors) & borrows);
}

HOT_INLINE lane_words pick_words(const uint64_t *words, uint32_t halves)
{
#if defined(__x86_64__) && !defined(__clang__)
    /* A shuffle looks only at the lowest bits of an index. */
    const lane_halves shifts = {0, 4, 8, 12, 16, 20, 24, 28};
    return (lane_words)__builtin_shuffle(*(const lane_halves *)words, halves >> shifts);
#else
    return (lane_words){words[halves >> 1 & 3], words[halves >> 9 & 3], words[halves >> 17 & 3],
                        words[halves >> 25 & 3]};
#endif
}

/* Writes all lanes, whatever number of them is in use. */
HOT_INLINE void add_lanes(struct dispatch *dispatch, size_t index, const struct lanes *lanes,
                          const uint64_t *run, struct charge charge)
{
    lane_words addresses =
        pick_words(run + lanes->first_word, lanes->halves) + *(const lane_words *)lanes->offset;
    *(lane_words *)&dispatch->address[index] = addresses & (ADDRESS_LIMIT - 1);
    *(lane_shapes *)&dispatch->shape[index] = *(const lane_shapes *)lanes->shape;
    *(lane_ids *)&dispatch->site[index] = (lane_ids){0, 1, 2, 3} + lanes->first_site;
    *(lane_ids *)&dispatch->actor[index] = charge_lanes(*(const lane_ids *)lanes->actor, charge);
}

static void add_irregular(struct calls *calls, const struct plan *plan, const uint64_t *run)
{
    struct dispatch *dispatch = calls->dispatch;
    const struct code *code = &calls->process->code;
    bool is_wanted = calls->plans->with_accesses;
    for (uint32_t id = plan->lanes.first_site; id < plan->lanes.first_site + plan->accesses; id++) {
        struct site *site = code_site(code, id);
        const struct access_form *form = &site->form;
        uint64_t base = form->address.word ? run[form->address.word] : 0;
        uint64_t address = (base + form->address.offset) % ADDRESS_LIMIT;
        uint16_t shape = shape_make(form->size, form->flags & ACCESS_WRITE);
        uint32_t actor =
            charge_lanes((lane_ids){plans_actor(calls->plans, site)}, current_charge(calls))[0];
        if (form->flags & ACCESS_GUARDED && !address) {
            site->skipped += dispatch->batch.counting;
        } else if (form->flags & ACCESS_PIECE) {
            dispatch_transfer(dispatch, address, form->size, shape_is_write(shape), actor,
                              code_instruction(code, site->instruction)->place);
        } else if (is_wanted && form->flags & ACCESS_HOLLOW) {
            dispatch_flush(dispatch);
            dispatch->batch.moves_nothing = true;
            dispatch_access(dispatch, address, shape, id, actor);
            dispatch_flush(dispatch);
            dispatch->batch.moves_nothing = false;
        } else if (is_wanted) {
            dispatch_access(dispatch, address, shape, id, actor);
        }
    }
}

/* The parts of the batch that change with each run, kept in registers meanwhile. */
struct position {
    size_t accesses;
    size_t runs;
    uint64_t clock;
};

HOT_INLINE struct position load_position(const struct batch *batch)
{
    return (struct position){batch->access_count, batch->run_count, batch->end_clock};
}

HOT_INLINE void store_position(struct batch *batch, struct position position)
{
    batch->access_count = position.accesses;
    batch->run_count = position.runs;
    batch->end_clock = position.clock;
}

HOT_INLINE void end_run(struct dispatch *dispatch, struct position *position, struct plan *plan,
                        unsigned needs)
{
    if (needs & NEED_RUNS) {
        dispatch->run_exit[position->runs] = plan->exit;
        dispatch->run_end[position->runs++] = position->accesses;
    }
    position->clock += plan->instructions;
    plan->runs += dispatch->batch.counting;
}

/* Does all for a run but its departure, whatever its plan and the state of the batch. */
static void take_slowly(struct calls *calls, struct plan *plan, const uint64_t *run)
{
    struct dispatch *dispatch = calls->dispatch;
    struct batch *batch = &dispatch->batch;
    if (((batch->access_count + plan->accesses) | batch->run_count) >= BATCH_CAPACITY)
        dispatch_flush(dispatch);
    if (plan->accesses)
        add_irregular(calls, plan, run);
    struct position position = load_position(batch);
    end_run(dispatch, &position, plan, dispatch->needs);
    store_position(batch, position);
}

/* Null unless the record is a known run, and ends in time. */
HOT_INLINE struct plan *plan_at(const struct plans *plans, const uint64_t *run, const uint64_t *end,
                                const uint64_t **after_ret)
{
    uint64_t header = __atomic_load_n(run, __ATOMIC_RELAXED);
    uint64_t index = record_id(header) - FIRST_EXIT;
    *after_ret = run + record_words(header);
    if (G_UNLIKELY(*after_ret > end || index >= plans->count))
        return NULL;
    struct plan *plan = &plans->table[index];
    return G_LIKELY(plan->words == record_words(header)) ? plan : NULL;
}

/* `needs` is a constant, so that each use is a loop that does no more than it must. */
HOT_INLINE const uint64_t *take_all(struct calls *calls, const uint64_t *run, const uint64_t *end,
                                    unsigned needs)
{
    struct dispatch *dispatch = calls->dispatch;
    struct batch *batch = &dispatch->batch;
    const struct plans plans = *calls->plans;
    const uint64_t *after;
    struct plan *plan = plan_at(&plans, run, end, &after);
    if (plan)
        calls_arrive(calls, plan, run);
    struct position position = load_position(batch);
    struct charge charge = current_charge(calls);
    while (plan) {
        __builtin_prefetch(run + PREFETCH_WORDS);
        size_t fill = (needs & NEED_ACCESSES ? position.accesses + plan->accesses : 0) |
                      (needs & NEED_RUNS ? position.runs : 0);
        if (G_UNLIKELY(fill >= BATCH_CAPACITY || plan->flags & PLAN_IRREGULAR)) {
            store_position(batch, position);
            take_slowly(calls, plan, run);
            position = load_position(batch);
            charge = current_charge(calls);
        } else {
            for (const struct lanes *lanes = &plan->lanes; needs & NEED_ACCESSES;
                 lanes = &g_array_index(plans.more_lanes, struct lanes, lanes->more)) {
                add_lanes(dispatch, position.accesses, lanes, run, charge);
                position.accesses += lanes->count;
                if (G_LIKELY(!lanes->more))
                    break;
            }
            end_run(dispatch, &position, plan, needs);
        }

        const struct plan *last_plan = plan;
        const uint64_t *last_run = run;
        run = after;
        plan = plan_at(&plans, run, end, &after);
        if (last_plan->departure != DEPART_NOWHERE) {
            store_position(batch, position);
            if (calls_depart(calls, last_plan, last_run, plan) && plan)
                calls_arrive(calls, plan, run);
            position = load_position(batch);
            charge = current_charge(calls);
        }
    }
    store_position(batch, position);
    return run;
}

HOT_LOOP const uint64_t *runs_take(struct calls *calls, const uint64_t *next, const uint64_t *end)
{
    bool with_runs = calls->dispatch->needs & NEED_RUNS;
    if (!calls->plans->with_accesses && !with_runs)
        return take_all(calls, next, end, 0);
    if (!with_runs)
        return take_all(calls, next, end, NEED_ACCESSES);
    return take_all(calls, next, end, NEED_ACCESSES | NEED_RUNS);
}

bool runs_take_cut(struct calls *calls, struct plans *plans, const uint64_t *run, uint64_t address)
{
    const uint64_t *after;
    const struct plan *whole = plan_at(plans, run, run + RECORD_MAX_WORDS, &after);
    if (!whole)
        return false;
    calls_arrive(calls, whole, run);
    struct plan cut = plans_cut(plans, whole, address);
    take_slowly(calls, &cut, run);
    code_exit(&plans->process->code, cut.exit)->runs += cut.runs;
    return true;
}
