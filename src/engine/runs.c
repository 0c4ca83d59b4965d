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

typedef VECTOR(uint32_t, STEP_LANES) step_exits;
typedef VECTOR(uint16_t, STEP_LANES) step_ends;

/* An access by the runtime is charged to the context, if there is one; it stays local or not. */
struct charge {
    lane_ids replaced; /* the bits that come from the context */
    lane_ids context;
};

HOT_INLINE struct charge current_charge(const struct calls *calls)
{
    lane_ids context = (lane_ids){0} + calls->stack->top->context;
    return (struct charge){((lane_ids)(context != 0) & ~1U) | ACTOR_BORROWS, context};
}

HOT_INLINE lane_ids charge_lanes(lane_ids actors, struct charge charge)
{
    lane_ids replaced = (lane_ids)((lane_signs)actors >> 31) & charge.replaced;
    return actors ^ ((actors ^ charge.context) & replaced);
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
        uint32_t id = plans_exits(calls->plans, plan)[step];
        struct exit *exit = code_exit(&calls->process->code, id);
        uint32_t accesses = exit->form.accesses;
        if (cut && step + 1 == plan->steps) {
            exit = code_exit(&calls->process->code, id = cut);
            accesses = MIN(accesses, exit->form.accesses);
        }
        for (; accesses; accesses--, lane++) {
            if (lane == lanes->count) {
                lanes = lanes == &plan->lanes ? plans_more_lanes(calls->plans, plan) : lanes + 1;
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

/* What the batch is to hold. Each set that is in use gets a loop that does no more than it must. */
enum detail {
    WITH_ADDRESSES = 1, /* and shapes */
    WITH_ACTORS = 2,
    WITH_SITES = 4,
    WITH_RUNS = 8,
    WITH_MARKS = 16,
};

/* Writes all lanes, whatever number of them is in use. */
HOT_INLINE void add_lanes(struct dispatch *dispatch, struct position *position,
                          const struct lanes *lanes, const uint64_t *run, struct charge charge,
                          unsigned details)
{
    size_t index = position->accesses;
    lane_words addresses = lane_addresses(lanes, run);
    __builtin_prefetch(run + lanes->first_word + PREFETCH_WORDS);
    position->accesses += lanes->count;
    *(lane_words *)(dispatch->address + index) = addresses;
    *(lane_shapes *)(dispatch->shape + index) = *(const lane_shapes *)lanes->shape;
    if (details & WITH_SITES)
        *(lane_ids *)(dispatch->site + index) = *(const lane_ids *)lanes->site;
    if (details & WITH_ACTORS)
        *(lane_ids *)(dispatch->actor + index) =
            charge_lanes(*(const lane_ids *)lanes->actor, charge);
}

HOT_INLINE void add_steps(struct dispatch *dispatch, struct position *position,
                          const struct plans *plans, const struct plan *plan)
{
    const uint32_t *exits = plans_exits(plans, plan);
    size_t step = 0, steps = plan->steps;
    const uint16_t *ends = (const uint16_t *)(exits + steps);
    do {
        *(step_exits *)(dispatch->run_exit + position->runs + step) =
            *(const step_exits *)(exits + step);
        *(step_ends *)(dispatch->run_end + position->runs + step) =
            *(const step_ends *)(ends + step) + (uint16_t)position->accesses;
    } while (G_UNLIKELY((step += STEP_LANES) < steps));
    position->runs += steps;
}

HOT_INLINE void take_quickly(struct dispatch *dispatch, const struct plans *plans,
                             struct position *position, struct plan *plan, const uint64_t *run,
                             struct charge charge, unsigned details)
{
    if (details & WITH_RUNS)
        add_steps(dispatch, position, plans, plan);
    if (!(details & WITH_ADDRESSES)) {
        __builtin_prefetch(run + PREFETCH_WORDS);
        return;
    }
    size_t end = position->accesses + plan->accesses;
    add_lanes(dispatch, position, &plan->lanes, run, charge, details);
    if (position->accesses == end)
        return;
    const struct lanes *lanes = plans_more_lanes(plans, plan);
    do
        add_lanes(dispatch, position, lanes++, run, charge, details);
    while (position->accesses != end);
}

/* A plan in the stream, or none. */
struct cursor {
    struct plan *plan;
    const uint64_t *run;
    const uint64_t *after; /* the run */
};

/* Has no plan unless the record is a known run, and ends in time. */
HOT_INLINE struct cursor cursor_at(const struct plans *plans, const uint64_t *run,
                                   const uint64_t *end)
{
    uint64_t header = __atomic_load_n(run, __ATOMIC_RELAXED);
    struct cursor cursor = {NULL, run, run + record_words(header)};
    if (G_UNLIKELY(cursor.after > end || record_id(header) >= plans->first.count))
        return cursor;
    struct plan *plan = &plans->first.plans[record_id(header)];
    if (G_UNLIKELY(plan->words != record_words(header)))
        return cursor;
    if (!plan)
        __builtin_unreachable();
    cursor.plan = plan;
    return cursor;
}

HOT_INLINE struct cursor cursor_next(const struct plans *plans, struct cursor cursor,
                                     const uint64_t *end)
{
    if (!cursor.plan->then)
        return cursor_at(plans, cursor.after, end);
    cursor.plan = &plans->later.plans[cursor.plan->then];
    if (!cursor.plan)
        __builtin_unreachable();
    return cursor;
}

HOT_INLINE bool has_room(const struct position *position, unsigned details)
{
    return (!(details & WITH_ADDRESSES) || position->accesses < BATCH_CAPACITY - PLAN_ROOM) &&
           (!(details & WITH_RUNS) || position->runs < BATCH_CAPACITY - PLAN_ROOM);
}

/* Goes on for as long as it need call nothing, so that all stays in registers. Returns true if only
 * the departure is left to do for the plan where it stops, and false if all is. */
HOT_INLINE bool take_while_quick(struct calls *calls, struct cursor *cursor, const uint64_t *end,
                                 unsigned details)
{
    struct dispatch *dispatch = calls->dispatch;
    const struct plans *plans = calls->plans;
    struct position position = dispatch_load_position(dispatch);
    struct charge charge = current_charge(calls);
    uint64_t counting = dispatch->batch.counting;
    bool is_taken = false;
    while (G_LIKELY(has_room(&position, details) && !(cursor->plan->flags & PLAN_IRREGULAR))) {
        struct plan *plan = cursor->plan;
        take_quickly(dispatch, plans, &position, plan, cursor->run, charge, details);
        position.clock += plan->instructions;
        plan->runs += counting;
        if (plan->departure == DEPART_NOWHERE) {
            *cursor = cursor_at(plans, cursor->after, end);
            if (!cursor->plan)
                break;
            continue;
        }
        struct cursor next = cursor_next(plans, *cursor, end);
        if (G_UNLIKELY(!next.plan ||
                       (details & WITH_MARKS &&
                        !position_has_room_for_marks(dispatch, &position, MAX_TAILS + 1)) ||
                       !calls_pass_quickly(calls, &position, plan, cursor->run, next.plan,
                                           details & WITH_MARKS))) {
            is_taken = true;
            break;
        }
        *cursor = next;
        charge = current_charge(calls);
    }
    dispatch_store_position(dispatch, position);
    return is_taken;
}

HOT_INLINE const uint64_t *take_all(struct calls *calls, const uint64_t *run, const uint64_t *end,
                                    unsigned details)
{
    struct cursor cursor = cursor_at(calls->plans, run, end);
    while (cursor.plan) {
        calls_arrive(calls, cursor.plan, cursor.run);
        bool is_taken = take_while_quick(calls, &cursor, end, details);
        if (!cursor.plan)
            break;
        if (!is_taken && !(cursor.plan->flags & PLAN_IRREGULAR)) {
            dispatch_flush(calls->dispatch);
            continue;
        }
        if (!is_taken)
            take_slowly(calls, cursor.plan, cursor.run, 0);
        if (cursor.plan->departure != DEPART_NOWHERE)
            calls_depart(calls, cursor.plan, cursor.run);
        cursor = cursor_next(calls->plans, cursor, end);
    }
    return cursor.run;
}

#define DEFINE_LOOPS(name, details)                                                                \
    HOT_LOOP static const uint64_t *name(struct calls *calls, const uint64_t *run,                 \
                                         const uint64_t *end)                                      \
    {                                                                                              \
        return calls->makes_marks ? take_all(calls, run, end, (details) | WITH_MARKS)              \
                                  : take_all(calls, run, end, details);                            \
    }

DEFINE_LOOPS(take_no_accesses, 0)
DEFINE_LOOPS(take_without_sites, WITH_ADDRESSES | WITH_ACTORS)
DEFINE_LOOPS(take_without_runs, WITH_ADDRESSES | WITH_ACTORS | WITH_SITES)
DEFINE_LOOPS(take_without_actors, WITH_ADDRESSES | WITH_SITES | WITH_RUNS)
DEFINE_LOOPS(take_everything, WITH_ADDRESSES | WITH_ACTORS | WITH_SITES | WITH_RUNS)

const uint64_t *runs_take(struct calls *calls, const uint64_t *next, const uint64_t *end)
{
    const struct dispatch *dispatch = calls->dispatch;
    if (dispatch->needs & NEED_RUNS)
        return dispatch->needs & NEED_ACCESSES ? take_everything(calls, next, end)
                                               : take_without_actors(calls, next, end);
    if (!calls->plans->with_accesses)
        return take_no_accesses(calls, next, end);
    return dispatch->reads_sites ? take_without_runs(calls, next, end)
                                 : take_without_sites(calls, next, end);
}

bool runs_take_cut(struct calls *calls, struct plans *plans, const uint64_t *run, uint64_t address)
{
    const struct plan *plan = cursor_at(plans, run, run + RECORD_MAX_WORDS).plan;
    if (!plan)
        return false;
    calls_arrive(calls, plan, run);
    while (plan->then) {
        take_slowly(calls, plan, run, 0);
        calls_depart(calls, plan, run);
        plan = &plans->later.plans[plan->then];
        calls_arrive(calls, plan, run);
    }
    uint32_t block = code_exit(&plans->process->code, plan->exit)->block;
    dispatch_release_code(calls->dispatch);
    take_slowly(calls, plan, run, plans_cut_exit(plans, block, address));
    return true;
}
