#include "analyses/counts/executions.h"

#include "analyses/counts/statements.h"
#include "base/numbers.h"

/* A routine with the engine's instructions and exits that fall in it. */
struct group {
    struct routine_graph routine;
    uint32_t host;
    GArray *instructions, *exits; /* ids */
    bool is_stale;                /* it has instructions that its nodes lack */
    bool is_active;               /* in the part being counted */
};

/* Where one of the engine's instructions went. */
struct membership {
    struct group *group; /* null for code without lines */
    uint32_t node;
    bool falls_through;
    bool has_exit;
    bool only_jumps;
};

struct executions {
    const struct code *code;
    struct places *places;
    GHashTable *groups;  /* a set that owns them */
    GArray *memberships; /* by instruction */
    uint32_t next_block, next_exit;
};

static guint hash_group(const void *pointer)
{
    const struct group *group = pointer;
    return g_direct_hash(group->routine.range) * 31 + group->host;
}

static gboolean groups_equal(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return a->routine.module == b->routine.module && a->routine.range == b->routine.range &&
           a->host == b->host;
}

static void destroy_group(void *pointer)
{
    struct group *group = pointer;
    g_array_unref(group->routine.nodes);
    g_array_unref(group->routine.edges);
    g_array_unref(group->routine.statements);
    g_clear_pointer(&group->routine.marked, g_hash_table_unref);
    g_hash_table_unref(group->routine.working);
    g_array_unref(group->instructions);
    g_array_unref(group->exits);
    g_free(group);
}

struct executions *executions_create(struct process *process)
{
    struct executions *executions = g_new(struct executions, 1);
    *executions = (struct executions){
        .code = &process->code,
        .places = process->places,
        .groups = g_hash_table_new_full(hash_group, groups_equal, destroy_group, NULL),
        .memberships = g_array_new(false, true, sizeof(struct membership)),
        .next_block = 1,
        .next_exit = 1,
    };
    return executions;
}

void executions_destroy(struct executions *executions)
{
    g_hash_table_unref(executions->groups);
    g_array_unref(executions->memberships);
    g_free(executions);
}

static struct membership *membership_of(const struct executions *executions, uint32_t instruction)
{
    return &g_array_index(executions->memberships, struct membership, instruction);
}

/* Of the instruction that an exit leaves from. */
static struct membership *origin_of(const struct executions *executions, uint32_t exit)
{
    const struct code *code = executions->code;
    return membership_of(executions, code_last_instruction(code, exit) - code_instruction(code, 0));
}

static struct group *find_group(struct executions *executions, struct module *module,
                                const struct instruction *instruction)
{
    const struct place *place = places_get(executions->places, instruction->place);
    if (!place->position || !place->position->file)
        return NULL;
    struct group key = {.routine.module = module, .host = place->host};
    if (module->binary)
        key.routine.range = binary_range_at(module->binary, instruction->address - module->bias);
    struct group *group = g_hash_table_lookup(executions->groups, &key);
    if (!group) {
        group = g_memdup2(&key, sizeof key);
        group->routine.nodes = g_array_new(false, false, sizeof(struct node));
        group->routine.edges = g_array_set_size(g_array_new(false, true, sizeof(struct edge)), 1);
        group->routine.statements = g_array_new(false, false, sizeof(uint32_t));
        group->routine.working = g_hash_table_new(NULL, NULL);
        group->instructions = g_array_new(false, false, sizeof(uint32_t));
        group->exits = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_add(executions->groups, group);
    }
    return group;
}

static void adopt_block(struct executions *executions, const struct block *block)
{
    struct group *group = NULL;
    uint32_t place = 0, end = block->first_instruction + block->form.instructions;
    for (uint32_t id = block->first_instruction; id < end; id++) {
        const struct instruction *instruction = code_instruction(executions->code, id);
        if (instruction->place != place)
            group = find_group(executions, block->module, instruction);
        place = instruction->place;
        if (!group)
            continue;
        *membership_of(executions, id) =
            (struct membership){.group = group, .falls_through = id + 1 < end};
        g_array_append_val(group->instructions, id);
        group->is_stale = true;
    }
}

static bool ends_with_access(const struct code *code, const struct exit *exit)
{
    uint32_t sites = exit->form.accesses;
    const struct site *last =
        code_site(code, code_block(code, exit->block)->first_site + sites - 1);
    return sites && last->form.instruction + 1 == exit->form.instructions;
}

