/* The `transfer` analysis: unique bytes, dead bytes and copies.
 *
 * It is `flow` with a richer value in the shadow: a byte's state in place of just its writer. So
 * it counts the flows too, and `flow` stands by while it runs. */
#include "analyses/registry.h"
#include "analyses/transfer/steps.h"

struct transfer {
    struct analysis base;
    struct shadow shadow;
    struct routines routines;
    struct steps steps;
};

/* What the accesses of one batch have in common. */
struct pass {
    const struct batch *batch;
    struct batch_parties parties;
    const uint8_t *routines_of_sites;
    uint64_t read, write; /* actions, less the party and the routine */
};

/* Bytes that are about to go, and why. */
struct ending {
    struct transfer *transfer;
    enum fate fate;
    uint32_t actor;
};

static struct analysis *transfer_create(struct process *process,
                                        const struct analysis_settings *settings)
{
    struct transfer *transfer = g_new(struct transfer, 1);
    transfer->base = (struct analysis){.kind = &transfer_analysis,
                                       .needs = NEED_ACCESSES | NEED_CALLS | NEED_HEAP};
    struct steps *steps = &transfer->steps;
    steps_init(steps, process);
    routines_init(&transfer->routines, process);
    shadow_init(&transfer->shadow,
                states_origin(&steps->states, flows_unknown_writer(&steps->flows)));
    return &transfer->base;
}

static void transfer_destroy(struct analysis *analysis)
{
    struct transfer *transfer = (struct transfer *)analysis;
    shadow_deinit(&transfer->shadow);
    routines_deinit(&transfer->routines);
    steps_deinit(&transfer->steps);
    g_free(transfer);
}

__attribute__((noinline)) static void act_on_runs(struct transfer *transfer, uint64_t address,
                                                  uint32_t size, uint64_t action)
{
    struct steps *steps = &transfer->steps;
    uint32_t next = 0;
    for (uint32_t done = 0, run, state; done < size; done += run) {
        run = shadow_run(&transfer->shadow, address + done, size - done, &state);
        bool matters = !(action & ACTION_WRITE) || (state & STATE_UNREAD);
        next = steps_take(steps, steps->memo, matters ? state : 0, action, run);
        if (!(action & ACTION_WRITE) && next != state)
            shadow_fill(&transfer->shadow, address + done, run, next);
    }
    if (action & ACTION_WRITE)
        shadow_fill(&transfer->shadow, address, size, next);
}

/* `tables` and `memo` are the transfer's, in copies that no store to a cell can change. */
HOT_INLINE void act(struct transfer *transfer, const struct shadow *tables, struct step *memo,
                    uint64_t address, uint32_t size, uint64_t action, bool is_write)
{
    struct shadow_spot spot;
    if (shadow_locate(tables, address, size, &spot)) {
        uint32_t state = *spot.first;
        /* A write cares only for bytes that have not been read. */
        uint32_t relevant = is_write && !(state & STATE_UNREAD) ? STATE_UNREAD : UINT32_MAX;
        state &= relevant;
        if (shadow_is_zero(((*spot.group & relevant) ^ state) & *spot.lanes)) {
            uint32_t next = steps_take(&transfer->steps, memo, state, action, size);
            if (!shadow_spot_store(&spot, next))
                shadow_fill(&transfer->shadow, address, size, next);
            return;
        }
    }
    act_on_runs(transfer, address, size, action);
}

HOT_INLINE void follow(struct transfer *transfer, const struct pass *shared, size_t first,
                       size_t end, enum routine routine, bool is_bulk)
{
    const struct shadow tables = transfer->shadow;
    const struct batch batch = *shared->batch;
    const struct pass pass = *shared;
    struct step *memo = transfer->steps.memo;
    for (size_t i = first; i < end; i++) {
        uint64_t address = batch.address[i];
        uint32_t size = shape_size(batch.shape[i]);
        uint64_t action = (uint64_t)(routine | pass.routines_of_sites[batch.site[i]])
                          << ACTION_ROUTINE;
        if (!shape_is_write(batch.shape[i])) {
            action |= pass.read | pass.parties.readers[i];
            act(transfer, &tables, memo, address, size, action, false);
            continue;
        }
        action |= pass.write | pass.parties.writers[i];
        if (!is_bulk || actor_is_local(batch.actor[i])) {
            act(transfer, &tables, memo, address, size, action, true);
            continue;
        }
        for (uint32_t piece; size; address += piece, size -= piece) {
            bool is_again;
            piece = routines_write(&transfer->routines, address, size, &is_again);
            act(transfer, &tables, memo, address, piece, action | (is_again ? ACTION_AGAIN : 0),
                true);
        }
    }
}

