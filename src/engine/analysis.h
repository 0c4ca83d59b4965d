/* What an analysis implements, and what it may know of the process.
 *
 * An analysis lives for one program image. It sees batches and changes in program order, keeps its
 * results in memory and writes them only when asked. When the program forks, so does the engine:
 * the child's copy of the analysis is zeroed and keeps all other state. */
#pragma once

#include "engine/batch.h"
#include "engine/code.h"
#include "engine/places.h"

/* One actor touching one member of one object; object and field are the profile's ids, or 0. */
struct data_use {
    uint32_t actor;
    uint32_t object;
    uint32_t field;
    const char *object_name;
    const char *field_name; /* or null */
};

struct process {
    uint32_t pid;
    bool is_first; /* the process that the user started, before or after an exec */
    enum architecture architecture;
    struct code code;
    struct places *places;
    GArray *uses;     /* struct data_use by id, from 1; filled by `data` */
    GQueue *messages; /* for the user */
};

/* Borrows the patterns and the messages. */
void process_init(struct process *process, const struct ownership *ownership, GQueue *messages);
void process_deinit(struct process *process);

/* Has the user told something when the recording ends. */
void process_tell(struct process *process, const char *format, ...) G_GNUC_PRINTF(2, 3);

enum change_kind {
    /* Fresh memory, replacing whatever was there; `actor` is the writer of its contents. The first
     * thread's whole stack, growth of the break and pages dropped by madvise come this way too. */
    CHANGE_MAP,
    CHANGE_UNMAP,
    /* The contents at `source` are now also at `address`. An unmap of the source follows. */
    CHANGE_MOVE,
    /* `module` was loaded at, or is leaving, `address`. */
    CHANGE_LOAD,
    CHANGE_UNLOAD,
    /* `thread` began or moved its thread pointer to `address`; `source` is its stack pointer. */
    CHANGE_THREAD,
    CHANGE_THREAD_END,
    /* Instrumentation was off, so any byte may have been written, by `actor`. */
    CHANGE_GAP,
    /* This is now a forked child, with a new pid, and `thread` is its only thread, number 1. */
    CHANGE_FORK,
    /* Under NEED_LOCKSTEP: the process is stopped, and may be about to unmap pages or to end. */
    CHANGE_PAUSE,
};

struct change {
    enum change_kind kind;
    uint32_t thread;
    bool counting;
    uint64_t address;
    uint64_t size;
    uint64_t source;
    uint32_t actor;
    uint32_t cause; /* the actor whose system call made the change, or 0 */
    enum mapping_kind mapping;
    bool is_shared;
    bool is_discard;  /* the mapping stays and only its contents are new */
    const char *path; /* interned; of a mapped file */
    struct module *module;
};

enum analysis_need {
    NEED_ACCESSES = 1,
    NEED_RUNS = 2,
    NEED_CALLS = 4,
    NEED_HEAP = 8,
    NEED_LOCKSTEP = 16,
    NEED_ADDRESSES = 32, /* NEED_ACCESSES for an analysis that ignores actors */
};

/* What an analysis's consume and change touch, besides its own state and their arguments. One that
 * keeps within the code may run on a second thread. */
enum analysis_reach {
    REACH_PROCESS,
    REACH_CODE,    /* which they only read */
    REACH_NOTHING, /* not even the sites of accesses */
};

struct analysis_option {
    const char *name;     /* without dashes */
    const char *argument; /* null for a switch */
    const char *help;
};

/* What the user asked for. */
struct analysis_settings {
    const char *const *analyses; /* names, null-terminated */
    GHashTable *options;         /* name to GPtrArray of the values given; a switch's is "yes" */
};

/* The option's last value, or null. */
const char *analysis_option(const struct analysis_settings *settings, const char *name);

/* The first member of each analysis's state. */
struct analysis {
    const struct analysis_kind *kind;
    unsigned needs;
    enum analysis_reach reach;
    /* Set to end the recording: with a message, or with `satisfied` when no more is wanted. */
    GError *error;
    bool satisfied;
};

/* Only name, create, zero and destroy are required. */
struct analysis_kind {
    const char *name;
    const struct analysis_option *options; /* ends with a null name */
    /* Runs once in the command's own process before the program starts, to refuse bad options. */
    bool (*check)(const struct analysis_settings *settings, GError **error);
    struct analysis *(*create)(struct process *process, const struct analysis_settings *settings);
    void (*consume)(struct analysis *analysis, struct batch *batch);
    void (*change)(struct analysis *analysis, const struct change *change);
    /* The process has ended or called exec, or the recording was cut short; the last part is saved
     * next. */
    void (*end)(struct analysis *analysis);
    /* An analysis that has this outlives an exec: it is called in place of end, destroy and create.
     * The old process is freed afterwards. */
    void (*exec)(struct analysis *analysis, struct process *next);
    /* Writes the counts since the last zero, and keeps them: a snapshot saves a part early. */
    void (*save_part)(struct analysis *analysis, struct profile_writer *writer, int64_t part);
    /* Writes dictionaries and settings after the last part, and likewise changes nothing. */
    void (*save_tables)(struct analysis *analysis, struct profile_writer *writer);
    /* Forgets counts, never writers, objects or cache contents. */
    void (*zero)(struct analysis *analysis);
    void (*destroy)(struct analysis *analysis);
};
