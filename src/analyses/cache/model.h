/* The cache hierarchy, shared by the `cache` analysis and by traces. docs/cache.md has its rules.
 *
 * What a first level holds never depends on the levels behind it. So a batch's accesses go through
 * D1 in one tight pass and its runs through I1 in another, and only their misses, merged in program
 * order, go on to the outer levels. */
#pragma once

#include "analyses/cache/joiner.h"
#include "analyses/cache/machine.h"

enum reference_kind {
    REFERENCE_READ,
    REFERENCE_WRITE,
    REFERENCE_FETCH,
    REFERENCE_MODIFY, /* a read and then a write; only Lackey's format joins the two */
    REFERENCE_KINDS
};

/* Who served a reference; the furthest, if it spans several lines. */
enum level {
    LEVEL_FIRST,
    LEVEL_L2,
    LEVEL_LAST,
    LEVEL_MEMORY,
    LEVEL_COUNT
};

/* An access of a batch, or the fetch of one of its instructions. */
struct reference {
    uint64_t address;
    uint32_t instruction; /* this and `run` are set only in a fetch */
    uint16_t run;
    uint16_t access; /* its index; for a fetch, how many came before it */
    uint16_t size;
    uint8_t kind;
    /* In a miss: who served it, and where its transfers end, which follow those of the one before.
     */
    uint8_t level;
    uint32_t transfers_end;
};

/* These fill a reference in place: one that is built elsewhere and then copied makes the copy wait
 * for its narrow stores. */

static inline void refer_to_access(struct reference *reference, const struct batch *batch,
                                   size_t index)
{
    uint16_t shape = batch->shape[index];
    reference->address = batch->address[index];
    reference->access = index;
    reference->size = shape_size(shape);
    reference->kind = shape_is_write(shape) ? REFERENCE_WRITE : REFERENCE_READ;
}

static inline void refer_to_fetch(struct reference *reference, const struct code *code, uint32_t id,
                                  size_t run, size_t accesses)
{
    const struct instruction *instruction = code_instruction(code, id);
    reference->address = instruction->address;
    reference->instruction = id;
    reference->run = run;
    reference->access = accesses;
    reference->size = MAX(instruction->length, 1);
    reference->kind = REFERENCE_FETCH;
}

static inline uint32_t reference_instruction(const struct code *code, const struct batch *batch,
                                             const struct reference *reference)
{
    return reference->kind == REFERENCE_FETCH
               ? reference->instruction
               : code_site(code, batch->site[reference->access])->instruction;
}

/* A transfer is the address of a last-level line that goes to or from memory, with this bit set if
 * it is written. */
#define TRANSFER_WRITE UINT64_C(1)

/* What left the first levels, in program order. It lasts until the next call on the model. */
struct cache_outcome {
    const struct reference *misses;
    size_t miss_count;
    const uint64_t *transfers;
    size_t transfer_count;
    size_t evictions; /* lines, clean or dirty, that had to leave the last level */
};

struct cache_model;

/* Borrows the code. */
struct cache_model *cache_model_create(const struct cache_machine *machine,
                                       const struct code *code);
void cache_model_destroy(struct cache_model *model);

/* The batch must have been through a joiner. The kernel's bytes go past the caches. */
struct cache_outcome cache_model_run(struct cache_model *model, const struct batch *batch);

void cache_model_change(struct cache_model *model, const struct change *change);

/* Writes every dirty line to memory. The outcome has no misses. */
struct cache_outcome cache_model_flush(struct cache_model *model);
