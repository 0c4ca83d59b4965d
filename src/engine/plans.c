#include "engine/plans.h"

#define FIRST_CAPACITY (1 << 14)

G_STATIC_ASSERT(sizeof(struct plan) == 128);

/* A block of the path being described, up to one of its exits. */
struct leg {
    uint32_t block;
    uint32_t exit;
    struct block_event form;
    struct exit_form exit_form;
    uint32_t first_address;
    unsigned flags;
    enum departure_kind departure;
};

/* One access of that path. */
struct address {
    struct operand operand;
    uint32_t site;
};

static void table_init(struct plan_table *table, size_t unused_entries)
{
    *table = (struct plan_table){pages_allocate(FIRST_CAPACITY * sizeof(struct plan), true),
                                 unused_entries, FIRST_CAPACITY};
}

static void table_deinit(struct plan_table *table)
{
    pages_free(table->plans, table->capacity * sizeof *table->plans);
}

static struct plan *table_append(struct plan_table *table)
{
    if (table->count == table->capacity) {
        size_t size = table->capacity * sizeof *table->plans;
        struct plan *plans = memcpy(pages_allocate(4 * size, true), table->plans, size);
        table_deinit(table);
        table->plans = plans;
        table->capacity *= 4;
    }
    return &table->plans[table->count++];
}

void plans_init(struct plans *plans, struct process *process, bool with_accesses, bool with_calls)
{
    *plans = (struct plans){
        .process = process,
        .with_accesses = with_accesses,
        .with_calls = with_calls,
        .more_lanes = g_array_set_size(g_array_new(false, true, sizeof(struct lanes)), 1),
        .steps = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), STEP_LANES),
        .legs = g_array_new(false, false, sizeof(struct leg)),
        .addresses = g_array_new(false, false, sizeof(struct address)),
    };
    table_init(&plans->first, FIRST_EXIT);
    for (size_t kind = 0; kind < FIRST_EXIT; kind++)
        plans->first.plans[kind].words = UINT16_MAX; /* so that no event passes for a run */
    table_init(&plans->later, 1);
    tally_init(&plans->cut_exits);
}

