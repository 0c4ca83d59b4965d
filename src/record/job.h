/* The first process, as the supervisor's child. To the shell the supervisor is the program, so it
 * passes on the signals that it gets and stops whenever the program does.
 *
 * A signal for the whole process group reaches the program by itself, and must not come twice. To
 * tell the two apart, a small *witness* process sits in the group with all signals blocked. */
#pragma once

#include "record/launcher.h"

#include <signal.h>

struct job {
    pid_t pid;
    int signals; /* readable when job_next_event() has something to do */
    bool has_ended;
    int wait_status;
    int forwarded; /* the last signal that was passed on */
    pid_t witness;
    int witness_link;
};

/* Leaves signals blocked for good, in this process and in those that it forks. */
bool job_start(struct job *job, const struct invocation *invocation, GError **error);
/* Closes the descriptors, as another child of the supervisor must. */
void job_close(struct job *job);
/* Also ends the witness. */
void job_deinit(struct job *job);

enum job_event {
    JOB_QUIET,
    JOB_STOPPED,     /* answer with job_stop() */
    JOB_INTERRUPTED, /* the program has ended, and the user will wait no longer for the others */
};

/* Deals with signals until there is something to tell, or none is left. */
enum job_event job_next_event(struct job *job);
/* Stops this process as the program was stopped, and returns when either is continued. */
void job_stop(struct job *job);

/* Takes the default action of a signal, whether or not it is blocked or ignored. */
void raise_unhandled(int number);
