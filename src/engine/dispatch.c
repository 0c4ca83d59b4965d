#include "engine/dispatch.h"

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
    for (guint i = dispatch->analyses->len; i > 0; i--) {
        struct analysis *analysis = dispatch->analyses->pdata[i - 1];
        g_clear_error(&analysis->error);
        analysis->kind->destroy(analysis);
    }
    g_ptr_array_unref(dispatch->analyses);
    pages_free(dispatch, sizeof *dispatch);
}

void dispatch_add(struct dispatch *dispatch, struct analysis *analysis)
{
    g_ptr_array_add(dispatch->analyses, analysis);
    dispatch->needs |= analysis->needs;
}

void dispatch_flush(struct dispatch *dispatch)
{
    struct batch *batch = &dispatch->batch;
    if (!batch->access_count && !batch->run_count && !batch->mark_count &&
        batch->start_clock == batch->end_clock)
        return;
    DISPATCH(dispatch, consume, batch)
    batch->access_count = batch->run_count = batch->mark_count = 0;
    batch->start_clock = batch->end_clock;
    batch->use = NULL;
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
    DISPATCH(dispatch, change, &change)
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
