/* The `transfer` analysis: unique bytes, dead bytes and copies.
 *
 * It is `flow` with a richer value in the shadow: a byte's state in place of just its writer. So
 * it counts the flows too, and `flow` stands by while it runs. */
#include "analyses/registry.h"
#include "analyses/transfer/steps.h"

#include <string.h>

struct transfer {
    struct analysis base;
    struct shadow shadow;
    struct routines routines;
    struct steps steps;
    uint32_t agents[BATCH_ROOM];
};

/* Bytes that are about to go, and why. */
struct ending {
    struct steps *steps;
    enum fate fate;
    uint32_t actor;
};

static struct analysis *transfer_create(struct process *process,
                                        const struct analysis_settings *settings)
{
    struct transfer *transfer = g_new0(struct transfer, 1);
    transfer->base = (struct analysis){.kind = &transfer_analysis,
                                       .needs = NEED_ACCESSES | NEED_CALLS | NEED_HEAP};
    struct steps *steps = &transfer->steps;
    steps_init(steps, process, &transfer->base.error);
    routines_init(&transfer->routines, process);
    shadow_init(&transfer->shadow, SHADOW_PATTERNS,
                states_origin(&steps->states, flows_unknown_writer(&steps->flows)), steps_take,
                steps);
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

/* Accesses are given their agents well ahead of being made, so that they are made in long runs. */
struct pass {
    struct transfer *transfer;
    const struct batch *batch;
    size_t made;
};

static void make_accesses(struct pass *pass, size_t end)
{
    if (!pass->batch->moves_nothing)
        shadow_follow(&pass->transfer->shadow, pass->batch, pass->transfer->agents, pass->made,
                      end);
    pass->made = end;
}

/* Marks what a write of a copy or fill has in common with the earlier ones of the same call. */
static void note_overlap(struct pass *pass, size_t index)
{
    struct transfer *transfer = pass->transfer;
    uint64_t address = pass->batch->address[index];
    uint32_t size = shape_size(pass->batch->shape[index]);
    bool is_again;
    uint32_t piece = routines_write(&transfer->routines, address, size, &is_again);
    if (piece == size) {
        transfer->agents[index] |= is_again ? AGENT_SPECIAL : 0;
        return;
    }
    make_accesses(pass, index);
    pass->made++;
    uint32_t action =
        transfer->agents[index] | ACTION_WRITE | (pass->batch->counting ? ACTION_COUNTED : 0);
    for (;; piece = routines_write(&transfer->routines, address, size, &is_again)) {
        shadow_act(&transfer->shadow, address, piece, action | (is_again ? AGENT_SPECIAL : 0));
        address += piece;
        size -= piece;
        if (!size)
            return;
    }
}

static void note_routine(struct pass *pass, size_t first, size_t end)
{
    enum routine_kind routine = routines_current(&pass->transfer->routines);
    const struct batch *batch = pass->batch;
    for (size_t i = first; routine != ROUTINE_NONE && i < end; i++) {
        pass->transfer->agents[i] |= routine << AGENT_ROUTINE;
        if (routine != ROUTINE_ALLOCATOR && shape_is_write(batch->shape[i]) &&
            !actor_is_local(batch->actor[i]) && !batch->moves_nothing)
            note_overlap(pass, i);
    }
}

static void transfer_consume(struct analysis *analysis, struct batch *batch)
{
    struct transfer *transfer = (struct transfer *)analysis;
    memcpy(transfer->agents, flows_batch_parties(&transfer->steps.flows, batch),
           batch->access_count * sizeof *transfer->agents);
    routines_mark_moves(&transfer->routines, batch, transfer->agents,
                        ROUTINE_COPY << AGENT_ROUTINE);

    struct pass pass = {transfer, batch, 0};
    const struct mark *mark = batch->marks, *last = batch->marks + batch->mark_count;
    for (size_t first = 0, end;; first = end, mark++) {
        mark = routines_skip(&transfer->routines, mark, last);
        end = mark < last ? mark->accesses : batch->access_count;
        note_routine(&pass, first, end);
        if (mark == last)
            break;
        if (mark->kind == MARK_RELEASE) {
            make_accesses(&pass, end);
            shadow_act_where_changed(&transfer->shadow, mark->address, mark->size,
                                     mark->actor | AGENT_SPECIAL | ACTION_COUNTED);
        }
        routines_follow(&transfer->routines, mark);
    }
    make_accesses(&pass, batch->access_count);

    if (states_need_collecting(&transfer->steps.states))
        states_collect(&transfer->steps.states, &transfer->shadow);
}

static void end_bytes(void *context, uint32_t state, uint32_t bytes)
{
    struct ending *ending = context;
    uint32_t write = states_unread_write(&ending->steps->states, state);
    if (write)
        waste_add(&ending->steps->waste, write, ending->fate, ending->actor, bytes);
}

static void transfer_change(struct analysis *analysis, const struct change *change)
{
    struct transfer *transfer = (struct transfer *)analysis;
    struct steps *steps = &transfer->steps;
    if (change->kind == CHANGE_MAP || change->kind == CHANGE_UNMAP || change->kind == CHANGE_MOVE)
        shadow_visit(&transfer->shadow, change->address, change->size, end_bytes,
                     &(struct ending){steps, FATE_UNMAPPED, change->cause});
    if (change->kind == CHANGE_FORK)
        waste_disown_parts(&steps->waste);
    shadow_change(&transfer->shadow, change,
                  states_origin(&steps->states, flows_party(&steps->flows, change->actor, 0)));
}

static void transfer_end(struct analysis *analysis)
{
    struct transfer *transfer = (struct transfer *)analysis;
    shadow_visit(&transfer->shadow, 0, ADDRESS_LIMIT, end_bytes,
                 &(struct ending){&transfer->steps, FATE_LEFT, 0});
}

static void transfer_save_part(struct analysis *analysis, struct profile_writer *writer,
                               int64_t part)
{
    struct steps *steps = &((struct transfer *)analysis)->steps;
    shadow_settle(&((struct transfer *)analysis)->shadow);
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
    shadow_settle(&((struct transfer *)analysis)->shadow);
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
