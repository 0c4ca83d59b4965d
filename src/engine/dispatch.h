/* Gathers what the program does into a batch, and hands batches and changes to the analyses. */
#pragma once

#include "base/hot.h"
#include "engine/relay.h"

struct dispatch {
    struct batch batch; /* being filled; its end_clock is the process's clock */
    unsigned needs;     /* of all analyses */
    bool reads_sites;   /* some analysis may */
    GPtrArray *analyses;
    struct analysis *relayed; /* the one of them that runs on a second thread, or null */
    struct relay *relay;
    uint64_t kernel_bytes[2]; /* counted in this part: read, then written */

    uint64_t address[BATCH_ROOM] __attribute__((aligned(64)));
    uint32_t site[BATCH_ROOM];
    uint32_t actor[BATCH_ROOM];
    uint16_t shape[BATCH_ROOM];
    uint32_t run_exit[BATCH_ROOM];
    uint16_t run_end[BATCH_ROOM];
    struct mark marks[BATCH_ROOM];
};

/* Calls a member of analysis_kind for each analysis that has it. They must be settled. */
#define DISPATCH(dispatch, member, ...)                                                            \
    for (guint dispatched = 0; dispatched < (dispatch)->analyses->len; dispatched++) {             \
        struct analysis *receiver = (dispatch)->analyses->pdata[dispatched];                       \
        if (receiver->kind->member)                                                                \
            receiver->kind->member(receiver, ##__VA_ARGS__);                                       \
    }

struct dispatch *dispatch_create(void);
/* Destroys the analyses too. */
void dispatch_destroy(struct dispatch *dispatch);
void dispatch_add(struct dispatch *dispatch, struct analysis *analysis);
/* After the last analysis has been added. */
void dispatch_start(struct dispatch *dispatch);

/* Ends the batch. */
void dispatch_flush(struct dispatch *dispatch);
/* The same, and waits until every analysis has seen it. A fork needs dispatch_rest() instead. */
void dispatch_settle(struct dispatch *dispatch);
void dispatch_rest(struct dispatch *dispatch);

/* Must come before the tables of code grow. */
void dispatch_release_code(struct dispatch *dispatch);

/* Whether an analysis wants no more, and the first error of one, or null. */
bool dispatch_is_satisfied(const struct dispatch *dispatch);
const GError *dispatch_error(const struct dispatch *dispatch);

/* Who runs from here on, and whether that counts. */
void dispatch_switch(struct dispatch *dispatch, uint32_t thread, bool counting);

/* Fills in whether the change counts and, unless it has one, its thread. */
void dispatch_change(struct dispatch *dispatch, struct change change);

/* Bytes that were moved by no access: by the kernel, for the instruction at `place`. */
void dispatch_transfer(struct dispatch *dispatch, uint64_t address, uint64_t size, bool is_write,
                       uint32_t actor, uint32_t place);

/* The caller has made sure that there is room. */
HOT_INLINE void dispatch_access(struct dispatch *dispatch, uint64_t address, uint16_t shape,
                                uint32_t site, uint32_t actor)
{
    uint32_t index = dispatch->batch.access_count++;
    dispatch->address[index] = address;
    dispatch->shape[index] = shape;
    dispatch->site[index] = site;
    dispatch->actor[index] = actor;
}

/* How far the batch has been filled. A hot loop keeps this in registers, and stores it before it
 * calls anything. */
struct position {
    size_t accesses;
    size_t runs;
    uint64_t clock;
    struct mark *mark;
};

HOT_INLINE struct position dispatch_load_position(struct dispatch *dispatch)
{
    const struct batch *batch = &dispatch->batch;
    return (struct position){batch->access_count, batch->run_count, batch->end_clock,
                             dispatch->marks + batch->mark_count};
}

HOT_INLINE void dispatch_store_position(struct dispatch *dispatch, struct position position)
{
    struct batch *batch = &dispatch->batch;
    batch->access_count = position.accesses;
    batch->run_count = position.runs;
    batch->end_clock = position.clock;
    batch->mark_count = position.mark - dispatch->marks;
}

HOT_INLINE bool position_has_room_for_marks(const struct dispatch *dispatch,
                                            const struct position *position, size_t count)
{
    return position->mark <= dispatch->marks + BATCH_CAPACITY - count;
}

/* `subject` is the function or the actor. The result may be given a size. */
HOT_INLINE struct mark *position_mark(struct position *position, enum mark_kind kind, uint32_t exit,
                                      uint32_t subject, uint64_t address)
{
    struct mark *mark = position->mark++;
    mark->accesses = position->accesses;
    mark->runs = position->runs;
    mark->kind = kind;
    mark->exit = exit;
    mark->function = subject;
    mark->address = address;
    mark->clock = position->clock;
    return mark;
}

/* The same, making room first. */
HOT_INLINE struct mark *dispatch_mark(struct dispatch *dispatch, enum mark_kind kind, uint32_t exit,
                                      uint32_t subject, uint64_t address)
{
    if (G_UNLIKELY(dispatch->batch.mark_count == BATCH_CAPACITY))
        dispatch_flush(dispatch);
    struct position position = dispatch_load_position(dispatch);
    dispatch->batch.mark_count++;
    return position_mark(&position, kind, exit, subject, address);
}
