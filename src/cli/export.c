/* bandsaw export. */
#include "exports/export.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output_file.h"

static char *describe_formats(void)
{
    GString *text = g_string_new("Converts a profile for another tool.\n\nFormats:");
    for (const struct exporter *const *exporter = export_list(); *exporter; exporter++)
        g_string_append_printf(text, "\n  %-17s%s", (*exporter)->name, (*exporter)->purpose);
    return g_string_free(text, FALSE);
}

static bool convert(const struct exporter *exporter, const char *input, const char *output,
                    const struct selection *selection, GError **error)
{
    g_autoptr(Profile) profile = profile_open(input, error);
    g_autoptr(Query) query = profile ? query_create(profile, selection, error) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!query)
        return false;
    bool converted = exporter->write(query, text, error);
    print_warnings(query);
    if (converted && exporter == &lcov_export && profile_setting(profile, "code_lines"))
        print_message("warning: functions of a very large binary that never ran are left out; "
                      "record with --all-lines to have them");
    return converted && profile_check(profile, error) &&
           write_output_file(output, input, text, error);
}

static bool run_export(int argc, char **argv, GError **error)
{
    g_auto(Selection) selection = {0};
    g_autofree char *input = NULL;
    g_autofree char *output = NULL;
    g_autofree char *format = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "One of the formats above", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The file to write (default standard output)", "FILE"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &selection.by,
         "For dot: function (the default), line, file, thread or data", "WHAT"},
        {0},
    };
    g_autofree char *summary = describe_formats();
    g_autoptr(GOptionContext) context = options_create("export", NULL, summary, entries);
    options_add_input(context, &input);
    options_add_selection(context, &selection, OPTIONS_FILTER | OPTIONS_TOP | OPTIONS_VIEWS);
    if (!options_parse(context, &argc, &argv, error))
        return false;
    if (argc > 1)
        return fail_usage(error,
                          "export takes no operand such as '%s'; use --format FORMAT, "
                          "-i PROFILE and -o FILE",
                          argv[1]);

    const struct exporter *exporter = export_find(format, error);
    if (!exporter)
        return false;
    if (!exporter->is_graph && (selection.by || selection.top))
        return fail_usage(error, "--by and --top are for the dot format; %s holds everything",
                          exporter->name);
    return convert(exporter, input ?: DEFAULT_PROFILE, output, &selection, error);
}

int command_export(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run_export(argc, argv, &error) ? 0 : exit_with_error(error);
}
