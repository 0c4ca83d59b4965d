#include "analyses/transfer/steps.h"

G_STATIC_ASSERT(AGENT_SPECIAL >> AGENT_BITS == 0);

struct place_readers {
    uint32_t function, host;
};

/* An action, taken apart. */
struct act {
    uint32_t party, actor, thread;
    enum routine routine;
    bool is_counted, is_special;
    uint32_t bytes;
};

void steps_init(struct steps *steps, struct process *process, GError **error)
{
    steps->readers_of_places = g_array_new(false, true, sizeof(struct place_readers));
    flows_init(&steps->flows, process, error);
    states_init(&steps->states);
    waste_init(&steps->waste);
    tally_init(&steps->readers);
}

void steps_deinit(struct steps *steps)
{
    g_array_unref(steps->readers_of_places);
    flows_deinit(&steps->flows);
    states_deinit(&steps->states);
    waste_deinit(&steps->waste);
    tally_deinit(&steps->readers);
}

static uint32_t reader_number(struct steps *steps, enum novelty kind, uint32_t id)
{
    uint64_t *number = tally_at(&steps->readers, tally_pair(kind, id));
    return *number ?: (*number = steps->readers.count);
}

static struct place_readers readers_of_place(struct steps *steps, uint32_t id)
{
    if (id >= steps->readers_of_places->len)
        g_array_set_size(steps->readers_of_places, id + 1);
    struct place_readers *readers =
        &g_array_index(steps->readers_of_places, struct place_readers, id);
    if (!readers->function) {
        const struct places *places = steps->flows.process->places;
        const struct place *place = places_get(places, id);
        readers->function = reader_number(steps, NEW_TO_FUNCTION, place->function);
        while (place->inlined_at)
            place = places_get(places, place->inlined_at);
        readers->host = reader_number(steps, NEW_TO_HOST, place->function);
    }
    return *readers;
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

    struct place_readers place = readers_of_place(steps, actor_place(act->actor));
    /* In the order of the bits of enum novelty. */
    uint32_t readers[] = {place.function, place.host,
                          reader_number(steps, NEW_TO_THREAD, act->thread)};
    uint32_t writer = state->writer;
    unsigned novelty;
    uint32_t next = states_read(&steps->states, state, readers, G_N_ELEMENTS(readers), &novelty);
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
