#include "analyses/transfer/steps.h"

#define STEP_BITS 16
#define STEP_BYTES (sizeof(struct step) << STEP_BITS)

G_STATIC_ASSERT(AGENT_SPECIAL >> AGENT_BITS == 0);

struct step {
    uint64_t key;  /* the state above the action; 0 if free */
    uint32_t next; /* the state, above which is a read's enum novelty */
    uint32_t bytes;
};

struct place_readers {
    uint32_t function, host;
};

/* A step's key, taken apart. */
struct action {
    uint32_t state, party, actor, thread;
    enum routine routine;
};

void steps_init(struct steps *steps, struct process *process, GError **error)
{
    steps->memo = pages_allocate(STEP_BYTES, true);
    steps->readers_of_places = g_array_new(false, true, sizeof(struct place_readers));
    flows_init(&steps->flows, process, error);
    states_init(&steps->states);
    waste_init(&steps->waste);
    tally_init(&steps->readers);
}

void steps_deinit(struct steps *steps)
{
    pages_free(steps->memo, STEP_BYTES);
    g_array_unref(steps->readers_of_places);
    flows_deinit(&steps->flows);
    states_deinit(&steps->states);
    waste_deinit(&steps->waste);
    tally_deinit(&steps->readers);
}

static struct action action_of(const struct steps *steps, uint64_t key)
{
    uint32_t id = action_party(key);
    struct party party = flows_party_of(&steps->flows, id);
    /* What a routine does in its own frame is not its work. */
    enum routine routine = actor_is_local(party.actor) ? ROUTINE_NONE : (key >> AGENT_ROUTINE) % 4;
    return (struct action){key >> 32, id, party.actor, party.thread, routine};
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

static uint32_t next_state(struct steps *steps, uint64_t key)
{
    struct action action = action_of(steps, key);
    if (key & ACTION_WRITE)
        return states_written(
            &steps->states, action.party,
            key & ACTION_COUNTED ? waste_write(&steps->waste, action.actor, action.routine) : 0);
    if (key & AGENT_SPECIAL) {
        /* An allocator keeps its lists in free blocks, and may yet read them. */
        const struct state *state = states_get(&steps->states, action.state);
        return waste_routine(&steps->waste, state->write) == ROUTINE_ALLOCATOR
                   ? action.state
                   : states_written(&steps->states, state->writer, 0);
    }
    struct place_readers place = readers_of_place(steps, actor_place(action.actor));
    /* In the order of the bits of enum novelty. */
    uint32_t readers[] = {place.function, place.host,
                          reader_number(steps, NEW_TO_THREAD, action.thread)};
    unsigned novelty;
    uint32_t next =
        states_read(&steps->states, action.state, readers, G_N_ELEMENTS(readers), &novelty);
    return next | novelty << VALUE_BITS;
}

static void settle_read(struct steps *steps, const struct step *step, const struct action *action)
{
    struct waste *waste = &steps->waste;
    const struct state *state = states_get(&steps->states, action->state);
    bool is_copy = action->routine == ROUTINE_COPY;
    if (state->write && waste_routine(waste, state->write) == ROUTINE_COPY)
        waste_add(waste, state->write, is_copy ? FATE_RECOPIED : FATE_READ, action->actor,
                  step->bytes);
    if (!(step->key & ACTION_COUNTED))
        return;
    flows_add(&steps->flows, state->writer, action->party, step->next >> VALUE_BITS, step->bytes);
    if (is_copy)
        waste_add(waste, waste_write(waste, action->actor, ROUTINE_COPY), FATE_SOURCE,
                  flows_party_of(&steps->flows, state->writer).actor, step->bytes);
}

static void settle_write(struct steps *steps, const struct step *step, const struct action *action)
{
    struct waste *waste = &steps->waste;
    uint32_t old = action->state ? states_get(&steps->states, action->state)->write : 0;
    uint32_t write = states_get(&steps->states, step->next)->write;
    bool is_again = step->key & AGENT_SPECIAL;
    bool replaces_copy = is_again && old && waste_routine(waste, old) == ROUTINE_COPY;
    if (old)
        waste_add(waste, old, is_again ? FATE_OVERLAPPED : FATE_OVERWRITTEN, action->actor,
                  step->bytes);
    if (replaces_copy)
        waste_add(waste, old, FATE_COPIED, 0, -(int64_t)step->bytes);
    if (write)
        waste_add(waste, write, FATE_WRITTEN, 0, step->bytes);
    if (write && action->routine == ROUTINE_COPY && (replaces_copy || !is_again))
        waste_add(waste, write, FATE_COPIED, 0, step->bytes);
}

static void settle(struct steps *steps, const struct step *step)
{
    struct action action = action_of(steps, step->key);
    if (step->key & ACTION_WRITE)
        settle_write(steps, step, &action);
    else if (!(step->key & AGENT_SPECIAL))
        settle_read(steps, step, &action);
    else if (step->next != action.state)
        waste_add(&steps->waste, states_get(&steps->states, action.state)->write, FATE_FREED,
                  action.actor, step->bytes);
}

uint32_t steps_take(void *context, uint32_t state, uint32_t action, uint32_t bytes)
{
    struct steps *steps = context;
    /* To a write or a free, all bytes that have been read are alike. */
    if (!(state & STATE_UNREAD) && (action & (ACTION_WRITE | AGENT_SPECIAL))) {
        if (!(action & ACTION_WRITE))
            return state;
        state = 0;
    }
    uint64_t key = tally_pair(state, action);
    struct step *step = &steps->memo[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - STEP_BITS)];
    if (step->key != key || step->bytes > UINT32_MAX - bytes) {
        if (step->key)
            settle(steps, step);
        *step = (struct step){key, next_state(steps, key), 0};
    }
    step->bytes += bytes;
    return step->next % (1U << VALUE_BITS);
}

void steps_settle(struct steps *steps)
{
    for (struct step *step = steps->memo; step < steps->memo + (1U << STEP_BITS); step++) {
        if (step->key) {
            settle(steps, step);
            step->key = 0;
        }
    }
}
