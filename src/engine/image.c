#include "engine/image.h"

#include "base/shell.h"
#include "engine/blocks.h"
#include "engine/mappings.h"
#include "engine/runs.h"
#include "engine/threads.h"
#include "engine/troubles.h"
#include "stream/requests.h"

#define MAX_TRANSFER (UINT64_C(1) << 36)

struct image {
    struct process process;
    struct lineage *lineage;
    struct dispatch *dispatch;
    struct mappings *mappings;
    struct tally blocks; /* by address */
    struct plans plans;
    struct parts parts;
    struct selector selector;
    struct calls calls;
    struct heap *heap;
    struct threads threads;
    struct image_facts facts;
    char *command;
    bool has_gap; /* the program has run without instrumentation since the analyses last heard */
    struct troubles troubles;
};

static void report_block(void *dispatch, enum mark_kind kind, uint64_t address, uint64_t size,
                         uint32_t actor)
{
    if (is_in_address_space(address, size))
        dispatch_mark(dispatch, kind, 0, actor, address)->size = size;
}

static void learn_identity(struct image *image, const struct start_event *start)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (size_t at = 0; at < start->command_size; at += strlen(start->command + at) + 1)
        g_ptr_array_add(arguments, (char *)start->command + at);
    g_ptr_array_add(arguments, NULL);
    g_free(image->command);
    image->command = shell_command((const char *const *)arguments->pdata);
    image->facts = (struct image_facts){.parent_pid = start->parent_pid, .command = image->command};
    image->process.pid = start->pid;
    image->process.is_first = image->lineage->is_first;
}

static struct analysis *take_over(struct image *previous, const struct analysis_kind *kind,
                                  struct process *process)
{
    for (guint i = 0; previous && kind->exec && i < previous->dispatch->analyses->len; i++) {
        struct analysis *analysis = previous->dispatch->analyses->pdata[i];
        if (analysis->kind == kind) {
            kind->exec(analysis, process);
            return g_ptr_array_steal_index(previous->dispatch->analyses, i);
        }
    }
    return NULL;
}

static void add_analyses(struct image *image, struct image *previous)
{
    const struct engine_settings *settings = image->lineage->settings;
    for (const struct analysis_kind *const *kind = settings->analyses; *kind; kind++) {
        struct analysis *analysis = take_over(previous, *kind, &image->process);
        if (!analysis)
            analysis = (*kind)->create(&image->process, &settings->analysis);
        analysis->kind = *kind;
        dispatch_add(image->dispatch, analysis);
    }
    dispatch_start(image->dispatch);
}

static bool needs_calls(const struct engine_settings *settings, unsigned needs)
{
    return needs & (NEED_CALLS | NEED_HEAP) || triggers_need_calls(&settings->triggers) ||
           (needs & NEED_ACCESSES && !ownership_is_total(&settings->ownership));
}

struct image *image_create(struct lineage *lineage, const struct start_event *start,
                           struct image *previous)
{
    const struct engine_settings *settings = lineage->settings;
    struct image *image = g_new0(struct image, 1);
    image->lineage = lineage;
    process_init(&image->process, &settings->ownership, lineage->messages);
    image->process.architecture = start->architecture;
    learn_identity(image, start);
    image->dispatch = dispatch_create();
    add_analyses(image, previous);

    unsigned needs = image->dispatch->needs;
    image->mappings = mappings_create(image->process.places, image->dispatch, lineage->binaries);
    if (needs & NEED_HEAP)
        image->heap = heap_create(report_block, image->dispatch);
    tally_init(&image->blocks);
    plans_init(&image->plans, &image->process, needs & (NEED_ACCESSES | NEED_ADDRESSES),
               needs_calls(settings, needs));
    parts_init(&image->parts, settings, image->dispatch, &image->plans);
    selector_init(&image->selector, &image->parts);
    calls_init(&image->calls, &image->selector, image->heap);
    threads_init(&image->threads, &image->calls);
    image->troubles = (struct troubles){.process = &image->process, .mappings = image->mappings};
    return image;
}

void image_destroy(struct image *image)
{
    threads_deinit(&image->threads);
    calls_deinit(&image->calls);
    selector_deinit(&image->selector);
    parts_deinit(&image->parts);
    plans_deinit(&image->plans);
    tally_deinit(&image->blocks);
    g_clear_pointer(&image->heap, heap_destroy);
    mappings_destroy(image->mappings);
    dispatch_destroy(image->dispatch);
    process_deinit(&image->process);
    g_free(image->command);
    g_free(image->troubles.fatal);
    g_free(image);
}

