#include "record/worker.h"

#include "profile/publish.h"
#include "record/core_log.h"
#include "record/link.h"
#include "record/proc.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FEED_WORDS (WAKE_WORDS / 4)
#define TICK_MS 100
#define IDLE_MS 1000

enum phase {
    PHASE_RECORDING,
    PHASE_ENDED,    /* the process has closed the channel */
    PHASE_RELEASED, /* it goes on unrecorded */
    PHASE_ABANDONED,
};

struct worker {
    const struct engine_settings *settings;
    struct engine *engine;
    struct receiver receiver;
    int link;
    enum phase phase;
    bool is_first;
    bool has_faulted;
    bool must_kill;
    GError *error;
    GString *log;
    uint64_t reported_instructions;
    uint64_t reported_words;
    int64_t next_tick;
};

static void lose_supervisor(struct worker *worker)
{
    worker->phase = PHASE_ABANDONED;
    if (worker->settings->folder)
        profile_staging_destroy(g_strdup(worker->settings->folder));
}

static void report(struct worker *worker, enum message_kind kind, uint64_t value, const char *text)
{
    if (!link_send(worker->link, kind, engine_status(worker->engine).pid, value, text))
        lose_supervisor(worker);
}

static void report_news(struct worker *worker)
{
    struct engine_status status = engine_status(worker->engine);
    if (worker->reported_words != worker->receiver.consumed)
        report(worker, REPORT_STATUS, status.instructions - worker->reported_instructions,
               status.command);
    worker->reported_instructions = status.instructions;
    worker->reported_words = worker->receiver.consumed;
    for (char *text; (text = engine_take_message(worker->engine)); g_free(text))
        report(worker, REPORT_NOTICE, 0, text);
    for (struct core_notice notice; core_log_next(worker->log, &notice); g_free(notice.text)) {
        if (!worker->has_faulted)
            report(worker, notice.is_fault ? REPORT_FAULT : REPORT_NOTICE, 0, notice.text);
        worker->has_faulted |= notice.is_fault;
    }
}

/* The pid comes from the program, which may be confused or in a namespace of its own. */
static void kill_process(const struct worker *worker)
{
    pid_t pid = (pid_t)engine_status(worker->engine).pid;
    if (proc_maps_memory(pid, worker->receiver.inode))
        kill(pid, SIGKILL);
}

static void become_child(struct worker *worker, struct receiver receiver, int link)
{
    receiver_deinit(&worker->receiver);
    close(worker->link);
    worker->receiver = receiver;
    worker->link = link;
    worker->is_first = false;
    engine_become_child(worker->engine);
    worker->reported_instructions = engine_status(worker->engine).instructions;
    worker->reported_words = 0;
    g_string_truncate(worker->log, 0);
}

static void follow_fork(struct worker *worker)
{
    struct receiver receiver;
    struct endpoint endpoint;
    int links[2];
    if (!link_create(links, &worker->error) ||
        !receiver_init(&receiver, engine_wants(worker->engine),
                       channel_load(worker->receiver.channel->instrumenting), &endpoint,
                       &worker->error))
        return;
    report_news(worker); /* or both would */
    pid_t child = fork();
    if (child < 0) {
        (void)fail(&worker->error, "cannot start an engine for a new process: %s",
                   g_strerror(errno));
        return;
    }
    if (child == 0) {
        become_child(worker, receiver, links[1]);
    } else {
        receiver_reply_with_child(&worker->receiver, endpoint);
        link_send_child(worker->link, links[0]);
        receiver_deinit(&receiver);
        close(links[1]);
    }
    close(links[0]);
    endpoint_close(endpoint);
}

static bool is_listening(const struct worker *worker)
{
    return !worker->error && worker->phase <= PHASE_ENDED;
}

static void grant(struct worker *worker, enum engine_request request)
{
    if (request == ENGINE_STOP) {
        const GError *error = engine_status(worker->engine).error;
        worker->error = error ? g_error_copy(error) : NULL;
        worker->phase = PHASE_RELEASED;
    } else if (request == ENGINE_REPLY) {
        const GArray *hooks = engine_hooks(worker->engine);
        receiver_reply(&worker->receiver, engine_wants(worker->engine),
                       (const struct hook *)hooks->data, hooks->len);
    } else if (request == ENGINE_FORK && worker->phase == PHASE_RECORDING) {
        follow_fork(worker);
    }
}

/* Feeds what has been written so far. After a fork, the child's copy finds nothing more. */
static void drain(struct worker *worker)
{
    struct receiver *receiver = &worker->receiver;
    if (!is_listening(worker) || !receiver_look(receiver, &worker->error))
        return;
    while (is_listening(worker) && receiver->consumed < receiver->written) {
        enum engine_request request;
        size_t count =
            engine_feed(worker->engine, receiver_words(receiver),
                        MIN(receiver->written - receiver->consumed, FEED_WORDS), &request);
        if (count == 0 && request == ENGINE_READ_ON)
            return;
        receiver_consume(receiver, count);
        grant(worker, request);
    }
}

static void feed_remains(struct worker *worker)
{
    size_t left;
    const uint64_t *words = receiver_remains(&worker->receiver, &left);
    for (size_t count = 1; left && count && is_listening(worker); words += count, left -= count) {
        enum engine_request request;
        count = engine_feed(worker->engine, words, left, &request);
        grant(worker, request);
    }
}

