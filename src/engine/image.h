/* One program image, from its start or fork to its exit or exec: acts on each of its events. */
#pragma once

#include "engine/binaries.h"
#include "engine/engine.h"

struct image;

/* What outlasts an image. */
struct lineage {
    const struct engine_settings *settings;
    struct binaries *binaries;
    GQueue *messages;
    GArray *hooks;
    bool is_first;
};

/* An event that the program can no longer change. Its payload is followed by null bytes, enough for
 * any fixed part. */
struct event {
    enum event_kind kind;
    const void *payload;
    size_t size;
};

/* Analyses that outlive an exec are taken from `previous`, which may be null. */
struct image *image_create(struct lineage *lineage, const struct start_event *start,
                           struct image *previous);
void image_destroy(struct image *image);

/* This copy of the image is now that of a forked child. */
void image_become_child(struct image *image, const struct start_event *start);

/* Takes runs, and returns where the first other record is. */
const uint64_t *image_take_runs(struct image *image, const uint64_t *next, const uint64_t *end);

/* These two are false if the record is damaged. */
bool image_take_cut_run(struct image *image, const uint64_t *run, uint64_t address);
bool image_take_event(struct image *image, const struct event *event);

void image_control(struct image *image, enum engine_action action, const char *label);
bool image_snapshot(struct image *image, const char *path, GError **error);
/* Saves the profile. `note` may be null. With `execs`, analyses that outlive an exec go on. */
bool image_finish(struct image *image, bool is_complete, const char *note, bool execs,
                  GError **error);

unsigned image_needs(const struct image *image);
/* Fills in the command, the instructions, and whether an analysis is satisfied or has failed. */
void image_status(const struct image *image, struct engine_status *status);
