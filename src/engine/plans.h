/* A plan is all that the hot loop needs to know of a run, in two cache lines. A run along a path of
 * blocks has one plan for each stretch in which the calls in progress cannot change. */
#pragma once

#include "engine/blocks.h"

#define LANES 4
#define STEP_LANES 8
/* A plan that is not irregular has no more accesses, and none has more steps. */
#define PLAN_ROOM 128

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
    /* It has very many accesses, or one that may be off, moves no bytes or has a very high address,
     * so that its site must be read. */
    PLAN_IRREGULAR = 64,
};

/* Up to LANES accesses in a row, whose addresses come from LANES words in a row. */
struct lanes {
    int32_t offset[LANES];
    uint32_t actor[LANES];
    uint32_t site[LANES];
    uint16_t shape[LANES];
    int8_t halves[2 * LANES]; /* the half-words that each offset is added to, or -1 for none */
    uint16_t first_word;
    uint16_t count;
};

struct plan {
    struct lanes lanes;
    uint32_t more; /* the index of the lanes that follow, if those are not all */
    uint64_t runs; /* counted, and not yet added to those of the exits */
    uint32_t then; /* the index of the run's next plan, or 0 */
    uint32_t first_step;
    uint32_t block; /* the first */
    uint32_t exit;  /* the last */
    uint32_t function;
    uint32_t charged; /* the actor for what the runtime does when called from here, or 0 */
    int32_t stack_offset;
    uint16_t stack_word;
    uint16_t target_word;
    uint16_t result_word;
    uint16_t arguments_word;
    uint16_t words;
    uint16_t accesses;
    uint16_t instructions;
    uint8_t steps;
    uint8_t departure;
    uint8_t flags;
} __attribute__((aligned(128)));

struct plan_table {
    struct plan *plans;
    size_t count;
    size_t capacity;
};

struct plans {
    struct process *process;
    bool with_accesses;
    bool with_calls;
    struct plan_table first; /* of each run, by the stream's id of its exit */
    struct plan_table later; /* from 1 */
    GArray *more_lanes;      /* from 1 */
    /* A step is one block of a plan. Each plan has here the exits of its steps, and then as 16-bit
     * numbers its accesses up to each. STEP_LANES unused entries end the array. */
    GArray *steps;          /* uint32_t */
    struct tally cut_exits; /* by block and instruction */

    /* The path whose blocks are being described. */
    GArray *legs;
    GArray *addresses;
};

void plans_init(struct plans *plans, struct process *process, bool with_accesses, bool with_calls);
void plans_deinit(struct plans *plans);

/* Plans the runs that end in one translation of a block, whose function may be one that selective
 * profiling watches. False if the description does not fit those before it. */
bool plans_add(struct plans *plans, uint32_t block, const struct block_description *description,
               bool is_watched);

/* The exit of a block that a fault at `address` cut short, or 0 if no instruction is there. */
uint32_t plans_cut_exit(struct plans *plans, uint32_t block, uint64_t address);

/* Brings the `runs` of all exits up to date. */
void plans_settle(struct plans *plans);

HOT_INLINE const struct lanes *plans_more_lanes(const struct plans *plans, const struct plan *plan)
{
    return &g_array_index(plans->more_lanes, struct lanes, plan->more);
}

HOT_INLINE const uint32_t *plans_exits(const struct plans *plans, const struct plan *plan)
{
    return &g_array_index(plans->steps, uint32_t, plan->first_step);
}
