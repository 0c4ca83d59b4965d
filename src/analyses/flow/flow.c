/* The `flow` analysis: the shadow holds each byte's last writer, and a read is charged to it. */
#include "analyses/flow/flows.h"
#include "analyses/flow/shadow.h"
#include "analyses/registry.h"

struct flow {
    struct analysis base;
    struct shadow shadow;
    struct flows flows;
    bool stands_by; /* because `transfer` counts the flows */
};

static struct analysis *flow_create(struct process *process,
                                    const struct analysis_settings *settings)
{
    struct flow *flow = g_new(struct flow, 1);
    flow->base = (struct analysis){.kind = &flow_analysis, .needs = NEED_ACCESSES};
    flow->stands_by = g_strv_contains(settings->analyses, "transfer");
    flows_init(&flow->flows, process);
    shadow_init(&flow->shadow, flows_unknown_writer(&flow->flows));
    return &flow->base;
}

static void flow_destroy(struct analysis *analysis)
{
    struct flow *flow = (struct flow *)analysis;
    shadow_deinit(&flow->shadow);
    flows_deinit(&flow->flows);
    g_free(flow);
}

__attribute__((noinline)) static void read_runs(struct shadow *shadow, struct tally *bytes,
                                                uint64_t address, uint32_t size, uint32_t reader)
{
    for (uint32_t run, writer; size; address += run, size -= run) {
        run = shadow_run(shadow, address, size, &writer);
        *tally_at(bytes, flows_key(writer, reader, 0)) += run;
    }
}

HOT_LOOP static void follow_accesses(struct flow *flow, const struct batch *batch)
{
    struct batch_parties parties = flows_batch_parties(&flow->flows, batch);
    struct tally *bytes = &flow->flows.bytes[parties.by_use];
    /* Copies, which the compiler knows that no store to a cell changes. */
    const struct shadow tables = flow->shadow;
    const struct batch accesses = *batch;
    for (size_t i = 0; i < accesses.access_count; i++) {
        uint64_t address = accesses.address[i];
        uint32_t size = shape_size(accesses.shape[i]);
        struct shadow_spot spot;
        if (shape_is_write(accesses.shape[i])) {
            if (!shadow_locate(&tables, address, size, &spot) ||
                !shadow_spot_store(&spot, parties.writers[i]))
                shadow_fill(&flow->shadow, address, size, parties.writers[i]);
        } else if (accesses.counting) {
            if (shadow_locate(&tables, address, size, &spot) &&
                shadow_spot_holds(&spot, *spot.first))
                *tally_at(bytes, flows_key(*spot.first, parties.readers[i], 0)) += size;
            else
                read_runs(&flow->shadow, bytes, address, size, parties.readers[i]);
        }
    }
}

static void flow_consume(struct analysis *analysis, struct batch *batch)
{
    struct flow *flow = (struct flow *)analysis;
    if (flow->stands_by || batch->moves_nothing)
        return;
    follow_accesses(flow, batch);
    shadow_tidy(&flow->shadow, batch->access_count);
}

static void flow_change(struct analysis *analysis, const struct change *change)
{
    struct flow *flow = (struct flow *)analysis;
    shadow_change(&flow->shadow, change, flows_party(&flow->flows, change->actor, 0));
}

static void flow_save_part(struct analysis *analysis, struct profile_writer *writer, int64_t part)
{
    flows_save(&((struct flow *)analysis)->flows, writer, part);
}

static void flow_zero(struct analysis *analysis)
{
    flows_zero(&((struct flow *)analysis)->flows);
}

const struct analysis_kind flow_analysis = {
    .name = "flow",
    .create = flow_create,
    .consume = flow_consume,
    .change = flow_change,
    .save_part = flow_save_part,
    .zero = flow_zero,
    .destroy = flow_destroy,
};