void plans_deinit(struct plans *plans)
{
    table_deinit(&plans->first);
    table_deinit(&plans->later);
    g_array_unref(plans->more_lanes);
    g_array_unref(plans->steps);
    g_array_unref(plans->legs);
    g_array_unref(plans->addresses);
    tally_deinit(&plans->cut_exits);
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
    unsigned flags = 0;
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

/* Fills the lanes with as many of the addresses as fit, and returns the flags that they call for.
 */
static unsigned fill_lanes(const struct plans *plans, struct lanes *lanes,
                           const struct address *addresses, uint32_t limit)
{
    uint64_t low = UINT16_MAX;
    uint64_t high = 0;
    uint32_t count = 0;
    for (; count < MIN(limit, LANES); count++) {
        uint64_t word = addresses[count].operand.word;
        if (word && MAX(high, word) - MIN(low, word) >= LANES)
            break;
        low = word ? MIN(low, word) : low;
        high = MAX(high, word);
    }
    *lanes = (struct lanes){.first_word = MIN(low, high), .count = count};
    unsigned flags = 0;
    for (size_t i = 0; i < count; i++) {
        struct operand operand = addresses[i].operand;
        const struct site *site = code_site(&plans->process->code, addresses[i].site);
        bool borrows = !place_of(plans->process, site->instruction)->charged;
        lanes->offset[i] = (int32_t)operand.offset;
        lanes->actor[i] = site->actor | (borrows ? ACTOR_BORROWS : 0);
        lanes->site[i] = addresses[i].site;
        lanes->shape[i] = shape_make(site->form.size, site->form.flags & ACCESS_WRITE);
        for (size_t half = 0; half < 2; half++)
            lanes->halves[2 * i + half] =
                (int8_t)(operand.word ? (int)(2 * (operand.word - low) + half) : -1);
        if (site->form.flags & (ACCESS_HOLLOW | ACCESS_PIECE | ACCESS_GUARDED) ||
            lanes->offset[i] != operand.offset)
            flags = PLAN_IRREGULAR;
    }
    return flags;
}

static void plan_accesses(struct plans *plans, struct plan *plan, uint32_t first)
{
    uint32_t left = plan->accesses;
    if (!left)
        return;
    const struct address *addresses = &g_array_index(plans->addresses, struct address, first);
    plan->flags |= left > PLAN_ROOM ? PLAN_IRREGULAR : 0;
    for (struct lanes *lanes = &plan->lanes;;) {
        plan->flags |= fill_lanes(plans, lanes, addresses, left);
        addresses += lanes->count;
        left -= lanes->count;
        if (!left)
            return;
        uint32_t more = plans->more_lanes->len;
        plan->more = plan->more ?: more;
        lanes = &g_array_index(g_array_set_size(plans->more_lanes, more + 1), struct lanes, more);
    }
}

static void plan_departure(const struct process *process, struct plan *plan, const struct leg *last)
{
    const struct exit_form *form = &last->exit_form;
    plan->exit = last->exit;
    plan->departure = last->departure;
    plan->stack_word = form->stack_pointer.word;
    plan->stack_offset = (int32_t)form->stack_pointer.offset;
    plan->target_word = form->target.offset ? 0 : form->target.word;
    plan->result_word = last->form.result_word;
    uint32_t place = code_last_instruction(&process->code, plan->exit)->place;
    uint32_t charged = places_get(process->places, place)->charged;
    plan->charged = actor_make(charged, false);
    plan->flags |= charged == place ? PLAN_OWN_CALL : 0;
}

/* Plans the legs up to the next departure, and returns the one after them. */
static const struct leg *plan_stretch(struct plans *plans, struct plan *plan,
                                      const struct leg *first, const struct leg *end)
{
    const struct block *block = code_block(&plans->process->code, first->block);
    *plan = (struct plan){
        .first_step = plans->steps->len - STEP_LANES,
        .block = first->block,
        .function = place_of(plans->process, block->first_instruction)->host,
        .arguments_word = first->form.arguments_word,
        .words = first->form.words,
        .flags = first->flags,
    };
    uint32_t exits[PATH_MAX_BLOCKS];
    uint16_t ends[PATH_MAX_BLOCKS] = {0};
    const struct leg *leg = first;
    do {
        plan->accesses += leg->exit_form.accesses;
        plan->instructions += leg->exit_form.instructions;
        exits[plan->steps] = leg->exit;
        ends[plan->steps++] = plan->accesses;
    } while (leg++->departure == DEPART_NOWHERE && leg < end);
    g_array_insert_vals(plans->steps, plan->first_step, exits, plan->steps);
    g_array_insert_vals(plans->steps, plan->first_step + plan->steps, ends, (plan->steps + 1) / 2);
    plan_accesses(plans, plan, first->first_address);
    plan_departure(plans->process, plan, leg - 1);
    return leg;
}

static void plan_run(struct plans *plans)
{
    const struct leg *leg = &g_array_index(plans->legs, struct leg, 0);
    const struct leg *end = leg + plans->legs->len;
    struct plan *plan = table_append(&plans->first);
    while ((leg = plan_stretch(plans, plan, leg, end)) < end) {
        plan->then = plans->later.count;
        plan = table_append(&plans->later);
    }
}

static void push_leg(struct plans *plans, struct leg leg,
                     const struct block_description *description, uint32_t index)
{
    const struct block *block = code_block(&plans->process->code, leg.block);
    leg.exit = block->first_exit + index;
    leg.exit_form = description->exits[index];
    leg.departure = departure_of(plans, leg.exit);
    g_array_append_val(plans->legs, leg);
    for (uint32_t i = 0; i < leg.exit_form.accesses; i++) {
        struct address address = {description->accesses[i].address, block->first_site + i};
        g_array_append_val(plans->addresses, address);
    }
}

bool plans_add(struct plans *plans, uint32_t block, const struct block_description *description,
               bool is_watched)
{
    const struct block_event *form = &description->form;
    uint32_t legs = plans->legs->len;
    uint32_t addresses = plans->addresses->len;
    if (legs == PATH_MAX_BLOCKS || addresses + form->accesses >= BATCH_CAPACITY / 2 ||
        (legs && g_array_index(plans->legs, struct leg, 0).form.words != form->words))
        return false;
    struct leg leg = {
        .block = block,
        .form = *form,
        .first_address = addresses,
        .flags = arrival_flags(plans->process, code_block(&plans->process->code, block)) |
                 (form->arguments_word ? PLAN_HOOK : 0) | (is_watched ? PLAN_WATCHED : 0),
    };
    for (uint32_t i = 0; i < form->exits; i++) {
        push_leg(plans, leg, description, i);
        plan_run(plans);
        g_array_set_size(plans->legs, legs);
        g_array_set_size(plans->addresses, addresses);
    }
    if (form->onward_exit) {
        push_leg(plans, leg, description, form->onward_exit - 1);
    } else {
        g_array_set_size(plans->legs, 0);
        g_array_set_size(plans->addresses, 0);
    }
    return true;
}

uint32_t plans_cut_exit(struct plans *plans, uint32_t block_id, uint64_t address)
{
    struct code *code = &plans->process->code;
    const struct block *block = code_block(code, block_id);
    struct exit exit = {.form = {.target.offset = (int64_t)address, .kind = EXIT_FAULT},
                        .block = block_id};
    struct exit_form *form = &exit.form;
    while (code_instruction(code, block->first_instruction + form->instructions)->address !=
           address)
        if (++form->instructions == block->form.instructions)
            return 0;
    while (form->accesses < block->form.accesses &&
           code_site(code, block->first_site + form->accesses)->form.instruction <
               form->instructions)
        form->accesses++;
    uint64_t *id = tally_at(&plans->cut_exits, tally_pair(block_id, form->instructions));
    if (!*id) {
        *id = code->exits->len;
        g_array_append_val(code->exits, exit);
    }
    return *id;
}

static void settle_table(struct plans *plans, const struct plan_table *table)
{
    for (struct plan *plan = table->plans; plan < table->plans + table->count; plan++) {
        for (uint32_t i = 0; plan->runs && i < plan->steps; i++)
            code_exit(&plans->process->code, plans_exits(plans, plan)[i])->runs += plan->runs;
        plan->runs = 0;
    }
}

void plans_settle(struct plans *plans)
{
    settle_table(plans, &plans->first);
    settle_table(plans, &plans->later);
}
