#include "record/supervisor.h"

#include "base/text.h"
#include "record/control.h"
#include "record/proc.h"

#include <poll.h>
#include <unistd.h>

#define TICK_MS 250
#define MAX_NAMED 10

/* One engine process, as the supervisor knows it. */
struct member {
    int link; /* -1 once it has finished */
    unsigned number;
    uint32_t pid; /* of its recorded process, or 0 */
    char *command;
    bool is_saving;
    bool owes_answer;
};

struct supervisor {
    struct job *job;
    struct store *store;
    const struct record_observer *observer;
    GPtrArray *members;
    unsigned members_ever;
    enum outcome outcome;
    bool has_started;
    bool is_ending;
    enum message_kind last_order; /* then for every engine, present and future */
    bool has_named_survivors;
    int64_t start_time;
    int64_t end_time; /* of the first process, or 0 */
    int64_t next_tick;
    uint64_t instructions;
    GPtrArray *notices;     /* in order... */
    GHashTable *is_noticed; /* ...and each once */

    int listener;
    int client; /* whose order is being carried out, or -1 */
    struct message order;
    unsigned answers;
    char *order_failure;
};

static void G_GNUC_PRINTF(2, 3) tell(struct supervisor *supervisor, const char *format, ...)
{
    g_autofree char *text = FORMATTED_ARGUMENTS(format);
    supervisor->observer->tell(text);
}

static const char *processes_noun(unsigned count)
{
    return count == 1 ? "process" : "processes";
}

static struct member *member_at(const struct supervisor *supervisor, size_t index)
{
    return supervisor->members->pdata[index];
}

static void destroy_member(void *pointer)
{
    struct member *member = pointer;
    g_free(member->command);
    g_free(member);
}

static void broadcast(struct supervisor *supervisor, enum message_kind order)
{
    for (size_t i = 0; i < supervisor->members->len; i++) {
        const struct member *member = supervisor->members->pdata[i];
        if (member->link >= 0)
            link_send(member->link, order, 0, 0, NULL);
    }
}

static void pass_order(struct supervisor *supervisor, struct member *member)
{
    const struct message *order = &supervisor->order;
    g_autofree char *path = order->kind == ORDER_SNAPSHOT
                                ? store_snapshot_path(supervisor->store, member->number)
                                : NULL;
    link_send(member->link, order->kind, 0, 0, path ?: order->text);
    member->owes_answer = true;
}

static struct member *add_member(struct supervisor *supervisor, int link)
{
    struct member *member = g_new(struct member, 1);
    *member = (struct member){.link = link, .number = supervisor->members_ever++};
    g_ptr_array_add(supervisor->members, member);
    return member;
}

static void end_recording(struct supervisor *supervisor, enum message_kind order)
{
    supervisor->is_ending = true;
    supervisor->last_order = order;
    broadcast(supervisor, order);
    if (order == ORDER_KILL && !supervisor->job->has_ended)
        kill(supervisor->job->pid, SIGKILL);
}

static void give_up(struct supervisor *supervisor, const char *cause)
{
    if (supervisor->outcome == OUTCOME_FAILED)
        return;
    supervisor->outcome = OUTCOME_FAILED;
    tell(supervisor, "%s%s", cause, supervisor->store->folder ? " (no profile will be saved)" : "");
    end_recording(supervisor, supervisor->store->folder ? ORDER_QUIT : ORDER_KILL);
}

/* A child inherits what its parent has been told and has not yet done. */
static void adopt(struct supervisor *supervisor, const struct member *parent, int link)
{
    if (link < 0) {
        give_up(supervisor, "there are too many processes to follow; raise `ulimit -n`");
        return;
    }
    struct member *child = add_member(supervisor, link);
    child->command = g_strdup(parent->command);
    if (parent->owes_answer)
        pass_order(supervisor, child);
    if (supervisor->is_ending)
        link_send(link, supervisor->last_order, 0, 0, NULL);
}

static void dismiss(struct member *member)
{
    close(member->link);
    member->link = -1;
}

