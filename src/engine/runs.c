#include "engine/runs.h"

/* The records come from another core, and a long run has several cache lines of them. */
#define PREFETCH_WORDS 512

#define VECTOR(type, count)                                                                        \
    type __attribute__((vector_size((count) * sizeof(type)), aligned(1), may_alias))

typedef VECTOR(uint16_t, LANES) lane_shapes;
typedef VECTOR(uint32_t, LANES) lane_ids;
typedef VECTOR(int32_t, LANES) lane_signs;
typedef VECTOR(uint64_t, LANES) lane_words;
typedef VECTOR(int32_t, 2 * LANES) lane_halves;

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

HOT_INLINE lane_words lane_addresses(const struct lanes *lanes, const uint64_t *run)
{
    const uint64_t *words = run + lanes->first_word;
    const int8_t *at = lanes->halves;
    const int32_t *offset = lanes->offset;
    lane_halves halves = {at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]};
#if defined(__x86_64__) && !defined(__clang__)
    lane_halves picked = __builtin_shuffle(*(const lane_halves *)words, halves);
#else
    lane_halves picked = (lane_halves)(lane_words){words[at[0] >> 1 & 3], words[at[2] >> 1 & 3],
                                                   words[at[4] >> 1 & 3], words[at[6] >> 1 & 3]};
#endif
    lane_words offsets = {offset[0], offset[1], offset[2], offset[3]};
    return ((lane_words)(picked & ~(halves >> 31)) + offsets) & (ADDRESS_LIMIT - 1);
}

/* Writes all lanes, whatever number of them is in use. */
HOT_INLINE void add_lanes(struct dispatch *dispatch, size_t index, const struct lanes *lanes,
                          const uint64_t *run, struct charge charge)
{
    *(lane_words *)&dispatch->address[index] = lane_addresses(lanes, run);
    *(lane_shapes *)&dispatch->shape[index] = *(const lane_shapes *)lanes->shape;
    *(lane_ids *)&dispatch->site[index] = *(const lane_ids *)lanes->site;
    *(lane_ids *)&dispatch->actor[index] = charge_lanes(*(const lane_ids *)lanes->actor, charge);
}

static void add_irregular(struct calls *calls, const struct lanes *lanes, size_t lane,
                          const uint64_t *run)
{
    struct dispatch *dispatch = calls->dispatch;
    const struct code *code = &calls->process->code;
    struct site *site = code_site(code, lanes->site[lane]);
    const struct access_form *form = &site->form;
    uint64_t address = form->address.word ? lane_addresses(lanes, run)[lane]
                                          : (uint64_t)form->address.offset % ADDRESS_LIMIT;
    uint32_t actor = charge_lanes(*(const lane_ids *)lanes->actor, current_charge(calls))[lane];
    if (form->flags & ACCESS_GUARDED && !address) {
        site->skipped += dispatch->batch.counting;
    } else if (form->flags & ACCESS_PIECE) {
        dispatch_transfer(dispatch, address, form->size, form->flags & ACCESS_WRITE, actor,
                          code_instruction(code, site->instruction)->place);
    } else if (calls->plans->with_accesses) {
        bool is_hollow = form->flags & ACCESS_HOLLOW;
        if (is_hollow)
            dispatch_flush(dispatch);
        dispatch_access(dispatch, address, lanes->shape[lane], lanes->site[lane], actor);
        dispatch->batch.moves_nothing = is_hollow;
        if (is_hollow)
            dispatch_flush(dispatch);
        dispatch->batch.moves_nothing = false;
    }
}

/* Does all for a plan but its departure, whatever it is like and however full the batch. If `cut`
 * is not 0, that exit replaces the last one. */
