#include "engine/plans.h"

#define FIRST_CAPACITY (1 << 14)

G_STATIC_ASSERT(sizeof(struct plan) == 128);

void plans_init(struct plans *plans, struct process *process, bool with_accesses, bool with_calls)
{
    *plans = (struct plans){
        .process = process,
        .with_accesses = with_accesses,
        .with_calls = with_calls,
        .table = pages_allocate(FIRST_CAPACITY * sizeof(struct plan), true),
        .capacity = FIRST_CAPACITY,
        .more_lanes = g_array_set_size(g_array_new(false, true, sizeof(struct lanes)), 1),
    };
    tally_init(&plans->cut_exits);
}

void plans_deinit(struct plans *plans)
{
    pages_free(plans->table, plans->capacity * sizeof *plans->table);
    g_array_unref(plans->more_lanes);
    tally_deinit(&plans->cut_exits);
}

static struct plan *append_plan(struct plans *plans)
{
    if (plans->count == plans->capacity) {
        size_t size = plans->capacity * sizeof *plans->table;
        struct plan *table = memcpy(pages_allocate(4 * size, true), plans->table, size);
        pages_free(plans->table, size);
        plans->table = table;
        plans->capacity *= 4;
    }
    return &plans->table[plans->count++];
}

static const struct place *place_of(const struct process *process, uint32_t instruction)
{
    return places_get(process->places, code_instruction(&process->code, instruction)->place);
}

static const struct code_range *range_at(const struct module *module, uint64_t address)
{
    return module->binary ? binary_range_at(module->binary, address - module->bias) : NULL;
}

static unsigned arrival_flags(const struct process *process, const struct block *block)
{
    unsigned flags = block->form.arguments_word ? PLAN_HOOK : 0;
    const struct code_range *range = range_at(block->module, block->form.address);
    if (range && range->is_stub)
        flags |= PLAN_STUB;
    else if (range && range->is_entry && range->start + block->module->bias == block->form.address)
        flags |= PLAN_ENTRY;
    const struct place *host = place_of(process, block->first_instruction);
    while (host->inlined_at)
        host = places_get(process->places, host->inlined_at);
    return flags | (host->charged ? 0 : PLAN_RUNTIME);
}

static enum departure_kind departure_of(const struct plans *plans, uint32_t exit_id)
{
    const struct code *code = &plans->process->code;
    const struct exit *exit = code_exit(code, exit_id);
    if (exit->form.kind == EXIT_SYSTEM_CALL)
        return DEPART_SYSTEM_CALL;
    if (!plans->with_calls || exit->form.kind > EXIT_RETURN)
        return DEPART_NOWHERE;
    if (exit->form.kind != EXIT_JUMP)
        return exit->form.kind == EXIT_CALL ? DEPART_CALL : DEPART_RETURN;
    if (exit->form.target.word)
        return DEPART_INDIRECT;
    const struct module *module = code_block(code, exit->block)->module;
    const struct code_range *range =
        range_at(module, code_last_instruction(code, exit_id)->address);
    uint64_t target = exit->form.target.offset - module->bias;
    return range && (target < range->start || target >= range->end) ? DEPART_JUMP : DEPART_NOWHERE;
}

uint32_t plans_actor(const struct plans *plans, const struct site *site)
{
    return site->actor | (place_of(plans->process, site->instruction)->charged ? 0 : ACTOR_BORROWS);
}

/* Fills the lanes with as many of the sites as fit. */
static void fill_lanes(const struct plans *plans, struct lanes *lanes, uint32_t first, uint32_t end,
                       uint64_t header)
{
    const struct site *sites = code_site(&plans->process->code, first);
    uint64_t low = UINT16_MAX;
    uint64_t high = 0;
    uint32_t count = 0;
    for (; count < MIN(end - first, LANES); count++) {
        uint64_t word = sites[count].form.address.word;
        if (MAX(high, word) - MIN(low, word) >= LANES)
            break;
        low = MIN(low, word);
        high = MAX(high, word);
    }
    *lanes = (struct lanes){.first_site = first, .first_word = count ? low : 0, .count = count};
    for (uint32_t i = 0; i < count; i++) {
        const struct access_form *form = &sites[i].form;
        uint32_t half = 2 * (form->address.word - low);
        lanes->halves |= (half | (half + 1) << 4) << 8 * i;
        lanes->offset[i] = (int64_t)(form->address.offset - (form->address.word ? 0 : header));
        lanes->actor[i] = plans_actor(plans, &sites[i]);
        lanes->shape[i] = shape_make(form->size, form->flags & ACCESS_WRITE);
    }
}

