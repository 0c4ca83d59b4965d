/* One image's profile while it is recorded: the parts that were dumped, and the open one. */
#pragma once

#include "engine/dispatch.h"
#include "engine/engine.h"
#include "engine/plans.h"

struct parts {
    const struct engine_settings *settings;
    struct process *process;
    struct dispatch *dispatch;
    struct plans *plans;
    char *path;                    /* without a suffix; null if nothing is to be saved */
    struct profile_writer *writer; /* from the first dump on */
    int64_t dumps;
    GError *error;
};

/* The image's row in the table of processes, beyond what struct process has. */
struct image_facts {
    uint32_t parent_pid;
    const char *command;
    uint32_t threads;
    bool is_complete;
    const char *note;
};

void parts_init(struct parts *parts, const struct engine_settings *settings,
                struct dispatch *dispatch, struct plans *plans);
void parts_deinit(struct parts *parts);

/* In a forked child: leaves the parent's profile alone, and begins an empty one. */
void parts_restart(struct parts *parts);

void parts_zero(struct parts *parts);
/* `label` may be null. A failure sets the parts' error. */
void parts_dump(struct parts *parts, const char *label, const char *cause);

bool parts_snapshot(struct parts *parts, const struct image_facts *facts, const char *path,
                    GError **error);
/* Puts the profile in the settings' folder. */
bool parts_finish(struct parts *parts, const struct image_facts *facts, GError **error);
