/* bandsaw record, which is also the bare form. */
#include "analyses/registry.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run_options.h"

#define DEFAULT_ANALYSES "flow,counts,data,align"

/* In running order: `data` names the objects that the others report by. */
static const struct choice {
    const char *name;
    const struct analysis_kind *kind;
    const char *needs;
} choices[] = {
    {"data", &data_analysis, NULL},           {"flow", &flow_analysis, NULL},
    {"transfer", &transfer_analysis, "flow"}, {"counts", &counts_analysis, NULL},
    {"align", &align_analysis, NULL},         {"cache", &cache_analysis, NULL},
};

#define CHOICES G_N_ELEMENTS(choices)

/* As a set of indices into the choices; empty if the name is unknown. */
static unsigned analyses_named(const char *name)
{
    if (g_str_equal(name, "all"))
        return (1U << CHOICES) - 1;
    for (size_t i = 0; i < CHOICES; i++)
        if (g_str_equal(name, choices[i].name))
            return 1U << i | (choices[i].needs ? analyses_named(choices[i].needs) : 0);
    return 0;
}

static bool parse_analyses(char **lists, unsigned *set, GError **error)
{
    g_autofree char *list = lists ? g_strjoinv(",", lists) : g_strdup(DEFAULT_ANALYSES);
    g_auto(GStrv) names = g_strsplit_set(list, ", ", 0);
    const char *unknown = NULL;
    for (char **name = names; *name && !unknown; name++) {
        *set |= analyses_named(*name);
        if (**name && !analyses_named(*name))
            unknown = *name;
    }
    return (*set && !unknown) ||
           fail_usage(error,
                      "there is no analysis '%s'; choose among flow, counts, data, align, cache "
                      "and transfer, or all",
                      unknown ?: list);
}

/* Fills `kinds`, and refuses an option that would have no effect. */
static bool choose_analyses(unsigned set, const struct analysis_settings *settings,
                            const struct analysis_kind **kinds, GError **error)
{
    for (size_t i = 0; i < CHOICES; i++) {
        const struct analysis_kind *kind = choices[i].kind;
        if (!kind)
            continue;
        if (set & 1U << i) {
            *kinds++ = kind;
            continue;
        }
        for (const struct analysis_option *option = kind->options; option && option->name; option++)
            if (analysis_option(settings, option->name))
                return fail_usage(error, "--%s belongs to the %s analysis; add %s to --analyses",
                                  option->name, kind->name, kind->name);
    }
    return true;
}

int command_record(int argc, char **argv)
{
    g_auto(RunOptions) options = {0};
    struct engine_settings *engine = &options.settings.engine;
    g_autofree char *output = NULL;
    g_auto(GStrv) lists = NULL;
    gboolean omits_source = false;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The profile (default " DEFAULT_PROFILE "); %p and %q{VAR} expand", "FILE"},
        {"analyses", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &lists,
         "What to find out (default " DEFAULT_ANALYSES ")", "LIST"},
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
    g_autoptr(GOptionContext) context = options_create(
        "record", "[--] PROGRAM [ARGS...]",
        "Runs a program, saves a profile of it and its children, and prints a summary.\n"
        "The profile that it replaces is kept as FILE.old.\n\n"
        "Analyses, or all:\n"
        "  flow      which line wrote the bytes that each line reads\n"
        "  counts    executions of lines, calls and inclusive costs\n"
        "  data      accesses by variable, heap block, type and field\n"
        "  align     sizes and alignment of accesses\n"
        "  cache     misses and cycles in a model of the caches\n"
        "  transfer  unique bytes, dead bytes and copies; includes flow",
        entries);
    run_options_add(context, &options);
    for (size_t i = 0; i < CHOICES; i++)
        if (choices[i].kind)
            run_options_add_analysis(context, choices[i].kind);

    g_autoptr(GError) error = NULL;
    unsigned set = 0;
    const struct analysis_kind *kinds[CHOICES + 1] = {0};
    if (!options_parse(context, &argc, &argv, &error) || !parse_analyses(lists, &set, &error) ||
        !choose_analyses(set, &engine->analysis, kinds, &error))
        return exit_with_run_error(error);
    options.settings.output = output ?: DEFAULT_PROFILE;
    engine->with_source = !omits_source;
    return run_program(&options, kinds, argv + 1);
}