void image_become_child(struct image *image, const struct start_event *start)
{
    threads_end_others(&image->threads);
    learn_identity(image, start);
    parts_restart(&image->parts);
    dispatch_change(image->dispatch, (struct change){.kind = CHANGE_FORK});
    threads_renumber(&image->threads);
}

static void follow_selector(struct image *image)
{
    if (image->calls.thread)
        selector_follow(&image->selector, image->calls.thread);
}

static void set_instrumentation(struct image *image, bool is_on)
{
    if (!is_on) {
        threads_unwind(&image->threads); /* nothing will tell when their calls end */
    } else if (image->has_gap) {
        uint32_t writer = places_named(image->process.places, "[instrumentation off]");
        dispatch_change(image->dispatch,
                        (struct change){.kind = CHANGE_GAP, .actor = actor_make(writer, false)});
    }
    image->has_gap = !is_on;
    image->selector.is_instrumenting = is_on;
    follow_selector(image);
}

/* The actor for what the running thread asks of the kernel or of Valgrind, or 0 if unknown. */
static uint32_t asker(struct image *image, const char *via)
{
    const struct thread *thread = image->calls.thread;
    bool is_known = thread && thread->system_exit && image->selector.is_instrumenting;
    return is_known ? calls_system_actor(&image->calls, via) : 0;
}

static bool transfer(struct image *image, const struct transfer_event *event)
{
    if (!is_in_address_space(event->address, event->size) || event->size > MAX_TRANSFER)
        return false;
    uint32_t actor = asker(image, event->via);
    uint32_t place;
    if (event->via[0] && actor) {
        place =
            code_last_instruction(&image->process.code, image->calls.thread->system_exit)->place;
    } else {
        place = places_named(image->process.places, event->via[0] ? "[kernel]" : "[signal frame]");
        actor = actor_make(place, false);
    }
    if (image->selector.is_instrumenting)
        dispatch_transfer(image->dispatch, event->address, event->size, event->is_write, actor,
                          place);
    return true;
}

static bool map(struct image *image, const struct map_event *event)
{
    g_array_set_size(image->lineage->hooks, 0);
    if (event->kind >= MAPPING_KINDS)
        return false;
    if (!is_in_address_space(event->address, event->size)) /* such as the vsyscall page */
        return true;
    struct module *module = mappings_map(image->mappings, event, asker(image, "mmap"));
    if (module && module->binary && image->heap)
        heap_find_hooks(image->heap, module, image->lineage->hooks);
    return true;
}

static void request(struct image *image, const struct request_event *event)
{
    switch (event->code) {
    case REQUEST_DUMP:
    case REQUEST_DUMP_AT:
        parts_dump(&image->parts, event->text[0] ? event->text : NULL, "client request");
        break;
    case REQUEST_ZERO:
        parts_zero(&image->parts);
        break;
    case REQUEST_TOGGLE:
        if (image->calls.thread)
            image->calls.thread->is_toggled ^= true;
        follow_selector(image);
        break;
    default: {
        uint32_t actor = asker(image, NULL);
        if (image->heap && actor)
            heap_request(image->heap, event, actor);
    }
    }
}

static bool add_block(struct image *image, const struct block_event *event, size_t size)
{
    struct process *process = &image->process;
    struct block_description description;
    if (!blocks_read(event, size, &description))
        return false;
    dispatch_release_code(image->dispatch);
    uint32_t id = blocks_intern(process, &image->blocks,
                                mappings_module_at(image->mappings, event->address), &description);
    uint32_t first = code_block(&process->code, id)->first_instruction;
    uint32_t host =
        places_get(process->places, code_instruction(&process->code, first)->place)->host;
    return plans_add(&image->plans, id, &description, selector_watches(&image->selector, host));
}

static bool change_range(struct image *image, const struct event *event)
{
    const struct range_event *range = event->payload;
    const struct move_event *move = event->payload;
    if (event->kind == EVENT_MOVE) {
        if (!is_in_address_space(move->from, move->size) ||
            !is_in_address_space(move->to, move->size))
            return false;
        mappings_move(image->mappings, *move, asker(image, "mremap"));
    } else if (!is_in_address_space(range->address, range->size)) {
        return false;
    } else if (event->kind == EVENT_UNMAP) {
        mappings_unmap(image->mappings, *range, asker(image, "munmap"));
    } else {
        mappings_discard(image->mappings, *range, asker(image, "madvise"));
    }
    return true;
}

