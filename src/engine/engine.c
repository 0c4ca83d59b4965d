#include "engine/engine.h"

#include "engine/image.h"
#include "stream/channel.h"

/* Analyses are asked whether to go on at least this often. */
#define MAX_FEED_WORDS (1 << 16)
/* More than the fixed part of any event. */
#define PADDING_WORDS 16

enum phase {
    PHASE_BETWEEN, /* no image has begun, or the last one is saved */
    PHASE_RUNNING,
    PHASE_FORKED, /* the image is still the parent's */
    PHASE_EXECUTING,
    PHASE_ENDED,
};

struct engine {
    struct lineage lineage;
    struct image *image;
    enum phase phase;
    char *next_program;         /* in PHASE_EXECUTING */
    uint64_t past_instructions; /* of earlier images, less the parent's; it may wrap */
    bool is_cut;                /* the next run stopped at `cut_address` */
    uint64_t cut_address;
    GError *error;
    uint64_t record[RECORD_MAX_WORDS + PADDING_WORDS];
};

struct engine *engine_create(const struct engine_settings *settings)
{
    struct engine *engine = g_new0(struct engine, 1);
    engine->lineage = (struct lineage){
        .settings = settings,
        .binaries = binaries_create(&settings->search),
        .messages = g_queue_new(),
        .hooks = g_array_new(false, false, sizeof(struct hook)),
        .is_first = true,
    };
    return engine;
}

void engine_destroy(struct engine *engine)
{
    g_clear_pointer(&engine->image, image_destroy);
    binaries_destroy(engine->lineage.binaries);
    g_queue_free_full(engine->lineage.messages, g_free);
    g_array_unref(engine->lineage.hooks);
    g_free(engine->next_program);
    g_clear_error(&engine->error);
    g_free(engine);
}

struct engine_status engine_status(const struct engine *engine)
{
    struct engine_status status = {
        .instructions = engine->past_instructions,
        .has_ended = engine->phase == PHASE_ENDED || engine->phase == PHASE_EXECUTING,
        .error = engine->error,
    };
    if (engine->image)
        image_status(engine->image, &status);
    if (engine->phase == PHASE_FORKED)
        status.pid = 0;
    return status;
}

static bool start(struct engine *engine, const struct event *event)
{
    const struct start_event *facts = event->payload;
    if (event->size < sizeof *facts || facts->version != STREAM_VERSION ||
        facts->architecture >= ARCHITECTURES || facts->command_size > event->size - sizeof *facts)
        return false;
    if (engine->phase == PHASE_FORKED) {
        image_become_child(engine->image, facts);
    } else if (engine->phase == PHASE_EXECUTING) {
        struct image *previous = engine->image;
        image_finish(previous, true, NULL, true, &engine->error);
        engine->past_instructions = engine_status(engine).instructions;
        engine->image = image_create(&engine->lineage, facts, previous);
        image_destroy(previous);
    } else if (!engine->image) {
        engine->image = image_create(&engine->lineage, facts, NULL);
    } else {
        return false;
    }
    engine->phase = PHASE_RUNNING;
    return true;
}

static enum engine_request request_of(const struct event *event)
{
    const struct map_event *map = event->payload;
    if (event->kind == EVENT_WAIT || (event->kind == EVENT_MAP && map->flags & MAPPING_EXECUTABLE))
        return ENGINE_REPLY;
    return event->kind == EVENT_FORK ? ENGINE_FORK : ENGINE_READ_ON;
}

