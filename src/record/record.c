#include "record/record.h"

#include "base/files.h"
#include "record/link.h"
#include "record/supervisor.h"
#include "record/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps Bandsaw's descriptors out of the places of standard ones that the user has closed. */
static void fill_standard_descriptors(void)
{
    int filler;
    do
        filler = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (filler >= 0 && filler <= STDERR_FILENO);
    if (filler >= 0)
        close(filler);
}

static void release_inherited_pipes(const char *output)
{
    struct stat kept = {0};
    if (output)
        stat(output, &kept);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return;
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        int descriptor = (int)strtol(name, NULL, 10);
        struct stat status;
        if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0 &&
            fstat(descriptor, &status) == 0 &&
            (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
            !is_same_inode(&status, &kept))
            dup2(nothing, descriptor);
    }
    close(nothing);
}

/* The supervisor has one for each process, and an engine one for each binary and trace file. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool start_program(const struct record_settings *settings, struct receiver *receiver,
                          struct job *job, GError **error)
{
    struct endpoint endpoint;
    /* The limit on file sizes also holds for shared memory. */
    sighandler_t on_big_file = signal(SIGXFSZ, SIG_IGN);
    bool has_channel = receiver_init(receiver, 0, settings->instrument_at_start, &endpoint, error);
    signal(SIGXFSZ, on_big_file);
    if (!has_channel)
        return false;
    g_auto(Invocation) invocation = {0};
    bool has_started = launcher_prepare(&settings->launch, endpoint, &invocation, error) &&
                       job_start(job, &invocation, error);
    endpoint_close(endpoint);
    return has_started;
}

/* Returns its pid, or -1. */
static pid_t start_engine(const struct engine_settings *settings, struct receiver *receiver,
                          struct job *job, int *link_ret, GError **error)
{
    int links[2];
    if (!link_create(links, error))
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        job_close(job);
        close(links[0]);
        worker_run(settings, *receiver, links[1]);
    }
    if (pid < 0)
        (void)fail(error, "cannot start a process: %s", g_strerror(errno));
    close(links[1]);
    receiver_deinit(receiver);
    *link_ret = links[0];
    return pid;
}

static bool conclude(enum outcome outcome, struct store *store, struct record_result *result,
                     GError **error)
{
    result->has_failed = outcome == OUTCOME_FAULTED || outcome == OUTCOME_FAILED;
    if (outcome == OUTCOME_SATISFIED)
        result->wait_status = 0;
    if (outcome == OUTCOME_UNSTARTED)
        return WIFSIGNALED(result->wait_status) ||
               WEXITSTATUS(result->wait_status) == COLLECTOR_GAVE_UP ||
               fail(error, "the collector could not start the program");
    if (outcome == OUTCOME_FAILED || !store->folder)
        return true;
    g_auto(GStrv) files = store_list(store);
    if (!store_publish(store, files, NULL, false, error))
        return false;
    result->profile = g_strdup(store->path);
    return true;
}

bool record_run(const struct record_settings *settings, struct record_result *result,
                GError **error)
{
    *result = (struct record_result){0};
    fill_standard_descriptors();
    g_auto(Store) store = {0};
    g_auto(Receiver) receiver = {0};
    struct job job;
    if (!store_init(&store, settings->output, error) ||
        !start_program(settings, &receiver, &job, error))
        return false;
    store_name(&store, settings->output, job.pid);
    release_inherited_pipes(store.path);
    allow_all_descriptors();

    struct engine_settings engine_settings = settings->engine;
    engine_settings.folder = store.folder;
    int link;
    pid_t engine = start_engine(&engine_settings, &receiver, &job, &link, error);
    if (engine < 0)
        return false; /* the program dies with the supervisor */
    enum outcome outcome = supervise(&job, link, &store, &settings->observer);
    job_deinit(&job);
    result->wait_status = job.wait_status;
    bool has_concluded = conclude(outcome, &store, result, error);
    waitpid(engine, NULL, 0);
    return has_concluded;
}