static bool follow_signal(struct image *image, const struct event *event)
{
    g_clear_pointer(&image->troubles.fatal, g_free);
    if (!image->calls.thread)
        return false;
    if (!calls_are_followed(&image->calls))
        return true;
    if (event->kind == EVENT_SIGNAL)
        calls_enter_handler(&image->calls,
                            ((const struct signal_event *)event->payload)->stack_pointer);
    else
        calls_leave_handler(&image->calls);
    return true;
}

bool image_take_event(struct image *image, const struct event *event)
{
    const uint64_t *word = event->payload;
    switch (event->kind) {
    case EVENT_BLOCK:
        return add_block(image, event->payload, event->size);
    case EVENT_THREAD:
        image->has_gap |= !image->selector.is_instrumenting;
        return threads_run(&image->threads, event->payload);
    case EVENT_THREAD_END:
        threads_end(&image->threads, *word);
        return true;
    case EVENT_SIGNAL:
    case EVENT_SIGNAL_RETURN:
        return follow_signal(image, event);
    case EVENT_TRANSFER:
        return transfer(image, event->payload);
    case EVENT_MAP:
        return map(image, event->payload);
    case EVENT_UNMAP:
    case EVENT_DISCARD:
    case EVENT_MOVE:
        return change_range(image, event);
    case EVENT_REQUEST:
        request(image, event->payload);
        return true;
    case EVENT_INSTRUMENTATION:
        set_instrumentation(image, *word);
        return true;
    case EVENT_TROUBLE:
        troubles_note(&image->troubles, event->payload);
        return true;
    case EVENT_WAIT:
        g_array_set_size(image->lineage->hooks, 0);
        dispatch_change(image->dispatch, (struct change){.kind = CHANGE_PAUSE});
        return true;
    case EVENT_FORK: /* or parent and child would both hand over the same batch */
        dispatch_rest(image->dispatch);
        return true;
    default:
        return false;
    }
}

const uint64_t *image_take_runs(struct image *image, const uint64_t *next, const uint64_t *end)
{
    return image->calls.thread ? runs_take(&image->calls, next, end) : next;
}

bool image_take_cut_run(struct image *image, const uint64_t *run, uint64_t address)
{
    return image->calls.thread && runs_take_cut(&image->calls, &image->plans, run, address);
}

void image_control(struct image *image, enum engine_action action, const char *label)
{
    if (action == ACTION_ZERO)
        parts_zero(&image->parts);
    else if (action == ACTION_DUMP)
        parts_dump(&image->parts, label, CONTROL_CAUSE);
    image->selector.is_toggled ^= action == ACTION_TOGGLE;
    follow_selector(image);
}

bool image_snapshot(struct image *image, const char *path, GError **error)
{
    struct image_facts facts = image->facts;
    facts.threads = image->threads.count;
    facts.note = "a snapshot: the process was still running";
    return parts_snapshot(&image->parts, &facts, path, error);
}

bool image_finish(struct image *image, bool is_complete, const char *note, bool execs,
                  GError **error)
{
    dispatch_settle(image->dispatch);
    for (guint i = 0; i < image->dispatch->analyses->len; i++) {
        struct analysis *analysis = image->dispatch->analyses->pdata[i];
        if (analysis->kind->end && !(execs && analysis->kind->exec))
            analysis->kind->end(analysis);
    }
    if (image->troubles.fatal)
        process_tell(&image->process, "the program %s", image->troubles.fatal);
    image->facts.threads = image->threads.count;
    image->facts.is_complete = is_complete && !image->troubles.fatal;
    image->facts.note = image->troubles.fatal ? image->troubles.fatal : note;
    return parts_finish(&image->parts, &image->facts, error);
}

unsigned image_needs(const struct image *image)
{
    return image->dispatch->needs;
}

void image_status(const struct image *image, struct engine_status *status)
{
    status->pid = image->process.pid;
    status->command = image->command;
    status->instructions += image->dispatch->batch.end_clock;
    if (!status->error)
        status->error = image->parts.error;
    if (!status->error)
        status->error = dispatch_error(image->dispatch);
    status->is_satisfied = dispatch_is_satisfied(image->dispatch);
}
