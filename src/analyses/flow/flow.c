/* The `flow` analysis: the shadow holds each byte's last writer, and a read is charged to it. */
#include "analyses/flow/flows.h"
#include "analyses/registry.h"

struct flow {
    struct analysis base;
    struct shadow shadow;
    struct flows flows;
    bool stands_by; /* because `transfer` counts the flows */
};

static uint32_t step(void *context, uint32_t writer, uint32_t action, uint32_t bytes)
{
    if (action & ACTION_WRITE)
        return action_party(action);
    if (action & ACTION_COUNTED)
        flows_add(context, writer, action_party(action), 0, bytes);
    return writer;
}

static struct analysis *flow_create(struct process *process,
                                    const struct analysis_settings *settings)
{
    struct flow *flow = g_new(struct flow, 1);
    flow->base = (struct analysis){.kind = &flow_analysis, .reach = REACH_NOTHING};
    flow->stands_by = g_strv_contains(settings->analyses, "transfer");
    flow->base.needs = flow->stands_by ? 0 : NEED_ACCESSES;
    flows_init(&flow->flows, process, &flow->base.error);
    shadow_init(&flow->shadow, SHADOW_PATTERNS, flows_unknown_writer(&flow->flows), step,
                &flow->flows);
    flow->shadow.keeps_last_write = true;
    return &flow->base;
}

static void flow_destroy(struct analysis *analysis)
{
    struct flow *flow = (struct flow *)analysis;
    shadow_deinit(&flow->shadow);
    flows_deinit(&flow->flows);
    g_free(flow);
}

static void flow_consume(struct analysis *analysis, struct batch *batch)
{
    struct flow *flow = (struct flow *)analysis;
    if (!flow->stands_by && !batch->moves_nothing)
        shadow_follow(&flow->shadow, batch, flows_batch_parties(&flow->flows, batch), 0,
                      batch->access_count);
}

static void flow_change(struct analysis *analysis, const struct change *change)
{
    struct flow *flow = (struct flow *)analysis;
    shadow_change(&flow->shadow, change, flows_party(&flow->flows, change->actor, 0));
}

static void flow_save_part(struct analysis *analysis, struct profile_writer *writer, int64_t part)
{
    struct flow *flow = (struct flow *)analysis;
    shadow_settle(&flow->shadow);
    flows_save(&flow->flows, writer, part);
}

static void flow_zero(struct analysis *analysis)
{
    struct flow *flow = (struct flow *)analysis;
    shadow_settle(&flow->shadow);
    flows_zero(&flow->flows);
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
