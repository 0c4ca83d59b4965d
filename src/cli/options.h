/* What the commands share: parsing options, printing messages, and exit statuses. */
#pragma once

#include "base/error.h"
#include "views/view.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_THRESHOLD = 3,
    EXIT_RECORDER_FAILED = 125,
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
};

/* A parser for `bandsaw COMMAND`, whose --help shows the operands and the summary. Give string
 * options the type G_OPTION_ARG_FILENAME, which takes any bytes. A command that runs a program
 * adds g_option_context_set_strict_posix(). */
GOptionContext *options_create(const char *command, const char *operands, const char *summary,
                               const GOptionEntry *entries);
/* Leaves the command's name and its operands in argv, without any "--". Fails as ERROR_USAGE. */
bool options_parse(GOptionContext *context, int *argc, char ***argv, GError **error);

enum selection_options {
    OPTIONS_FILTER = 1, /* --part --process --focus --ignore --locals --fold-inlined */
    OPTIONS_TOP = 2,    /* --top */
    OPTIONS_TABLE = 4,  /* --by --sort --format */
    OPTIONS_VIEWS = 8,  /* every view's own options */
    OPTIONS_ALL = 15,
};

/* Adds a set of the common options, which fill `selection`; declare that as g_auto(Selection). */
void options_add_selection(GOptionContext *context, struct selection *selection, unsigned sets);
/* After that, adds options of the command's own that it reads with query_option(). */
void options_add_own(GOptionContext *context, const struct view_option *options);
/* Adds -i FILE. The path stays null if it is not given. */
void options_add_input(GOptionContext *context, char **path);
/* Fails if an option of another view was given. */
bool options_suit_view(const struct selection *selection, const struct view *view, GError **error);

/* Prints "bandsaw: ..." on standard error, made printable. */
void print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Likewise for a text of several lines. */
void print_lines(const char *text);
/* Prints query_warnings(). */
void print_warnings(const struct query *query);

/* These print the error and return the exit status: 1 or 2, and for the commands that run a
 * program, 125 to 127. */
int exit_with_error(const GError *error);
int exit_with_run_error(const GError *error);

/* Fails if anything written to standard output was lost. */
bool finish_output(GError **error);

/* Prints the summary of a saved profile on standard error, as `record` ends. */
bool print_closing_summary(const char *path, GError **error);
