/* The engine turns the records of one process into profiles, one for each program image that the
 * process runs. It keeps what analyses share: code, mappings, threads, call stacks and parts.
 *
 * It never waits, prints or touches the channel: its user feeds it and answers for it. The program
 * can scribble on the records, so every length and index in them is checked. */
#pragma once

#include "engine/analysis.h"

/* Which parts of a run count, by Callgrind's options. The lists hold glob patterns over function
 * names; each is null-terminated, or null. */
struct triggers {
    char **toggle_collect;
    char **zero_before;
    char **dump_before;
    char **dump_after;
    bool collect_at_start;
};

struct engine_settings {
    const struct analysis_kind *const *analyses; /* null-terminated, in the order that they run */
    struct analysis_settings analysis;
    struct ownership ownership;
    struct triggers triggers;
    struct debug_search search;
    bool with_source;
    const char *command; /* as the user typed it, for the profile's settings */
    /* Each finished image appears here, at once, as a profile whose name ends in IMAGE_SUFFIX.
     * Names sort in the order in which the images began. The path is absolute, or null for
     * no profiles. */
    const char *folder;
};

#define IMAGE_SUFFIX ".image"
#define CONTROL_CAUSE "bandsaw control" /* of the parts that ACTION_DUMP ends */

struct engine;

/* For the process that the user started. Borrows the settings. */
struct engine *engine_create(const struct engine_settings *settings);
void engine_destroy(struct engine *engine);

enum engine_request {
    ENGINE_READ_ON,
    ENGINE_REPLY, /* the collector waits for a reply that holds engine_wants() and engine_hooks() */
    ENGINE_FORK,  /* the collector waits for a child's channel: fork, then engine_become_child() */
    ENGINE_STOP,  /* the recording must end; engine_status() says why */
};

/* Takes whole records until they run out or one brings a request, and returns how many words it
 * took. RECORD_MAX_WORDS words past the end must be readable. */
size_t engine_feed(struct engine *engine, const uint64_t *words, size_t count,
                   enum engine_request *request_ret);

/* What the collector must send: a set of enum channel_want. */
unsigned engine_wants(const struct engine *engine);
/* Elements are struct hook, at most CHANNEL_MAX_HOOKS. Valid until the next engine_feed(). */
const GArray *engine_hooks(const struct engine *engine);

/* This copy of the engine is to follow the child. If the fork fails and no record ever comes,
 * engine_finish() saves nothing. */
void engine_become_child(struct engine *engine);

/* `bandsaw control`; a toggle applies to every thread. */
enum engine_action {
    ACTION_ZERO,
    ACTION_DUMP,
    ACTION_TOGGLE
};
void engine_control(struct engine *engine, enum engine_action action, const char *label);

/* Writes the current image's profile so far, marked incomplete. Writes nothing between images. */
bool engine_snapshot(struct engine *engine, const char *path, GError **error);

/* No more records will come: saves the last image. If the stream did not end of itself, the profile
 * is marked incomplete, with `cause` as its note. */
bool engine_finish(struct engine *engine, const char *cause, GError **error);

struct engine_status {
    uint32_t pid;          /* 0 until the first record */
    const char *command;   /* of the current image, or null */
    uint64_t instructions; /* that this engine has seen, counted or not */
    bool has_ended;        /* the stream is whole */
    bool is_satisfied;     /* an analysis wants no more */
    const GError *error;   /* a damaged stream, or a failure of an analysis or of saving */
};

struct engine_status engine_status(const struct engine *engine);

/* The next thing to tell the user, or null. The caller frees it. It has no final newline, may have
 * several lines, and holds names that have not been made safe for a terminal. */
char *engine_take_message(struct engine *engine);
