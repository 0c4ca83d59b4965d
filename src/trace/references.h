/* Turns a batch into the references that a per-access format lists, in program order. */
#pragma once

#include "analyses/cache/model.h"
#include "trace/focus.h"
#include "trace/settings.h"

struct references {
    struct reference *first;
    size_t count;
};

/* An instruction that repeats is fetched once, unless something else runs between its trips. */
struct repetition {
    uint64_t address; /* of the instruction that the latest run left unfinished, or 0 */
    uint32_t thread;
};

/* Takes the next run, and tells whether its first instruction has been fetched already. */
bool repetition_goes_on(struct repetition *repetition, const struct code *code,
                        const struct batch *batch, size_t run);

/* Whether an access is a read, and the one after it a write of the same bytes. */
static inline bool is_modification(const struct batch *batch, size_t access)
{
    return !shape_is_write(batch->shape[access]) &&
           batch->shape[access + 1] == shape_make(shape_size(batch->shape[access]), true) &&
           batch->address[access + 1] == batch->address[access];
}

/* For one program image. It borrows the first three members; the focus may be null. */
struct gatherer {
    const struct trace_settings *settings;
    const struct process *process;
    struct focus *focus;
    struct repetition repetition;
    GArray *references; /* its length is the room, not the count */
};

void gatherer_init(struct gatherer *gatherer, const struct trace_settings *settings,
                   const struct process *process, struct focus *focus);
void gatherer_deinit(struct gatherer *gatherer);

/* The result lasts until the next call, and may be changed. */
struct references gather_references(struct gatherer *gatherer, const struct batch *batch);
