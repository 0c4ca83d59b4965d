#include "record/job.h"

#include "record/link.h"
#include "record/proc.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCH_MS 100
/* Questions to the witness are a signal's number, or one of these. */
#define WITNESS_WATCH 0
#define WITNESS_REST 255

static sigset_t set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

void raise_unhandled(int number)
{
    sigset_t set = set_of(number), before;
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* While the supervisor is stopped, the witness also wakes it if the program alone is continued. */
static G_NORETURN void be_witness(int link, pid_t program)
{
    prctl(PR_SET_NAME, "signal-witness");
    if (link > 0)
        close_range(0, link - 1, 0);
    close_range(link + 1, ~0U, 0);
    for (unsigned char question; read(link, &question, 1) == 1;) {
        if (question == WITNESS_WATCH) {
            while (poll(&(struct pollfd){link, POLLIN, 0}, 1, WATCH_MS) == 0)
                if (!proc_status(program).is_stopped)
                    kill(getppid(), SIGCONT);
        } else if (question != WITNESS_REST) {
            sigset_t set = set_of(question);
            bool has_seen = sigtimedwait(&set, NULL, &(struct timespec){0}) > 0;
            if (write(link, &has_seen, 1) != 1)
                break;
        }
    }
    _exit(EXIT_SUCCESS);
}

static bool tell_witness(const struct job *job, unsigned char question)
{
    return write(job->witness_link, &question, 1) == 1;
}

static bool went_to_group(const struct job *job, int number)
{
    bool has_seen = false;
    return tell_witness(job, number) && read(job->witness_link, &has_seen, 1) == 1 && has_seen;
}

/* If the exec fails, the engine finds that no collector started. */
static G_NORETURN void be_program(const struct invocation *invocation, pid_t supervisor,
                                  const sigset_t *mask, sighandler_t on_child)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (getppid() == supervisor)
        launcher_execute(invocation, NULL);
    _exit(EXIT_FAILURE);
}

bool job_start(struct job *job, const struct invocation *invocation, GError **error)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t handled, original;
    sigfillset(&handled);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        sigdelset(&handled, faults[i]);
    sigprocmask(SIG_BLOCK, &handled, &original);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    int links[2];
    if (!link_create(links, error))
        return false;
    pid_t supervisor = getpid();
    *job = (struct job){.signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK),
                        .witness_link = links[0]};
    job->pid = job->signals < 0 ? -1 : fork();
    if (job->pid == 0)
        be_program(invocation, supervisor, &original, on_child);
    job->witness = job->pid < 0 ? -1 : fork();
    if (job->witness == 0)
        be_witness(links[1], job->pid);
    int cause = errno;
    close(links[1]);
    return job->witness > 0 || fail(error, "cannot start a process: %s", g_strerror(cause));
}

void job_close(struct job *job)
{
    close(job->signals);
    close(job->witness_link);
}

void job_deinit(struct job *job)
{
    job_close(job);
    kill(job->witness, SIGKILL);
    waitpid(job->witness, NULL, 0);
}

static void pass_on(struct job *job, const struct signalfd_siginfo *info, bool was_for_group)
{
    int number = (int)info->ssi_signo;
    pid_t sender = (pid_t)info->ssi_pid;
    if (was_for_group && (sender == job->pid || getpgid(job->pid) == getpgrp()))
        return;
    if (sender == job->pid) {
        kill(getppid(), number); /* it meant its parent */
        return;
    }
    job->forwarded = number;
    if (info->ssi_code == SI_QUEUE)
        sigqueue(job->pid, number, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else
        kill(job->pid, number);
}

static bool asks_to_end(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    return number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           (number == SIGHUP && action.sa_handler != SIG_IGN);
}

static enum job_event check_program(struct job *job)
{
    int status;
    if (job->has_ended || waitpid(job->pid, &status, WNOHANG | WUNTRACED) <= 0)
        return JOB_QUIET;
    job->wait_status = status;
    job->has_ended = !WIFSTOPPED(status);
    if (WIFSTOPPED(status))
        return JOB_STOPPED;
    /* Whoever ended the program through the supervisor expects that to end too. */
    return WIFSIGNALED(status) && WTERMSIG(status) == job->forwarded ? JOB_INTERRUPTED : JOB_QUIET;
}

enum job_event job_next_event(struct job *job)
{
    for (struct signalfd_siginfo info; read(job->signals, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD || (pid_t)info.ssi_pid == getpid() ||
            (pid_t)info.ssi_pid == job->witness)
            continue;
        bool was_for_group = went_to_group(job, number);
        if (!job->has_ended)
            pass_on(job, &info, was_for_group);
        else if (asks_to_end(number))
            return JOB_INTERRUPTED;
        else if (number == SIGTSTP)
            return JOB_STOPPED;
    }
    return check_program(job);
}

void job_stop(struct job *job)
{
    if (job->has_ended) {
        raise_unhandled(SIGTSTP);
        return;
    }
    tell_witness(job, WITNESS_WATCH);
    raise_unhandled(WSTOPSIG(job->wait_status));
    tell_witness(job, WITNESS_REST);
}
