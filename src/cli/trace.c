/* bandsaw trace. */
#include "trace/trace.h"
#include "analyses/registry.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run_options.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char summary[] =
    "Runs a program and writes a trace of it. Each process gets a file of its own.\n\n"
    "Formats for memory traffic, the lines that the modelled caches read and write back:\n"
    "  dramsim3, dramsim2, ramulator, ramulator2, dramsys\n"
    "Formats for every access, before the caches:\n"
    "  lackey    as Valgrind's Lackey writes\n"
    "  din       extended Dinero IV\n"
    "  csv       with modelled cycle, thread, cache level, source line and variable";

/* Whether the output is one that is open already, or that can have no siblings. */
static bool is_stream(const char *output)
{
    static const char *const aliases[] = {"/dev/fd/", "/dev/std", "/proc/self/fd/"};
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_has_prefix(output, aliases[i]))
            return true;
    struct stat file;
    return g_str_equal(output, "-") ||
           (stat(output, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* If the trace takes standard output, what the program prints goes to standard error. */
static bool open_stream(struct run_options *options, const char *output, GError **error)
{
    struct stat named, standard;
    bool is_standard = g_str_equal(output, "-") ||
                       (stat(output, &named) == 0 && !S_ISCHR(named.st_mode) &&
                        fstat(STDOUT_FILENO, &standard) == 0 && is_same_inode(&named, &standard));
    int descriptor = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                 : open(output, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (descriptor < 0 || (is_standard && dup2(STDERR_FILENO, STDOUT_FILENO) < 0))
        return fail(error, "cannot write the trace to %s: %s", output, g_strerror(errno));
    g_autofree char *number = g_strdup_printf("%d", descriptor);
    run_options_set(options, TRACE_DESCRIPTOR, number);
    if (is_standard)
        run_options_set(options, TRACE_OUTPUT, "standard output");
    return true;
}

static bool prepare(struct run_options *options, int *argc, char ***argv, GError **error)
{
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "One of the formats above", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "A file, a .zst file, a pipe, or - for standard output", "FILE"},
        {0},
    };
    g_autoptr(GOptionContext) context =
        options_create("trace", "[--] PROGRAM [ARGS...]", summary, entries);
    run_options_add(context, options);
    run_options_add_analysis(context, &trace_analysis);
    if (!options_parse(context, argc, argv, error))
        return false;
    if (format)
        run_options_set(options, TRACE_FORMAT, format);
    if (output)
        run_options_set(options, TRACE_OUTPUT, output);

    /* Opening a named pipe waits for its reader, so mistakes are reported first. */
    if (!trace_check_options(&options->settings.engine.analysis, error))
        return false;
    if (*argc < 2 || !output)
        return fail_usage(error, "name the program to trace, after the options");
    return is_stream(output) ? open_stream(options, output, error)
                             : spares_program(output, (*argv)[1], error);
}

int command_trace(int argc, char **argv)
{
    g_auto(RunOptions) options = {0};
    g_autoptr(GError) error = NULL;
    if (!prepare(&options, &argc, &argv, &error))
        return exit_with_run_error(error);
    const struct analysis_kind *const analyses[] = {&data_analysis, &trace_analysis, NULL};
    bool wants_data = trace_wants_data(&options.settings.engine.analysis);
    return run_program(&options, wants_data ? analyses : analyses + 1, argv + 1);
}
