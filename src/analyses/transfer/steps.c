#include "analyses/transfer/steps.h"

G_STATIC_ASSERT(AGENT_SPECIAL >> AGENT_BITS == 0);

struct place_role {
    uint32_t function, host; /* the same, unless the place is inlined into another function */
};

/* A function can read in three ways, each with a number of its own; 0 until it has. */
struct function_readers {
    uint32_t itself, inlined, hosting;
};

/* An action, taken apart. */
struct act {
    uint32_t party, actor, thread;
    enum routine_kind routine;
    bool is_counted, is_special;
    uint32_t bytes;
};

void steps_init(struct steps *steps, struct process *process, GError **error)
{
    steps->reader_count = 0;
    steps->place_roles = g_array_new(false, true, sizeof(struct place_role));
    steps->function_readers = g_array_new(false, true, sizeof(struct function_readers));
    flows_init(&steps->flows, process, error);
    states_init(&steps->states);
    waste_init(&steps->waste);
    tally_init(&steps->thread_readers);
}

void steps_deinit(struct steps *steps)
{
    g_array_unref(steps->place_roles);
    g_array_unref(steps->function_readers);
    flows_deinit(&steps->flows);
    states_deinit(&steps->states);
    waste_deinit(&steps->waste);
    tally_deinit(&steps->thread_readers);
}

static struct place_role role_of(struct steps *steps, uint32_t id)
{
    const struct places *places = steps->flows.process->places;
    if (id >= steps->place_roles->len) {
        g_array_set_size(steps->place_roles, places_count(places));
        g_array_set_size(steps->function_readers, places_function_count(places));
    }
    struct place_role *role = &g_array_index(steps->place_roles, struct place_role, id);
    if (!role->function)
        *role = (struct place_role){places_get(places, id)->function, places_get(places, id)->host};
    return *role;
}

static bool has_read(const struct state *state, uint32_t reader)
{
    return reader && state_has_reader(state, reader);
}

static uint32_t numbered(struct steps *steps, uint32_t *reader)
{
    return *reader ?: (*reader = ++steps->reader_count);
}

static uint32_t add_readers(struct steps *steps, const struct state *state, const struct act *act,
                            unsigned *novelty_ret)
{
    state_prefetch(state);
    struct place_role role = role_of(steps, actor_place(act->actor));
    struct function_readers *all = (struct function_readers *)steps->function_readers->data;
    struct function_readers *function = &all[role.function], *host = &all[role.host];
    uint64_t *thread = tally_at(&steps->thread_readers, act->thread);
    *thread = *thread ?: ++steps->reader_count;

    bool by_itself = has_read(state, function->itself);
    bool by_host = host == function ? by_itself : has_read(state, host->itself);
    unsigned novelty = *novelty_ret =
        (by_itself || has_read(state, function->inlined) ? 0 : NEW_TO_FUNCTION) |
        (by_host || has_read(state, host->hosting) ? 0 : NEW_TO_HOST) |
        (has_read(state, *thread) ? 0 : NEW_TO_THREAD);

    uint32_t readers[3], count = 0;
    if (novelty & NEW_TO_THREAD)
        readers[count++] = *thread;
    if (host == function && (novelty & (NEW_TO_FUNCTION | NEW_TO_HOST)))
        readers[count++] = numbered(steps, &function->itself);
    if (host != function && (novelty & NEW_TO_FUNCTION))
        readers[count++] = numbered(steps, &function->inlined);
    if (host != function && (novelty & NEW_TO_HOST))
        readers[count++] = numbered(steps, &host->hosting);
    return count ? states_read(&steps->states, state->id, readers, count) : state->id;
}

static uint32_t take_read(struct steps *steps, const struct state *state, const struct act *act)
{
    struct waste *waste = &steps->waste;
    bool is_copy = act->routine == ROUTINE_COPY;
    if (state->write && waste_routine(waste, state->write) == ROUTINE_COPY)
        waste_add(waste, state->write, is_copy ? FATE_RECOPIED : FATE_READ, act->actor, act->bytes);
    if (is_copy && act->is_counted)
        waste_add(waste, waste_write(waste, act->actor, ROUTINE_COPY), FATE_SOURCE,
                  flows_party_of(&steps->flows, state->writer).actor, act->bytes);

    uint32_t writer = state->writer;
    unsigned novelty;
    uint32_t next = add_readers(steps, state, act, &novelty);
    if (act->is_counted)
        flows_add(&steps->flows, writer, act->party, novelty, act->bytes);
    return next;
}

/* `old` is the write whose bytes are still unread, or 0. */
static uint32_t take_write(struct steps *steps, uint32_t old, const struct act *act)
{
    struct waste *waste = &steps->waste;
    uint32_t write = act->is_counted ? waste_write(waste, act->actor, act->routine) : 0;
    bool is_again = act->is_special;
    bool replaces_copy = is_again && old && waste_routine(waste, old) == ROUTINE_COPY;
    if (old)
        waste_add(waste, old, is_again ? FATE_OVERLAPPED : FATE_OVERWRITTEN, act->actor,
                  act->bytes);
    if (replaces_copy)
        waste_add(waste, old, FATE_COPIED, 0, -(int64_t)act->bytes);
    if (write)
        waste_add(waste, write, FATE_WRITTEN, 0, act->bytes);
    if (write && act->routine == ROUTINE_COPY && (replaces_copy || !is_again))
        waste_add(waste, write, FATE_COPIED, 0, act->bytes);
    return states_written(&steps->states, act->party, write);
}

static uint32_t take_free(struct steps *steps, const struct state *state, const struct act *act)
{
    /* An allocator keeps its lists in free blocks, and may yet read them. */
    if (!state->write || waste_routine(&steps->waste, state->write) == ROUTINE_ALLOCATOR)
        return state->id;
    waste_add(&steps->waste, state->write, FATE_FREED, act->actor, act->bytes);
    return states_written(&steps->states, state->writer, 0);
}

uint32_t steps_take(void *context, uint32_t state, uint32_t action, uint32_t bytes)
{
    struct steps *steps = context;
    struct party party = flows_party_of(&steps->flows, action_party(action));
    struct act act = {
        .party = action_party(action),
        .actor = party.actor,
        .thread = party.thread,
        /* What a routine does in its own frame is not its work. */
        .routine = actor_is_local(party.actor) ? ROUTINE_NONE : (action >> AGENT_ROUTINE) % 4,
        .is_counted = action & ACTION_COUNTED,
        .is_special = action & AGENT_SPECIAL,
        .bytes = bytes,
    };
    if (action & ACTION_WRITE)
        return take_write(steps, states_unread_write(&steps->states, state), &act);
    return (act.is_special ? take_free : take_read)(steps, states_get(&steps->states, state), &act);
}
