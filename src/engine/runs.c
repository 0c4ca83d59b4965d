#include "engine/runs.h"

#define VECTOR(type)                                                                               \
    type __attribute__((vector_size(PLAN_LANES * sizeof(type)), aligned(1), may_alias))

typedef VECTOR(uint16_t) lane_shapes;
typedef VECTOR(int32_t) lane_offsets;
typedef VECTOR(uint32_t) lane_ids;
typedef VECTOR(uint64_t) lane_words;

/* The actor of an access by the runtime is the context, if there is one. For scalars and vectors.
 */
#define CHARGE(actor, context)                                                                     \
    ({                                                                                             \
        __auto_type borrows = -((actor) >> 31) & ((context) ? UINT32_MAX - 1 : ACTOR_BORROWS);     \
        ((actor) & ~borrows) | ((context)&borrows);                                                \
    })

HOT_INLINE lane_words pick_words(const uint64_t *run, const uint8_t *indices)
{
#ifdef __clang__
    lane_words words;
    for (int i = 0; i < PLAN_LANES; i++)
        words[i] = indices[i] < PLAN_LANES ? run[indices[i]] : 0;
    return words;
#else
    /* Each lane gets all the indices, shifted; a shuffle looks only at the lowest bits. */
    static const lane_words shifts = {0, 8, 16, 24, 32, 40, 48, 56};
    uint64_t packed;
    memcpy(&packed, indices, sizeof packed);
    return __builtin_shuffle(*(const lane_words *)run, (lane_words){0}, packed >> shifts);
#endif
}

/* Writes all lanes, whatever number of them is in use. */
HOT_INLINE void add_short(struct dispatch *dispatch, const struct plan *plan, const uint64_t *run,
                          uint32_t context)
{
    static const lane_ids steps = {0, 1, 2, 3, 4, 5, 6, 7};
    uint32_t index = dispatch->batch.access_count;
    lane_words addresses = __builtin_convertvector(*(const lane_offsets *)plan->offset, lane_words);
    addresses += pick_words(run, plan->word);
    *(lane_words *)&dispatch->address[index] = addresses & (ADDRESS_LIMIT - 1);
    *(lane_shapes *)&dispatch->shape[index] = *(const lane_shapes *)plan->shape;
    *(lane_ids *)&dispatch->site[index] = steps + plan->first_site;
    *(lane_ids *)&dispatch->actor[index] = CHARGE(*(const lane_ids *)plan->actor, context);
    dispatch->batch.access_count = index + plan->accesses;
}

HOT_INLINE uint64_t lane_address(const struct lane *lane, const uint64_t *run)
{
    return ((run[lane->word] & -(uint64_t)(lane->word != 0)) + lane->offset) % ADDRESS_LIMIT;
}

HOT_INLINE void add_long(struct dispatch *dispatch, const struct plans *plans,
                         const struct plan *plan, const uint64_t *run, uint32_t context)
{
    const struct lane *lanes = (const struct lane *)plans->lanes->data;
    for (uint32_t site = plan->first_site, end = site + plan->accesses; site < end; site++)
        dispatch_access(dispatch, lane_address(&lanes[site], run), lanes[site].shape, site,
                        CHARGE(lanes[site].actor, context));
}

static void add_irregular(struct dispatch *dispatch, const struct plans *plans,
                          const struct plan *plan, const uint64_t *run, uint32_t context)
{
    const struct code *code = &plans->process->code;
    for (uint32_t id = plan->first_site; id < plan->first_site + plan->accesses; id++) {
        struct site *site = code_site(code, id);
        const struct lane *lane = &g_array_index(plans->lanes, struct lane, id);
        uint64_t address = lane_address(lane, run);
        uint32_t actor = CHARGE(lane->actor, context);
        if (site->form.flags & ACCESS_GUARDED && !address) {
            site->skipped += dispatch->batch.counting;
        } else if (site->form.flags & ACCESS_PIECE) {
            dispatch_transfer(dispatch, address, site->form.size, shape_is_write(lane->shape),
                              actor, code_instruction(code, site->instruction)->place);
        } else if (plans->with_accesses && site->form.flags & ACCESS_HOLLOW) {
            dispatch_flush(dispatch);
            dispatch->batch.moves_nothing = true;
            dispatch_access(dispatch, address, lane->shape, id, actor);
            dispatch_flush(dispatch);
            dispatch->batch.moves_nothing = false;
        } else if (plans->with_accesses) {
            dispatch_access(dispatch, address, lane->shape, id, actor);
        }
    }
}

HOT_INLINE void take(struct calls *calls, struct dispatch *dispatch, const struct plans *plans,
                     struct plan *plan, const uint64_t *run)
{
    struct batch *batch = &dispatch->batch;
    calls_arrive(calls, plan, run);
    if (G_UNLIKELY(((batch->access_count + plan->accesses) | batch->run_count) >= BATCH_CAPACITY))
        dispatch_flush(dispatch);

    uint32_t context = calls->stack->top->context;
    if (G_LIKELY(!(plan->flags & (PLAN_LONG | PLAN_IRREGULAR)))) {
        if (plans->with_accesses)
            add_short(dispatch, plan, run, context);
    } else if (!(plan->flags & PLAN_IRREGULAR)) {
        add_long(dispatch, plans, plan, run, context);
    } else {
        add_irregular(dispatch, plans, plan, run, context);
    }

    uint32_t index = batch->run_count++;
    dispatch->run_exit[index] = plan->exit;
    dispatch->run_end[index] = batch->access_count;
    batch->end_clock += plan->instructions;
    plan->runs += batch->counting;
    calls_depart(calls, plan, run);
}

HOT_INLINE struct plan *plan_of(const struct plans *plans, uint64_t header)
{
    uint64_t index = record_id(header) - FIRST_EXIT;
    bool is_known = index < plans->count && plans->table[index].words == record_words(header);
    return G_LIKELY(is_known) ? &plans->table[index] : NULL;
}

HOT_LOOP const uint64_t *runs_take(struct calls *calls, struct plans *plans, const uint64_t *next,
                                   const uint64_t *end)
{
    struct dispatch *dispatch = calls->dispatch;
    for (;;) {
        uint64_t header = __atomic_load_n(next, __ATOMIC_RELAXED);
        const uint64_t *after = next + record_words(header);
        struct plan *plan = after <= end ? plan_of(plans, header) : NULL;
        if (!plan)
            return next;
        take(calls, dispatch, plans, plan, next);
        next = after;
    }
}

bool runs_take_cut(struct calls *calls, struct plans *plans, const uint64_t *run, uint64_t address)
{
    const struct plan *whole = plan_of(plans, *run);
    if (!whole)
        return false;
    struct plan cut = plans_cut(plans, whole, address);
    take(calls, calls->dispatch, plans, &cut, run);
    code_exit(&plans->process->code, cut.exit)->runs += cut.runs;
    return true;
}
