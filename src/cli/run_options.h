/* What `record` and `trace` share: the options for running a program, and the run itself. */
#pragma once

#include "record/record.h"

typedef struct run_options {
    struct record_settings settings; /* `settings.engine.analysis` holds the analyses' options */
    char *sysroot;
    char **debug_directories;
    gboolean hides_progress;
    GList *analysis_options; /* the names that were added */
} RunOptions;

/* Adds --trace-children, --toggle-collect, --collect-atstart, --instr-atstart, --own, --not-own,
 * --sysroot, --debug-dir, --no-progress and --valgrind-option, and ends option parsing at the
 * program's name. Declare `options` as `g_auto(RunOptions) options = {0}`. */
void run_options_add(GOptionContext *context, struct run_options *options);
/* After that, adds an analysis's own options. One that was added before is skipped. */
void run_options_add_analysis(GOptionContext *context, const struct analysis_kind *kind);
/* Appends a value of an analysis's option, as if the user had given it. */
void run_options_set(struct run_options *options, const char *name, const char *value);
void run_options_clear(struct run_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

/* Fails if the file that -o names is the program. */
bool spares_program(const char *output, const char *program, GError **error);

/* Checks the analyses' options, runs the program, and prints messages and any failure. With
 * `settings.output`, also saves the profile and prints its summary.
 *
 * `analyses` is in running order; it and `arguments` are null-terminated, and the latter may be
 * empty, which is an error. Returns the command's exit status, or dies of the program's signal. */
int run_program(struct run_options *options, const struct analysis_kind *const *analyses,
                char **arguments);
