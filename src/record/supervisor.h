/* The supervisor's loop: it hears the engines, the signals and `bandsaw control` until the first
 * process and every engine have ended. */
#pragma once

#include "record/job.h"
#include "record/record.h"
#include "record/store.h"

enum outcome {
    OUTCOME_RECORDED,
    OUTCOME_SATISFIED, /* an analysis wanted no more, so the program was killed */
    OUTCOME_FAULTED,   /* a collector failed, and its process's image is incomplete */
    OUTCOME_FAILED,    /* an engine failed, and nothing may be saved */
    OUTCOME_UNSTARTED, /* the first collector sent nothing */
};

/* Takes over the link to the first engine. The observer hears of every failure but the last kind.
 */
enum outcome supervise(struct job *job, int link, struct store *store,
                       const struct record_observer *observer);
