/* Runs a program under the collector and saves what it did.
 *
 * The calling process becomes the supervisor. It starts the program and one engine process, and
 * each fork of the program brings a further engine. Engines leave a profile per program image in a
 * staging folder, which the supervisor merges and publishes when the last of them has ended.
 *
 * A recording takes over the process's signals, so there is only one in a process's life. It lets
 * go of the pipes and sockets that the program inherits, but for standard error and the output, so
 * that their other ends see the program close them. Engines keep all other descriptors. */
#pragma once

#include "engine/engine.h"
#include "record/launcher.h"

struct record_progress {
    uint64_t instructions;
    unsigned processes; /* still running */
    double seconds;
};

/* How the user hears of a recording. Texts may have several lines and are not safe for a terminal.
 */
struct record_observer {
    void (*tell)(const char *text);
    /* A few times a second, and with null when the terminal must be left clean. */
    void (*progress)(const struct record_progress *progress);
};

struct record_settings {
    struct launch launch;
    struct engine_settings engine; /* but for its folder */
    const char *output;            /* a file_pattern; null saves no profile */
    bool instrument_at_start;
    struct record_observer observer;
};

struct record_result {
    int wait_status; /* of the first process */
    bool has_failed; /* after the start, as the observer was told */
    char *profile;   /* the path that was saved, or null; the caller frees it */
};

/* Whatever can be known to be wrong fails before the program starts. If an engine fails, the
 * program runs to its end unrecorded, and an earlier profile stays. With no profile to save it is
 * killed instead, as it is when an analysis wants no more; the latter counts as its success. */
bool record_run(const struct record_settings *settings, struct record_result *result,
                GError **error);
