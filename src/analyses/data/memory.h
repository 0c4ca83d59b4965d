/* The live map from address to object.
 *
 * The truth is a pile of interval maps: mappings at the bottom, then binaries, heap blocks, and the
 * threads' stacks and storage. The shadow caches it: a change only forgets entries, and a lookup
 * that finds none fills them in. Small heap blocks are the exception. They are too many and too
 * brief for an interval map, so they are painted at once and exist only in the shadow. */
#pragma once

#include "analyses/data/loadings.h"
#include "analyses/data/memos.h"
#include "base/ranges.h"

/* How deep blocks can lie within blocks, as in a pool of pools. */
#define BLOCK_LAYERS 4

enum layer {
    LAYER_MAPPINGS, /* the value is an object's id */
    LAYER_BINARIES, /* a struct loading * */
    LAYER_BLOCKS,   /* an object's id and the block's padding; BLOCK_LAYERS of them */
    LAYER_STACKS = LAYER_BLOCKS + BLOCK_LAYERS, /* a thread's number */
    LAYER_THREAD_DATA, /* a struct loading *, or 0 for a thread's control block */
    LAYER_COUNT
};

struct thread_memory {
    struct span stack;
    uint64_t pointer;
};

struct memory {
    struct loadings *loadings;
    struct cells *cells;
    struct data_shadow shadow;
    struct ranges *layers[LAYER_COUNT];
    GArray *threads; /* struct thread_memory by number */
    bool has_thread_layout;
    bool has_declared_blocks, has_late_thread_blocks;
    const char *thread_block_via; /* interned */
    /* Hears of each block that ends. */
    void (*released)(void *context, uint32_t object, uint64_t size);
    void *context;
    struct memos *memos; /* hear of entries that are forgotten */
};

void memory_init(struct memory *memory, struct loadings *loadings, struct cells *cells,
                 struct memos *memos);
void memory_deinit(struct memory *memory);

void memory_change(struct memory *memory, const struct change *change);

void memory_forget(struct memory *memory, struct span span);

/* For an address whose entry is 0: sets it, and returns it. */
uint32_t memory_fill(struct memory *memory, uint64_t address);

static inline uint32_t memory_entry(struct memory *memory, uint64_t address)
{
    return shadow_entry(&memory->shadow, address) ?: memory_fill(memory, address);
}

struct heap_block {
    uint64_t address, size;
    bool is_declared; /* by client request: it may lie in another, and share a granule */
};

static inline bool block_is_small(struct heap_block block)
{
    return block.size <= RAW_BYTES && !block.is_declared && block.address % GRANULE == 0;
}

/* `first_entry` is that of the object's offset 0. */
void memory_add_block(struct memory *memory, struct heap_block block, uint32_t object,
                      uint32_t first_entry);
/* Also ends the blocks within it. Returns its object, or 0 if it is empty or unknown. */
uint32_t memory_remove_block(struct memory *memory, struct heap_block block);

/* The C library allocates the thread-local blocks of a library that is loaded late. Each returns
 * false if the block is no such block. */
bool memory_add_thread_block(struct memory *memory, struct heap_block block, uint32_t place);
bool memory_remove_thread_block(struct memory *memory, struct heap_block block);

/* The innermost block that holds the address, of those that are not small; or null. */
const struct range *memory_large_block_at(const struct memory *memory, uint64_t address);