static void hear(struct supervisor *supervisor, struct member *member)
{
    struct message report;
    int descriptor;
    if (!link_receive(member->link, &report, &descriptor)) {
        g_autofree char *cause = g_strdup_printf(
            "the engine that analysed process %u died; if the system killed it for want of "
            "memory, choose fewer --analyses",
            member->pid ?: (uint32_t)supervisor->job->pid);
        dismiss(member);
        give_up(supervisor, cause);
        return;
    }
    member->pid = report.pid ?: member->pid;
    supervisor->has_started |= report.pid != 0;
    switch (report.kind) {
    case REPORT_STATUS:
        supervisor->instructions += report.value;
        if (*report.text) {
            g_free(member->command);
            member->command = g_strdup(report.text);
        }
        break;
    case REPORT_CHILD:
        adopt(supervisor, member, descriptor);
        break;
    case REPORT_FAULT:
        supervisor->outcome = MAX(supervisor->outcome, OUTCOME_FAULTED);
        G_GNUC_FALLTHROUGH;
    case REPORT_NOTICE:
        if (!g_hash_table_contains(supervisor->is_noticed, report.text)) {
            char *text = g_strdup(report.text);
            g_ptr_array_add(supervisor->notices, text);
            g_hash_table_add(supervisor->is_noticed, text);
        }
        break;
    case REPORT_DONE:
        supervisor->answers += member->owes_answer;
        member->owes_answer = false;
        if (*report.text && !supervisor->order_failure)
            supervisor->order_failure = g_strdup(report.text);
        break;
    case REPORT_SAVING:
        member->is_saving = true;
        if (report.value && !supervisor->is_ending) {
            supervisor->outcome = MAX(supervisor->outcome, OUTCOME_SATISFIED);
            end_recording(supervisor, ORDER_KILL);
        }
        break;
    case REPORT_FINISHED:
        dismiss(member);
        if (*report.text)
            give_up(supervisor, report.text);
        break;
    }
}

static void answer(struct supervisor *supervisor, bool has_failed, const char *text)
{
    link_send(supervisor->client, REPORT_DONE, 0, has_failed, text);
    close(supervisor->client);
    supervisor->client = -1;
    g_clear_pointer(&supervisor->order_failure, g_free);
}

static void take_order(struct supervisor *supervisor)
{
    supervisor->client = control_accept(supervisor->listener, &supervisor->order);
    supervisor->answers = 0;
    if (supervisor->client < 0)
        return;
    enum message_kind kind = supervisor->order.kind;
    if (!supervisor->store->folder &&
        (kind == ORDER_ZERO || kind == ORDER_DUMP || kind == ORDER_SNAPSHOT)) {
        answer(supervisor, true, "that run writes a trace, and has no profile");
        return;
    }
    for (size_t i = 0; i < supervisor->members->len; i++)
        pass_order(supervisor, supervisor->members->pdata[i]);
}

/* Engines stand still from their snapshot until the files are listed, so none is in it twice. */
static char *publish_snapshot(struct supervisor *supervisor)
{
    g_auto(GStrv) files = store_list(supervisor->store);
    broadcast(supervisor, ORDER_RESUME);
    const char *path = *supervisor->order.text ? supervisor->order.text : NULL;
    g_autoptr(GError) error = NULL;
    if (!supervisor->order_failure && !store_publish(supervisor->store, files, path, true, &error))
        supervisor->order_failure = g_strdup(error->message);
    store_drop_snapshots(supervisor->store);
    return g_canonicalize_filename(path ?: supervisor->store->path, NULL);
}

static void order_finished_images(struct supervisor *supervisor)
{
    const struct message *order = &supervisor->order;
    g_autoptr(GError) error = NULL;
    if (order->kind == ORDER_ZERO)
        store_zero(supervisor->store, &error);
    else if (order->kind == ORDER_DUMP)
        store_dump(supervisor->store, *order->text ? order->text : NULL, &error);
    if (error && !supervisor->order_failure)
        supervisor->order_failure = g_strdup(error->message);
}

static void conclude_order(struct supervisor *supervisor)
{
    if (supervisor->client < 0)
        return;
    for (size_t i = 0; i < supervisor->members->len; i++)
        if (member_at(supervisor, i)->owes_answer)
            return;
    if (supervisor->outcome == OUTCOME_FAILED) {
        answer(supervisor, true, "that recording has failed, and its program runs unrecorded");
        return;
    }
    order_finished_images(supervisor);
    g_autofree char *text =
        supervisor->order.kind == ORDER_SNAPSHOT
            ? publish_snapshot(supervisor)
            : g_strdup_printf("%u %s", supervisor->answers, processes_noun(supervisor->answers));
    answer(supervisor, supervisor->order_failure != NULL, supervisor->order_failure ?: text);
}

