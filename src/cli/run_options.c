#include "cli/run_options.h"

#include "base/files.h"
#include "base/shell.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "record/job.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* GLib hands callbacks only their group's data, and lists a second group apart in --help. */
static struct run_options *parsed;

static gboolean parse_yes_or_no(const char *name, const char *value, void *unused, GError **error)
{
    struct record_settings *settings = &parsed->settings;
    bool *setting = g_str_equal(name, "--trace-children") ? &settings->launch.trace_children
                    : g_str_equal(name, "--collect-atstart")
                        ? &settings->engine.triggers.collect_at_start
                        : &settings->instrument_at_start;
    *setting = g_str_equal(value, "yes");
    return *setting || g_str_equal(value, "no") ||
           fail_usage(error, "%s takes yes or no, not '%s'", name, value);
}

static gboolean parse_toggle(const char *name, const char *value, void *unused, GError **error)
{
    struct triggers *triggers = &parsed->settings.engine.triggers;
    size_t count = triggers->toggle_collect ? g_strv_length(triggers->toggle_collect) : 0;
    triggers->toggle_collect = g_renew(char *, triggers->toggle_collect, count + 2);
    triggers->toggle_collect[count] = g_strdup(value);
    triggers->toggle_collect[count + 1] = NULL;
    triggers->collect_at_start = false;
    return true;
}

void run_options_add(GOptionContext *context, struct run_options *options)
{
    parsed = options;
    struct record_settings *settings = &options->settings;
    settings->launch.trace_children = true;
    settings->instrument_at_start = true;
    settings->engine.triggers.collect_at_start = true;
    settings->engine.analysis.options =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    const GOptionEntry entries[] = {
        {"trace-children", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_yes_or_no,
         "Follow the programs that it executes (default yes)", "yes|no"},
        {"toggle-collect", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_toggle,
         "Count only inside this function and its callees", "GLOB"},
        {"collect-atstart", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_yes_or_no,
         "Count from the start (default yes)", "yes|no"},
        {"instr-atstart", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_yes_or_no,
         "With no, run fast and unobserved until told to start", "yes|no"},
        {"own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->engine.ownership.own,
         "Treat these binaries or sources as own code; or all", "GLOB"},
        {"not-own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->engine.ownership.not_own,
         "Charge their work to the line that called them", "GLOB"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->debug_directories,
         "Look here too for separate debug files", "DIR"},
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &options->sysroot,
         "The libraries of a program for another processor", "DIR"},
        {"no-progress", 0, 0, G_OPTION_ARG_NONE, &options->hides_progress,
         "Show no progress line on the terminal", NULL},
        {"valgrind-option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->launch.valgrind_options,
         "Pass an option to Valgrind's core", "OPTION"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_strict_posix(context, true);
}

void run_options_set(struct run_options *options, const char *name, const char *value)
{
    GHashTable *table = options->settings.engine.analysis.options;
    GPtrArray *values = g_hash_table_lookup(table, name);
    if (!values) {
        values = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(table, g_strdup(name), values);
    }
    g_ptr_array_add(values, g_strdup(value));
}

static gboolean parse_analysis_option(const char *name, const char *value, void *unused,
                                      GError **error)
{
    run_options_set(parsed, name + strspn(name, "-"), value ?: "yes");
    return true;
}

void run_options_add_analysis(GOptionContext *context, const struct analysis_kind *kind)
{
    for (const struct analysis_option *option = kind->options; option && option->name; option++) {
        if (g_list_find_custom(parsed->analysis_options, option->name, (GCompareFunc)strcmp))
            continue;
        parsed->analysis_options = g_list_prepend(parsed->analysis_options, (char *)option->name);
        const GOptionEntry entries[] = {
            {option->name, 0, option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
             G_OPTION_ARG_CALLBACK, parse_analysis_option, option->help, option->argument},
            {0},
        };
        g_option_context_add_main_entries(context, entries, NULL);
    }
}

void run_options_clear(struct run_options *options)
{
    struct engine_settings *engine = &options->settings.engine;
    g_strfreev(options->settings.launch.valgrind_options);
    g_strfreev(engine->ownership.own);
    g_strfreev(engine->ownership.not_own);
    g_strfreev(engine->triggers.toggle_collect);
    g_strfreev(engine->triggers.zero_before);
    g_strfreev(engine->triggers.dump_before);
    g_strfreev(engine->triggers.dump_after);
    g_clear_pointer(&engine->analysis.options, g_hash_table_unref);
    g_list_free(options->analysis_options);
    g_strfreev(options->debug_directories);
    g_free(options->sysroot);
}

static bool check_folder(const char *option, const char *path, GError **error)
{
    return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
           fail_usage(error, "%s takes a folder, and %s is none", option, path);
}

bool spares_program(const char *output, const char *program, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program);
    return !path || !is_same_file(path, output) ||
           fail_usage(error, "-o %s would replace the program; choose another name", output);
}

static bool check(const struct run_options *options, const struct record_settings *settings,
                  GError **error)
{
    if (!settings->launch.arguments[0])
        return fail_usage(error, "name a program to run: %s [OPTIONS] PROGRAM [ARGS...]",
                          g_get_prgname());
    if (settings->output && !spares_program(settings->output, settings->launch.arguments[0], error))
        return false;
    for (char **option = settings->launch.valgrind_options; option && *option; option++)
        if (**option != '-' || g_str_equal(*option, "--") || g_str_has_prefix(*option, "--tool"))
            return fail_usage(error,
                              "--valgrind-option takes an option of Valgrind's core, such "
                              "as --max-threads=5000, not '%s'",
                              *option);
    for (char **folder = options->debug_directories; folder && *folder; folder++)
        if (!check_folder("--debug-dir", *folder, error))
            return false;
    for (const struct analysis_kind *const *kind = settings->engine.analyses; *kind; kind++)
        if ((*kind)->check && !(*kind)->check(&settings->engine.analysis, error))
            return false;
    return check_folder("--sysroot", options->sysroot, error);
}

static void hide_progress(const struct record_progress *progress)
{
}

static void tell(const char *text)
{
    progress_show(NULL);
    print_lines(text);
}

static int exit_as_program(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* a core file of Bandsaw would mislead */
    raise_unhandled(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

int run_program(struct run_options *options, const struct analysis_kind *const *analyses,
                char **arguments)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct analysis_kind *const *kind = analyses; *kind; kind++)
        g_ptr_array_add(names, (char *)(*kind)->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *command = shell_command((const char *const *)arguments);
    /* The program may change folder before it executes another. */
    g_autofree char *sysroot =
        options->sysroot ? g_canonicalize_filename(options->sysroot, NULL) : NULL;

    struct record_settings settings = options->settings;
    settings.launch.arguments = arguments;
    settings.launch.sysroot = sysroot;
    settings.engine.analyses = analyses;
    settings.engine.analysis.analyses = (const char *const *)names->pdata;
    settings.engine.search =
        (struct debug_search){sysroot, (const char *const *)options->debug_directories};
    settings.engine.command = command;
    settings.observer =
        (struct record_observer){tell, options->hides_progress ? hide_progress : progress_show};

    g_autoptr(GError) error = NULL;
    struct record_result result;
    if (!check(options, &settings, &error) || !record_run(&settings, &result, &error))
        return exit_with_run_error(error);
    g_autofree char *profile = result.profile;
    if (profile && g_file_test(profile, G_FILE_TEST_IS_REGULAR) &&
        !print_closing_summary(profile, &error))
        return exit_with_run_error(error);
    return result.has_failed ? EXIT_RECORDER_FAILED : exit_as_program(result.wait_status);
}