/* False if the record is damaged or out of place. */
static bool take_record(struct engine *engine, enum engine_request *request_ret)
{
    const uint64_t *record = engine->record;
    uint64_t id = record_id(*record);
    struct event event = {MIN(id, FIRST_EXIT), record + 1,
                          (record_words(*record) - 1) * sizeof *record};
    if (id == EVENT_START)
        return start(engine, &event);
    if (engine->phase == PHASE_EXECUTING) /* the exec failed after all */
        engine->phase = PHASE_RUNNING;
    if (engine->phase != PHASE_RUNNING)
        return false;
    if (engine->is_cut) {
        engine->is_cut = false;
        return image_take_cut_run(engine->image, record, engine->cut_address);
    }
    switch (id) {
    case EVENT_FAULT:
        engine->is_cut = true;
        engine->cut_address = record[1];
        return true;
    case EVENT_EXEC:
        g_free(engine->next_program);
        engine->next_program = g_strdup(event.payload);
        engine->phase = PHASE_EXECUTING;
        return true;
    case EVENT_END:
        engine->phase = PHASE_ENDED;
        return true;
    default:
        *request_ret = request_of(&event);
        return image_take_event(engine->image, &event);
    }
}

static bool must_stop(const struct engine *engine)
{
    struct engine_status status = engine_status(engine);
    return status.error || status.is_satisfied;
}

size_t engine_feed(struct engine *engine, const uint64_t *words, size_t count,
                   enum engine_request *request_ret)
{
    const uint64_t *next = words;
    const uint64_t *end = words + count;
    *request_ret = ENGINE_READ_ON;
    while (*request_ret == ENGINE_READ_ON && !must_stop(engine)) {
        if (engine->phase == PHASE_RUNNING && !engine->is_cut) {
            const uint64_t *first = next;
            next = image_take_runs(engine->image, next, MIN(end, next + MAX_FEED_WORDS));
            if (next != first)
                continue;
        }
        uint64_t header = __atomic_load_n(next, __ATOMIC_RELAXED);
        uint32_t length = record_words(header);
        if (next == end || length > end - next)
            break;
        memcpy(engine->record, next, length * sizeof *next);
        memset(engine->record + length, 0, PADDING_WORDS * sizeof *next);
        engine->record[0] = header;
        if (!length || !take_record(engine, request_ret))
            g_set_error(&engine->error, BANDSAW_ERROR, ERROR_FAILED,
                        "the collector's records are damaged, perhaps by a wild write of the "
                        "program; check it with Valgrind's Memcheck");
        next += length;
    }
    if (must_stop(engine))
        *request_ret = ENGINE_STOP;
    GArray *hooks = engine->lineage.hooks;
    g_array_set_size(hooks, MIN(hooks->len, CHANNEL_MAX_HOOKS));
    return next - words;
}

unsigned engine_wants(const struct engine *engine)
{
    unsigned needs = engine->image ? image_needs(engine->image) : 0;
    return (needs & (NEED_ACCESSES | NEED_ADDRESSES) ? WANT_ADDRESSES : 0) |
           (needs & NEED_HEAP ? WANT_HOOKS : 0) | (needs & NEED_LOCKSTEP ? WANT_PAUSES : 0);
}

const GArray *engine_hooks(const struct engine *engine)
{
    return engine->lineage.hooks;
}

void engine_become_child(struct engine *engine)
{
    engine->past_instructions -= engine_status(engine).instructions;
    engine->phase = PHASE_FORKED;
    engine->lineage.is_first = false;
    g_queue_clear_full(engine->lineage.messages, g_free);
}

static bool has_open_image(const struct engine *engine)
{
    return engine->phase != PHASE_BETWEEN && engine->phase != PHASE_FORKED;
}

void engine_control(struct engine *engine, enum engine_action action, const char *label)
{
    if (has_open_image(engine))
        image_control(engine->image, action, label);
}

bool engine_snapshot(struct engine *engine, const char *path, GError **error)
{
    return !has_open_image(engine) || image_snapshot(engine->image, path, error);
}

bool engine_finish(struct engine *engine, const char *cause, GError **error)
{
    if (!has_open_image(engine))
        return true;
    bool has_ended = engine_status(engine).has_ended;
    g_autofree char *note = NULL;
    if (engine->phase == PHASE_EXECUTING)
        note = g_strdup_printf("went on to run %s, which was not profiled", engine->next_program);
    else if (!has_ended)
        note = g_strdup(cause);
    return image_finish(engine->image, has_ended, note, false, error);
}

char *engine_take_message(struct engine *engine)
{
    return g_queue_pop_head(engine->lineage.messages);
}