HOT_LOOP static void follow_accesses(struct transfer *transfer, const struct pass *pass,
                                     size_t first, size_t end)
{
    enum routine routine = routines_current(&transfer->routines);
    if (routine == ROUTINE_COPY || routine == ROUTINE_FILL)
        follow(transfer, pass, first, end, routine, true);
    else
        follow(transfer, pass, first, end, routine, false);
}

static void free_run(void *context, uint64_t address, uint32_t size, uint32_t state)
{
    struct ending *ending = context;
    struct steps *steps = &ending->transfer->steps;
    if (state & STATE_UNREAD)
        shadow_fill(&ending->transfer->shadow, address, size,
                    steps_take(steps, steps->memo, state, ACTION_FREE | ending->actor, size));
}

static void transfer_consume(struct analysis *analysis, struct batch *batch)
{
    struct transfer *transfer = (struct transfer *)analysis;
    struct pass pass = {
        .batch = batch,
        .parties = flows_batch_parties(&transfer->steps.flows, batch),
        .routines_of_sites = routines_of_sites(&transfer->routines),
        .read = (batch->counting ? ACTION_COUNTED : 0) | (batch->use ? ACTION_BY_USE : 0),
        .write = (batch->counting ? ACTION_COUNTED : 0) | ACTION_WRITE,
    };
    const struct mark *mark = batch->marks, *last = batch->marks + batch->mark_count;
    for (size_t first = 0, end;; first = end, mark++) {
        mark = routines_skip(&transfer->routines, mark, last);
        end = mark < last ? mark->accesses : batch->access_count;
        if (first < end && !batch->moves_nothing)
            follow_accesses(transfer, &pass, first, end);
        if (mark == last)
            break;
        if (mark->kind == MARK_RELEASE)
            shadow_visit(&transfer->shadow, mark->address, mark->size, free_run,
                         &(struct ending){transfer, FATE_FREED, mark->actor});
        routines_follow(&transfer->routines, mark);
    }
    shadow_tidy(&transfer->shadow, batch->access_count);
    if (states_need_collecting(&transfer->steps.states)) {
        steps_settle(&transfer->steps);
        states_collect(&transfer->steps.states, &transfer->shadow);
    }
}

static void end_run(void *context, uint64_t address, uint32_t size, uint32_t state)
{
    struct ending *ending = context;
    struct steps *steps = &ending->transfer->steps;
    if (state & STATE_UNREAD)
        waste_add(&steps->waste, states_get(&steps->states, state)->write, ending->fate,
                  ending->actor, size);
}

static void transfer_change(struct analysis *analysis, const struct change *change)
{
    struct transfer *transfer = (struct transfer *)analysis;
    struct steps *steps = &transfer->steps;
    if (change->kind == CHANGE_MAP || change->kind == CHANGE_UNMAP || change->kind == CHANGE_MOVE)
        shadow_visit(&transfer->shadow, change->address, change->size, end_run,
                     &(struct ending){transfer, FATE_UNMAPPED, change->cause});
    if (change->kind == CHANGE_FORK)
        waste_disown_parts(&steps->waste);
    shadow_change(&transfer->shadow, change,
                  states_origin(&steps->states, flows_party(&steps->flows, change->actor, 0)));
}

static void transfer_end(struct analysis *analysis)
{
    struct transfer *transfer = (struct transfer *)analysis;
    shadow_visit(&transfer->shadow, 0, ADDRESS_LIMIT, end_run,
                 &(struct ending){transfer, FATE_LEFT, 0});
}

static void transfer_save_part(struct analysis *analysis, struct profile_writer *writer,
                               int64_t part)
{
    struct steps *steps = &((struct transfer *)analysis)->steps;
    steps_settle(steps);
    flows_save(&steps->flows, writer, part);
    waste_save_part(&steps->waste, writer, part);
}

static void transfer_save_tables(struct analysis *analysis, struct profile_writer *writer)
{
    waste_save_tables(&((struct transfer *)analysis)->steps.waste);
}

static void transfer_zero(struct analysis *analysis)
{
    struct steps *steps = &((struct transfer *)analysis)->steps;
    steps_settle(steps);
    flows_zero(&steps->flows);
    waste_zero(&steps->waste);
}

const struct analysis_kind transfer_analysis = {
    .name = "transfer",
    .create = transfer_create,
    .consume = transfer_consume,
    .change = transfer_change,
    .end = transfer_end,
    .save_part = transfer_save_part,
    .save_tables = transfer_save_tables,
    .zero = transfer_zero,
    .destroy = transfer_destroy,
};