static void adopt_exit(struct executions *executions, uint32_t id)
{
    const struct exit *exit = code_exit(executions->code, id);
    const struct exit_form *form = &exit->form;
    struct membership *origin = origin_of(executions, id);
    if (!origin->group)
        return;
    bool is_direct_jump = form->kind == EXIT_JUMP && !form->target.word && form->instructions;
    if (is_direct_jump)
        g_array_append_val(origin->group->exits, id);
    origin->falls_through |= form->kind == EXIT_CALL || form->kind == EXIT_SYSTEM_CALL;
    origin->only_jumps =
        is_direct_jump && !origin->has_exit && !ends_with_access(executions->code, exit);
    origin->has_exit = true;
}

static void adopt_new_code(struct executions *executions)
{
    const struct code *code = executions->code;
    g_array_set_size(executions->memberships, code->instructions->len);
    while (executions->next_block < code->blocks->len)
        adopt_block(executions, code_block(code, executions->next_block++));
    while (executions->next_exit < code->exits->len)
        adopt_exit(executions, executions->next_exit++);
}

static int compare_instructions(const void *left, const void *right, void *code)
{
    uint64_t a = code_instruction(code, *(const uint32_t *)left)->address;
    uint64_t b = code_instruction(code, *(const uint32_t *)right)->address;
    return compare_unsigned(a, b);
}

/* Blocks overlap, so several of the engine's instructions can be one node. */
static void build_nodes(struct executions *executions, struct group *group)
{
    struct routine_graph *routine = &group->routine;
    g_array_sort_with_data(group->instructions, compare_instructions, (void *)executions->code);
    g_array_set_size(routine->nodes, 0);
    struct node *node = NULL;
    for (guint i = 0; i < group->instructions->len; i++) {
        uint32_t id = g_array_index(group->instructions, uint32_t, i);
        const struct instruction *instruction = code_instruction(executions->code, id);
        if (!node || node->address != instruction->address) {
            struct node fresh = {.address = instruction->address,
                                 .length = instruction->length,
                                 .place = instruction->place,
                                 .only_jumps = true};
            g_array_append_val(routine->nodes, fresh);
            node = routine_node(routine, routine->nodes->len - 1);
        }
        struct membership *membership = membership_of(executions, id);
        membership->node = routine->nodes->len - 1;
        node->falls_through |= membership->falls_through;
        node->only_jumps &= membership->only_jumps && !membership->falls_through;
    }
    if (routine->range)
        routine_read_statements(routine, executions->places);
    group->is_stale = false;
}

static void add_jump(const struct membership *origin, uint64_t target, uint64_t count)
{
    int64_t to = routine_find(&origin->group->routine, target);
    if (to >= 0)
        routine_add_edge(&origin->group->routine, origin->node, to, count);
}

static void add_direct_jumps(struct executions *executions, const struct group *group)
{
    for (guint i = 0; i < group->exits->len; i++) {
        uint32_t id = g_array_index(group->exits, uint32_t, i);
        const struct exit *exit = code_exit(executions->code, id);
        if (exit->runs)
            add_jump(origin_of(executions, id), exit->form.target.offset, exit->runs);
    }
}

static void add_indirect_jumps(struct executions *executions, const struct tally *jumps)
{
    for (struct tally_entry *jump = NULL; (jump = tally_next(jumps, jump));) {
        uint32_t exit = (uint32_t)(jump->key >> 32) - 1;
        const struct membership *origin = exit ? origin_of(executions, exit) : NULL;
        if (!origin || !origin->group || !origin->group->is_active)
            continue;
        uint64_t from = code_last_instruction(executions->code, exit)->address;
        add_jump(origin, from + (int32_t)(uint32_t)(jump->key - from), jump->value);
    }
}

void executions_count(struct executions *executions, const uint64_t *instruction_counts,
                      const struct tally *jumps, execution_visitor *visit, void *context)
{
    adopt_new_code(executions);
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    for (uint32_t id = 1; id < executions->memberships->len; id++) {
        const struct membership *membership = membership_of(executions, id);
        if (!instruction_counts[id] || !membership->group)
            continue;
        struct group *group = membership->group;
        if (!group->is_active) {
            group->is_active = true;
            g_ptr_array_add(active, group);
            if (group->is_stale)
                build_nodes(executions, group);
            add_direct_jumps(executions, group);
        }
        routine_node(&group->routine, membership->node)->count += instruction_counts[id];
    }
    add_indirect_jumps(executions, jumps);
    for (guint i = 0; i < active->len; i++) {
        struct group *group = active->pdata[i];
        routine_count(&group->routine, executions->places, visit, context);
        group->is_active = false;
    }
}
