#include "engine/dispatch.h"

#include <sched.h>

#define PIECE_SIZE 4096

struct dispatch *dispatch_create(void)
{
    struct dispatch *dispatch = pages_allocate(sizeof *dispatch, false);
    dispatch->analyses = g_ptr_array_new();
    dispatch->batch = (struct batch){
        .thread = 1,
        .address = dispatch->address,
        .shape = dispatch->shape,
        .site = dispatch->site,
        .actor = dispatch->actor,
        .run_exit = dispatch->run_exit,
        .run_end = dispatch->run_end,
        .marks = dispatch->marks,
    };
    return dispatch;
}

void dispatch_destroy(struct dispatch *dispatch)
{
    g_clear_pointer(&dispatch->relay, relay_destroy);
    for (guint i = dispatch->analyses->len; i > 0; i--) {
        struct analysis *analysis = dispatch->analyses->pdata[i - 1];
        g_clear_error(&analysis->error);
        analysis->kind->destroy(analysis);
    }
    g_ptr_array_unref(dispatch->analyses);
    pages_free(dispatch, sizeof *dispatch);
}

static bool has_several_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1;
}

void dispatch_add(struct dispatch *dispatch, struct analysis *analysis)
{
    g_ptr_array_add(dispatch->analyses, analysis);
    dispatch->needs |= analysis->needs;
    dispatch->reads_sites |= analysis->reach != REACH_NOTHING;
}

/* Copying batches to another core pays only if this thread keeps an analysis of accesses too. */
void dispatch_start(struct dispatch *dispatch)
{
    struct analysis *chosen = NULL;
    guint busy = 0;
    for (guint i = 0; i < dispatch->analyses->len; i++) {
        struct analysis *analysis = dispatch->analyses->pdata[i];
        if (!(analysis->needs & (NEED_ACCESSES | NEED_ADDRESSES)))
            continue;
        busy++;
        if (!chosen && analysis->reach != REACH_PROCESS)
            chosen = analysis;
    }
    if (chosen && busy > 1 && has_several_cores()) {
        dispatch->relayed = chosen;
        dispatch->relay = relay_create(chosen);
    }
}

void dispatch_flush(struct dispatch *dispatch)
{
    struct batch *batch = &dispatch->batch;
    if (!batch->access_count && !batch->run_count && !batch->mark_count &&
        batch->start_clock == batch->end_clock)
        return;
    for (guint i = 0; i < dispatch->analyses->len; i++) {
        struct analysis *analysis = dispatch->analyses->pdata[i];
        if (analysis == dispatch->relayed)
            relay_batch(dispatch->relay, batch);
        else if (analysis->kind->consume)
            analysis->kind->consume(analysis, batch);
    }
    batch->access_count = batch->run_count = batch->mark_count = 0;
    batch->start_clock = batch->end_clock;
    batch->use = NULL;
}

void dispatch_settle(struct dispatch *dispatch)
{
    dispatch_flush(dispatch);
    if (dispatch->relay)
        relay_settle(dispatch->relay);
}

void dispatch_release_code(struct dispatch *dispatch)
{
    if (dispatch->relay && dispatch->relayed->reach == REACH_CODE)
        relay_settle(dispatch->relay);
}

void dispatch_rest(struct dispatch *dispatch)
{
    dispatch_flush(dispatch);
    if (dispatch->relay)
        relay_rest(dispatch->relay);
}

bool dispatch_is_satisfied(const struct dispatch *dispatch)
{
    for (guint i = 0; i < dispatch->analyses->len; i++)
        if (((const struct analysis *)dispatch->analyses->pdata[i])->satisfied)
            return true;
    return false;
}

const GError *dispatch_error(const struct dispatch *dispatch)
{
    for (guint i = 0; i < dispatch->analyses->len; i++) {
        const struct analysis *analysis = dispatch->analyses->pdata[i];
        if (!__atomic_load_n(&analysis->error, __ATOMIC_RELAXED))
            continue;
        if (analysis == dispatch->relayed)
            relay_settle(dispatch->relay);
        return analysis->error;
    }
    return NULL;
}

void dispatch_switch(struct dispatch *dispatch, uint32_t thread, bool counting)
{
    if (thread != dispatch->batch.thread || counting != dispatch->batch.counting)
        dispatch_flush(dispatch);
    dispatch->batch.thread = thread;
    dispatch->batch.counting = counting;
}

void dispatch_change(struct dispatch *dispatch, struct change change)
{
    dispatch_flush(dispatch);
    change.thread = change.thread ? change.thread : dispatch->batch.thread;
    change.counting = dispatch->batch.counting;
    for (guint i = 0; i < dispatch->analyses->len; i++) {
        struct analysis *analysis = dispatch->analyses->pdata[i];
        if (analysis == dispatch->relayed)
            relay_change(dispatch->relay, &change);
        else if (analysis->kind->change)
            analysis->kind->change(analysis, &change);
    }
}

void dispatch_transfer(struct dispatch *dispatch, uint64_t address, uint64_t size, bool is_write,
                       uint32_t actor, uint32_t place)
{
    struct batch *batch = &dispatch->batch;
    dispatch_flush(dispatch);
    dispatch->kernel_bytes[is_write] += batch->counting ? size : 0;
    batch->by_kernel = true;
    batch->kernel_place = place;
    while (size) {
        uint32_t piece = MIN(size, PIECE_SIZE - address % PIECE_SIZE);
        if (batch->access_count == BATCH_CAPACITY)
            dispatch_flush(dispatch);
        dispatch_access(dispatch, address % ADDRESS_LIMIT, shape_make(piece, is_write), 0, actor);
        address += piece;
        size -= piece;
    }
    dispatch_flush(dispatch);
    batch->by_kernel = false;
}
