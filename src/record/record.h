/* Runs a program under the collector and saves what it did.
 *
 * The calling process becomes the supervisor. It starts the program and one engine process, and each
 * fork of the program brings a further engine. Engines leave a profile per program image in a
 * staging folder, which the supervisor merges and publishes when the last of them has ended.
 *
 * A recording takes over the process's signals and its standard input and output, so there is only
 * one in a process's life. Engines inherit all other descriptors. */
#pragma once

#include "engine/engine.h"
#include "record/launcher.h"

struct record_progress {
    uint64_t instructions;
    unsigned processes; /* still running */
    double seconds;
};

/* How the user hears of a recording. Texts may have several lines and are not safe for a terminal. */
struct record_observer {
    void (*tell)(const char *text);
    void (*progress)(const struct record_progress *progress); /* a few times a second; or null */
};

struct record_settings {
    struct launch launch;
    struct engine_settings engine; /* but for its folder */
    const char *output;            /* a file_pattern; null saves no profile */
    struct record_observer observer;
};

struct record_result {
    int wait_status; /* of the first process */
    char *profile;   /* the path that was saved, or null; the caller frees it */
};

/* Whatever can be known to be wrong fails before the program starts. After a later failure the
 * program runs to its end unrecorded, and an earlier profile stays. */
bool record_run(const struct record_settings *settings, struct record_result *result,
                GError **error);
