/* A plan is all that the hot loop needs to know of one exit, in two cache lines. */
#pragma once

#include "base/tally.h"
#include "engine/analysis.h"

#define LANES 4

/* Set in a lane's actor if the access is the runtime's, and so is charged to the caller's line. */
#define ACTOR_BORROWS (UINT32_C(1) << 31)

/* How the calls that are in progress may change as a run ends. */
enum departure_kind {
    DEPART_NOWHERE,
    DEPART_CALL,
    DEPART_RETURN,
    DEPART_JUMP, /* to a known address in another function */
    DEPART_INDIRECT,
    DEPART_SYSTEM_CALL,
};

enum plan_flag {
    /* Of the block's first instruction. */
    PLAN_ENTRY = 1,
    PLAN_STUB = 2,
    PLAN_RUNTIME = 4,
    PLAN_WATCHED = 8,
    PLAN_HOOK = 16,
    /* Of the last one: `charged` is its own line, and has no via yet. */
    PLAN_OWN_CALL = 32,
    /* Some access may be off, or moves no bytes: the sites must be read. */
    PLAN_IRREGULAR = 64,
};

/* Up to LANES accesses in a row, whose addresses come from LANES words in a row. The header is a
 * known word, and so serves for constant addresses. */
struct lanes {
    int64_t offset[LANES];
    uint32_t actor[LANES];
    uint16_t shape[LANES];
    uint32_t halves; /* a nibble for each half of each address: which half-word it starts from */
    uint32_t first_site;
    uint16_t first_word;
    uint16_t count;
    uint32_t more; /* the index of the run's next lanes, or 0 */
};

struct plan {
    struct lanes lanes;
    uint64_t runs; /* counted, and not yet added to the exit's */
    uint32_t exit;
    uint32_t function;
    uint32_t charged; /* the actor for what the runtime does when called from here, or 0 */
    int32_t stack_offset;
    uint16_t stack_word;
    uint16_t target_word;
    uint16_t result_word;
    uint16_t words;
    uint16_t accesses;
    uint8_t instructions;
    uint8_t departure;
    uint8_t flags;
} __attribute__((aligned(128)));

struct plans {
    struct process *process;
    bool with_accesses;
    bool with_calls;
    struct plan *table; /* by the stream's id of the exit, minus FIRST_EXIT */
    size_t count;
    size_t capacity;
    GArray *more_lanes;     /* from 1 */
    struct tally cut_exits; /* by block and instruction */
};

void plans_init(struct plans *plans, struct process *process, bool with_accesses, bool with_calls);
void plans_deinit(struct plans *plans);

/* For the block that was added last, whose function may be one that selective profiling watches. */
void plans_add(struct plans *plans, uint32_t block, bool is_watched);

/* The plan for a run that stopped before the instruction at `address`. The caller must add its
 * `runs` to its exit's. */
struct plan plans_cut(struct plans *plans, const struct plan *whole, uint64_t address);

/* The site's actor, perhaps with ACTOR_BORROWS. */
uint32_t plans_actor(const struct plans *plans, const struct site *site);

/* Brings the `runs` of all exits up to date. */
void plans_settle(struct plans *plans);