static void take_slowly(struct calls *calls, const struct plan *plan, const uint64_t *run,
                        uint32_t cut)
{
    struct dispatch *dispatch = calls->dispatch;
    struct batch *batch = &dispatch->batch;
    if (((batch->access_count + plan->accesses) | (batch->run_count + plan->steps)) >=
        BATCH_CAPACITY)
        dispatch_flush(dispatch);
    const struct lanes *lanes = &plan->lanes;
    size_t lane = 0;
    for (uint32_t step = 0; step < plan->steps; step++) {
        uint32_t id = plans_steps(calls->plans, plan)[step].exit;
        struct exit *exit = code_exit(&calls->process->code, id);
        uint32_t accesses = exit->form.accesses;
        if (cut && step + 1 == plan->steps) {
            exit = code_exit(&calls->process->code, id = cut);
            accesses = MIN(accesses, exit->form.accesses);
        }
        for (; accesses; accesses--, lane++) {
            if (lane == lanes->count) {
                lanes = plans_next_lanes(calls->plans, lanes);
                lane = 0;
            }
            add_irregular(calls, lanes, lane, run);
        }
        if (dispatch->needs & NEED_RUNS) {
            dispatch->run_exit[batch->run_count] = id;
            dispatch->run_end[batch->run_count++] = batch->access_count;
        }
        batch->end_clock += exit->form.instructions;
        exit->runs += batch->counting;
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

HOT_INLINE void take_quickly(struct dispatch *dispatch, const struct plans *plans,
                             struct position *position, struct plan *plan, const uint64_t *run,
                             struct charge charge, unsigned needs)
{
    if (needs & NEED_RUNS) {
        const struct step *step = plans_steps(plans, plan);
        for (const struct step *end = step + plan->steps; step < end; step++) {
            dispatch->run_exit[position->runs] = step->exit;
            dispatch->run_end[position->runs++] = position->accesses + step->accesses;
        }
    }
    for (const struct lanes *lanes = &plan->lanes; needs & NEED_ACCESSES;
         lanes = plans_next_lanes(plans, lanes)) {
        __builtin_prefetch(run + lanes->first_word + PREFETCH_WORDS);
        add_lanes(dispatch, position->accesses, lanes, run, charge);
        position->accesses += lanes->count;
        if (!lanes->more)
            break;
    }
    position->clock += plan->instructions;
    plan->runs += dispatch->batch.counting;
}

/* Null unless the record is a known run, and ends in time. */
HOT_INLINE struct plan *plan_at(const struct plans *plans, const uint64_t *run, const uint64_t *end,
                                const uint64_t **after_ret)
{
    uint64_t header = __atomic_load_n(run, __ATOMIC_RELAXED);
    uint64_t index = record_id(header) - FIRST_EXIT;
    *after_ret = run + record_words(header);
    if (G_UNLIKELY(*after_ret > end || index >= plans->first.count))
        return NULL;
    struct plan *plan = &plans->first.plans[index];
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
        if (!(needs & NEED_ACCESSES))
            __builtin_prefetch(run + PREFETCH_WORDS);
        size_t fill = (needs & NEED_ACCESSES ? position.accesses + plan->accesses : 0) |
                      (needs & NEED_RUNS ? position.runs + plan->steps : 0);
        if (G_UNLIKELY(fill >= BATCH_CAPACITY)) {
            store_position(batch, position);
            dispatch_flush(dispatch);
            position = load_position(batch);
            charge = current_charge(calls);
        }
        if (G_UNLIKELY(plan->flags & PLAN_IRREGULAR)) {
            store_position(batch, position);
            take_slowly(calls, plan, run, 0);
            position = load_position(batch);
            charge = current_charge(calls);
        } else {
            take_quickly(dispatch, &plans, &position, plan, run, charge, needs);
        }

        const struct plan *last_plan = plan;
        const uint64_t *last_run = run;
        if (plan->then) {
            plan = &plans.later.plans[plan->then];
        } else {
            run = after;
            plan = plan_at(&plans, run, end, &after);
        }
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
    const struct plan *plan = plan_at(plans, run, run + RECORD_MAX_WORDS, &after);
    if (!plan)
        return false;
    calls_arrive(calls, plan, run);
    while (plan->then) {
        take_slowly(calls, plan, run, 0);
        calls_depart(calls, plan, run, NULL);
        plan = &plans->later.plans[plan->then];
        calls_arrive(calls, plan, run);
    }
    uint32_t block = code_exit(&plans->process->code, plan->exit)->block;
    dispatch_release_code(calls->dispatch);
    take_slowly(calls, plan, run, plans_cut_exit(plans, block, address));
    return true;
}