static void name_survivors(struct supervisor *supervisor)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    for (size_t i = 0; i < supervisor->members->len; i++) {
        const struct member *member = supervisor->members->pdata[i];
        /* The engine of a process that has ended may still be catching up. */
        if (member->is_saving || !proc_status((pid_t)member->pid).is_alive)
            continue;
        if (++count <= MAX_NAMED)
            g_string_append_printf(names, "\n  %u  %.100s", member->pid, member->command ?: "");
    }
    if (count == 0)
        return;
    supervisor->has_named_survivors = true;
    tell(supervisor, "the program has ended; waiting for %u %s that it started:%s%s\n%s", count,
         processes_noun(count), names->str, count > MAX_NAMED ? "\n  ..." : "",
         count == 1 ? "Ctrl-C saves what was recorded and lets it go on unrecorded"
                    : "Ctrl-C saves what was recorded and lets them go on unrecorded");
}

static void tick(struct supervisor *supervisor)
{
    int64_t now = g_get_monotonic_time();
    if (now < supervisor->next_tick)
        return;
    supervisor->next_tick = now + TICK_MS * G_TIME_SPAN_MILLISECOND;
    if (supervisor->outcome == OUTCOME_FAILED)
        return;
    if (supervisor->end_time && !supervisor->has_named_survivors && !supervisor->is_ending)
        name_survivors(supervisor);
    if (supervisor->job->has_ended && !supervisor->end_time)
        supervisor->end_time = now;
    struct record_progress progress = {.instructions = supervisor->instructions,
                                       .seconds = (double)(now - supervisor->start_time) / 1e6};
    for (size_t i = 0; i < supervisor->members->len; i++)
        progress.processes += !member_at(supervisor, i)->is_saving;
    supervisor->observer->progress(&progress);
}

static void follow_job(struct supervisor *supervisor)
{
    for (enum job_event event; (event = job_next_event(supervisor->job)) != JOB_QUIET;) {
        if (event == JOB_STOPPED) {
            supervisor->observer->progress(NULL);
            job_stop(supervisor->job);
        } else {
            end_recording(supervisor, ORDER_FINISH);
        }
    }
}

static void attend(struct supervisor *supervisor)
{
    GPtrArray *members = supervisor->members;
    size_t count = members->len;
    g_autofree struct pollfd *sources = g_new(struct pollfd, count + 2);
    for (size_t i = 0; i < count; i++)
        sources[i] = (struct pollfd){member_at(supervisor, i)->link, POLLIN, 0};
    sources[count] = (struct pollfd){supervisor->job->signals, POLLIN, 0};
    sources[count + 1] =
        (struct pollfd){supervisor->client < 0 ? supervisor->listener : -1, POLLIN, 0};
    poll(sources, count + 2, TICK_MS);

    for (size_t i = count; i-- > 0;) {
        struct member *member = members->pdata[i];
        if (sources[i].revents)
            hear(supervisor, member);
        if (member->link < 0)
            g_ptr_array_remove_index(members, i);
    }
    if (sources[count].revents)
        follow_job(supervisor);
    if (sources[count + 1].revents)
        take_order(supervisor);
    conclude_order(supervisor);
    tick(supervisor);
}

enum outcome supervise(struct job *job, int link, struct store *store,
                       const struct record_observer *observer)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(destroy_member);
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) is_noticed = g_hash_table_new(g_str_hash, g_str_equal);
    struct supervisor supervisor = {.job = job,
                                    .store = store,
                                    .observer = observer,
                                    .members = members,
                                    .notices = notices,
                                    .is_noticed = is_noticed,
                                    .start_time = g_get_monotonic_time(),
                                    .listener = control_listen(),
                                    .client = -1};
    add_member(&supervisor, link);
    while (members->len > 0 || !job->has_ended)
        attend(&supervisor);
    if (supervisor.listener >= 0)
        close(supervisor.listener);
    observer->progress(NULL);
    for (size_t i = 0; i < notices->len; i++)
        observer->tell(notices->pdata[i]);
    return supervisor.outcome == OUTCOME_RECORDED && !supervisor.has_started ? OUTCOME_UNSTARTED
                                                                             : supervisor.outcome;
}
