/* One file of a trace: a process's or, if threads are split, one thread's. It has its own clock. */
#pragma once

#include "analyses/cache/model.h"
#include "trace/backlog.h"
#include "trace/settings.h"
#include "trace/sink.h"

struct trace_file {
    const struct trace_settings *settings;
    char *path;
    struct sink *sink; /* null once it is closed */
    uint64_t cycle;
    uint64_t counts[REFERENCE_KINDS]; /* of the records written */

    uint64_t origin; /* the cycle that is time 0 for a simulator */
    struct backlog backlog;
};

/* The output's name for a process and thread. All but the first process put their id before the
 * extension, unless the name has %p, and a thread other than 0 adds its number there. */
char *trace_file_name(const char *output, uint32_t pid, bool is_first, uint32_t thread,
                      GError **error);

/* Fails if it is plain already that the first file cannot be made. */
bool trace_file_check(const struct trace_settings *settings, GError **error);

/* Borrows the settings. */
struct trace_file *trace_file_open(const struct trace_settings *settings,
                                   const struct process *process, uint32_t thread, GError **error);
/* Ends the file, and keeps its totals. Further calls do nothing. */
bool trace_file_close(struct trace_file *file, GError **error);
/* Writes nothing more, even if the file is still open. */
void trace_file_destroy(void *file);

/* Writes a request for a line to a simulator's trace. */
void trace_file_request(struct trace_file *file, uint64_t address, bool is_write, uint64_t cycle);

/* Appends a line. */
void trace_file_describe(const struct trace_file *file, GString *text);

/* Tells the command that simulates the file, if it is for a simulator and not empty. No address in
 * it is as high as `memory_size`, unless that is 0. */
void trace_file_advise(const struct trace_file *file, uint64_t memory_size,
                       struct process *process);