static void plan_accesses(struct plans *plans, struct plan *plan, uint32_t first, uint32_t end)
{
    plan->lanes.first_site = first;
    for (uint32_t id = first; id < end; id++)
        if (code_site(&plans->process->code, id)->form.flags &
            (ACCESS_HOLLOW | ACCESS_PIECE | ACCESS_GUARDED))
            plan->flags |= PLAN_IRREGULAR;
    if (!plans->with_accesses && !(plan->flags & PLAN_IRREGULAR))
        return;
    plan->accesses = end - first;
    uint64_t header = record_header(FIRST_EXIT + (plan - plans->table), plan->words);
    for (struct lanes *lanes = &plan->lanes;;) {
        fill_lanes(plans, lanes, first, end, header);
        first += lanes->count;
        if (first == end)
            return;
        uint32_t more = lanes->more = plans->more_lanes->len;
        lanes = &g_array_index(g_array_set_size(plans->more_lanes, more + 1), struct lanes, more);
    }
}

static void plan_departure(const struct plans *plans, struct plan *plan)
{
    const struct process *process = plans->process;
    const struct exit_form *form = &code_exit(&process->code, plan->exit)->form;
    plan->departure = departure_of(plans, plan->exit);
    plan->stack_word = form->stack_pointer.word;
    plan->stack_offset = (int32_t)form->stack_pointer.offset;
    plan->target_word = form->target.offset ? 0 : form->target.word;
    uint32_t place = code_last_instruction(&process->code, plan->exit)->place;
    uint32_t charged = places_get(process->places, place)->charged;
    plan->charged = actor_make(charged, false);
    plan->flags |= charged == place ? PLAN_OWN_CALL : 0;
}

void plans_add(struct plans *plans, uint32_t block_id, bool is_watched)
{
    const struct code *code = &plans->process->code;
    const struct block *block = code_block(code, block_id);
    unsigned flags = arrival_flags(plans->process, block) | (is_watched ? PLAN_WATCHED : 0);
    for (uint32_t exit = code->exits->len - block->form.exits; exit < code->exits->len; exit++) {
        const struct exit_form *form = &code_exit(code, exit)->form;
        struct plan *plan = append_plan(plans);
        *plan = (struct plan){
            .exit = exit,
            .function = place_of(plans->process, block->first_instruction)->host,
            .result_word = block->form.result_word,
            .words = block->form.words,
            .instructions = form->instructions,
            .flags = flags,
        };
        plan_accesses(plans, plan, block->first_site, block->first_site + form->accesses);
        plan_departure(plans, plan);
    }
}

struct plan plans_cut(struct plans *plans, const struct plan *whole, uint64_t address)
{
    struct code *code = &plans->process->code;
    struct exit exit = {.form.kind = EXIT_FAULT, .block = code_exit(code, whole->exit)->block};
    const struct block *block = code_block(code, exit.block);
    struct exit_form *form = &exit.form;
    struct plan plan = *whole;
    plan.runs = 0;
    plan.departure = DEPART_NOWHERE;
    plan.flags |= PLAN_IRREGULAR;
    plan.accesses = code_exit(code, whole->exit)->form.accesses;
    while (code_instruction(code, block->first_instruction + form->instructions)->address !=
           address)
        if (++form->instructions == block->form.instructions)
            return plan;
    while (form->accesses < block->form.accesses &&
           code_site(code, block->first_site + form->accesses)->form.instruction <
               form->instructions)
        form->accesses++;
    form->target.offset = (int64_t)address;

    uint64_t *id = tally_at(&plans->cut_exits, tally_pair(exit.block, form->instructions));
    if (!*id) {
        *id = code->exits->len;
        g_array_append_val(code->exits, exit);
    }
    plan.exit = *id;
    plan.instructions = form->instructions;
    plan.accesses = form->accesses;
    return plan;
}

void plans_settle(struct plans *plans)
{
    for (struct plan *plan = plans->table; plan < plans->table + plans->count; plan++) {
        code_exit(&plans->process->code, plan->exit)->runs += plan->runs;
        plan->runs = 0;
    }
}