static bool carry_out(struct worker *worker, const struct message *order, GError **error)
{
    switch (order->kind) {
    case ORDER_ZERO:
        engine_control(worker->engine, ACTION_ZERO, NULL);
        break;
    case ORDER_DUMP:
        engine_control(worker->engine, ACTION_DUMP, *order->text ? order->text : NULL);
        break;
    case ORDER_TOGGLE:
        engine_control(worker->engine, ACTION_TOGGLE, NULL);
        break;
    case ORDER_START:
    case ORDER_STOP:
        channel_store(worker->receiver.channel->instrumenting, order->kind == ORDER_START);
        break;
    case ORDER_SNAPSHOT:
        return engine_snapshot(worker->engine, order->text, error);
    case ORDER_KILL:
        worker->must_kill = true;
        kill_process(worker);
        break;
    case ORDER_FINISH:
        worker->phase = PHASE_RELEASED;
        break;
    }
    return true;
}

static void obey(struct worker *worker)
{
    struct message order;
    do {
        if (!link_receive(worker->link, &order, NULL)) {
            lose_supervisor(worker);
            return;
        }
        if (order.kind == ORDER_QUIT)
            worker->phase = PHASE_ABANDONED;
        if (order.kind == ORDER_RESUME)
            return;
        pid_t self = getpid();
        drain(worker);
        /* The engine of a child gets its own copy of the order. */
        if (!is_listening(worker) || getpid() != self)
            return;
        g_autoptr(GError) error = NULL;
        report(worker, REPORT_DONE, 0, carry_out(worker, &order, &error) ? NULL : error->message);
    } while (order.kind == ORDER_SNAPSHOT);
}

/* Sleeps if there is nothing to feed, and sees to the sockets at least once a tick. */
static void attend(struct worker *worker)
{
    bool may_sleep = receiver_may_sleep(&worker->receiver);
    int64_t now = g_get_monotonic_time();
    bool is_idle = worker->reported_words == worker->receiver.consumed;
    if (now >= worker->next_tick) {
        worker->next_tick = now + TICK_MS * G_TIME_SPAN_MILLISECOND;
        report_news(worker);
        if (worker->must_kill) /* it may have been new, or in the midst of an exec */
            kill_process(worker);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    } else if (!may_sleep) {
        return;
    }
    struct pollfd sockets[] = {{worker->receiver.socket, POLLIN, 0}, {worker->link, POLLIN, 0}};
    poll(sockets, G_N_ELEMENTS(sockets), !may_sleep ? 0 : is_idle ? IDLE_MS : TICK_MS);
    if (sockets[0].revents && !receiver_listen(&worker->receiver, worker->log) &&
        worker->phase == PHASE_RECORDING)
        worker->phase = PHASE_ENDED;
    else if (sockets[1].revents)
        obey(worker);
}

static const char *cause_of_end(const struct worker *worker)
{
    return worker->phase == PHASE_RELEASED ? "the process was still running"
           : worker->has_faulted           ? "the collector failed"
                                           : "the process was killed";
}

/* GLib would abort, with words of its own. Nothing here allocates. */
static void report_glib_error(const char *domain, GLogLevelFlags level, const char *text,
                              void *data)
{
    const struct worker *worker = data;
    if (!(level & G_LOG_LEVEL_ERROR)) {
        g_log_default_handler(domain, level, text, NULL);
        return;
    }
    link_send(worker->link, REPORT_FINISHED, 0, 0,
              strstr(text, "allocat")
                  ? "the engine ran out of memory; allow more, or choose fewer --analyses"
                  : text);
    _exit(EXIT_FAILURE);
}

void worker_run(const struct engine_settings *settings, struct receiver receiver, int link)
{
    struct worker worker = {.settings = settings,
                            .receiver = receiver,
                            .link = link,
                            .is_first = true,
                            .log = g_string_new(NULL)};
    setpgid(0, 0); /* what the terminal sends is for the program */
    prctl(PR_SET_NAME, "bandsaw-engine");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_log_set_default_handler(report_glib_error, &worker);
    worker.engine = engine_create(settings);

    for (drain(&worker); is_listening(&worker) && worker.phase == PHASE_RECORDING; drain(&worker))
        attend(&worker);
    if (worker.phase == PHASE_ENDED)
        feed_remains(&worker);
    receiver_listen(&worker.receiver, worker.log);
    report_news(&worker);
    bool is_satisfied = engine_status(worker.engine).is_satisfied;
    if (is_satisfied || (worker.error && !settings->folder))
        kill_process(&worker);
    report(&worker, REPORT_SAVING, is_satisfied, NULL);
    receiver_deinit(&worker.receiver);

    if (worker.phase != PHASE_ABANDONED)
        engine_finish(worker.engine, cause_of_end(&worker), worker.error ? NULL : &worker.error);
    worker.reported_words = 0;
    report_news(&worker);
    report(&worker, REPORT_FINISHED, 0, worker.error ? worker.error->message : NULL);
    while (worker.is_first && wait(NULL) > 0)
        continue;
    _exit(EXIT_SUCCESS);
}
