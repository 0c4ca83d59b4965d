#include "trace/timing.h"

void timing_init(struct timing *timing, const struct cache_machine *machine,
                 const struct code *code, const struct batch *batch,
                 const struct cache_outcome *outcome, uint64_t cycle)
{
    const uint64_t *weights = machine->weights.cycles;
    uint64_t to_last_level =
        weights[WEIGHT_L1_MISS] + (machine->caches[CACHE_L2].size ? weights[WEIGHT_L2_MISS] : 0);
    *timing = (struct timing){
        .code = code,
        .batch = batch,
        .outcome = outcome,
        .instruction_cycles = weights[WEIGHT_INSTRUCTION],
        .penalties[LEVEL_L2] = weights[WEIGHT_L1_MISS],
        .penalties[LEVEL_LAST] = to_last_level,
        .penalties[LEVEL_MEMORY] = to_last_level + weights[WEIGHT_LL_MISS],
        .cycle = cycle,
    };
}

static bool precedes(const struct reference *a, const struct reference *b)
{
    if (a->access != b->access || a->kind != REFERENCE_FETCH)
        return a->access < b->access;
    if (b->kind != REFERENCE_FETCH)
        return true;
    return a->run != b->run ? a->run < b->run : a->instruction < b->instruction;
}

static const struct exit *current_exit(const struct timing *timing)
{
    return code_exit(timing->code, timing->batch->run_exit[timing->run]);
}

static void pass_run(struct timing *timing)
{
    timing->cycle += timing->instruction_cycles * current_exit(timing)->form.instructions;
    timing->run++;
}

static void pass_miss(struct timing *timing)
{
    timing->cycle += timing->penalties[timing->outcome->misses[timing->miss++].level];
}

uint64_t timing_at(struct timing *timing, const struct reference *reference, enum level *level)
{
    const struct batch *batch = timing->batch;
    const struct reference *misses = timing->outcome->misses;
    size_t miss_count = timing->outcome->miss_count;
    while (timing->miss < miss_count && precedes(&misses[timing->miss], reference))
        pass_miss(timing);
    if (level) {
        bool missed = timing->miss < miss_count && !precedes(reference, &misses[timing->miss]);
        *level = missed ? misses[timing->miss].level : LEVEL_FIRST;
    }

    bool is_fetch = reference->kind == REFERENCE_FETCH;
    while (is_fetch ? timing->run < reference->run
                    : batch->run_end[timing->run] <= reference->access)
        pass_run(timing);
    uint32_t instruction = reference_instruction(timing->code, batch, reference);
    uint32_t first = code_block(timing->code, current_exit(timing)->block)->first_instruction;
    return timing->cycle + timing->instruction_cycles * (instruction - first);
}

uint64_t timing_finish(struct timing *timing)
{
    while (timing->miss < timing->outcome->miss_count)
        pass_miss(timing);
    while (timing->run < timing->batch->run_count)
        pass_run(timing);
    return timing->cycle;
}
