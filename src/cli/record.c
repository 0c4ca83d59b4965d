/* bandsaw record, which is also the bare form. */
#include "analyses/registry.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run_options.h"

/* Of the default analyses, or of all. A new string. */
static char *list_analyses(bool only_defaults)
{
    GString *names = g_string_new(NULL);
    for (const struct registration *entry = analysis_registry; entry->kind; entry++)
        if (entry->is_default || !only_defaults)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", entry->kind->name);
    return g_string_free(names, false);
}

static char *describe_analyses(void)
{
    GString *text = g_string_new(
        "Runs a program, saves a profile of it and its children, and prints a summary.\n"
        "The profile that it replaces is kept as FILE.old.\n\nAnalyses, or all:");
    for (const struct registration *entry = analysis_registry; entry->kind; entry++) {
        g_string_append_printf(text, "\n  %-9s %s", entry->kind->name, entry->purpose);
        if (entry->includes)
            g_string_append_printf(text, "; includes %s", entry->includes->name);
    }
    return g_string_free(text, false);
}

/* Adds the kinds that a name stands for to a set. */
static bool add_named(GHashTable *wanted, const char *name, GError **error)
{
    bool is_known = false;
    for (const struct registration *entry = analysis_registry; entry->kind; entry++) {
        if (g_str_equal(name, entry->kind->name) || g_str_equal(name, "all")) {
            is_known = true;
            g_hash_table_add(wanted, (void *)entry->kind);
            g_hash_table_add(wanted, (void *)(entry->includes ?: entry->kind));
        }
    }
    g_autofree char *known = list_analyses(false);
    return is_known ||
           fail_usage(error, "there is no analysis '%s'; choose among %s, or all", name, known);
}

static bool refuse_options(const struct analysis_kind *kind,
                           const struct analysis_settings *settings, GError **error)
{
    for (const struct analysis_option *option = kind->options; option && option->name; option++)
        if (analysis_option(settings, option->name))
            return fail_usage(error, "--%s belongs to the %s analysis; add %s to --analyses",
                              option->name, kind->name, kind->name);
    return true;
}

/* Fills `kinds` in running order, and ends it with null. */
static bool choose_analyses(const char *list, const struct analysis_settings *settings,
                            GPtrArray *kinds, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) names = g_strsplit_set(list, ", ", 0);
    for (char **name = names; *name; name++)
        if (**name && !add_named(wanted, *name, error))
            return false;
    for (const struct registration *entry = analysis_registry; entry->kind; entry++) {
        if (g_hash_table_contains(wanted, entry->kind))
            g_ptr_array_add(kinds, (void *)entry->kind);
        else if (!refuse_options(entry->kind, settings, error))
            return false;
    }
    g_ptr_array_add(kinds, NULL);
    return kinds->len > 1 || fail_usage(error, "--analyses needs at least one name");
}

int command_record(int argc, char **argv)
{
    g_auto(RunOptions) options = {0};
    struct engine_settings *engine = &options.settings.engine;
    g_autofree char *output = NULL;
    g_auto(GStrv) lists = NULL;
    gboolean omits_source = false;
    g_autofree char *defaults = list_analyses(true);
    g_autofree char *analyses_help = g_strdup_printf("What to find out (default %s)", defaults);
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The profile (default " DEFAULT_PROFILE "); %p and %q{VAR} expand", "FILE"},
        {"analyses", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &lists, analyses_help, "LIST"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &omits_source, "Store no source text in the profile",
         NULL},
        {"zero-before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &engine->triggers.zero_before,
         "Forget the counts on entering this function", "GLOB"},
        {"dump-before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &engine->triggers.dump_before,
         "End a part of the profile on entering it", "GLOB"},
        {"dump-after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &engine->triggers.dump_after,
         "End a part on leaving it", "GLOB"},
        {0},
    };
    g_autofree char *summary = describe_analyses();
    g_autoptr(GOptionContext) context =
        options_create("record", "[--] PROGRAM [ARGS...]", summary, entries);
    run_options_add(context, &options);
    for (const struct registration *entry = analysis_registry; entry->kind; entry++)
        run_options_add_analysis(context, entry->kind);

    g_autoptr(GError) error = NULL;
    if (!options_parse(context, &argc, &argv, &error))
        return exit_with_run_error(error);
    g_autofree char *given = lists ? g_strjoinv(",", lists) : NULL;
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    if (!choose_analyses(given ?: defaults, &engine->analysis, kinds, &error))
        return exit_with_run_error(error);
    options.settings.output = output ?: DEFAULT_PROFILE;
    engine->with_source = !omits_source;
    return run_program(&options, (const struct analysis_kind *const *)kinds->pdata, argv + 1);
}
