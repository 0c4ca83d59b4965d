/* bandsaw report, and the summary that ends a recording. */
#include "cli/commands.h"
#include "cli/options.h"
#include "output/output.h"

static char *describe_views(void)
{
    GString *text = g_string_new(
        "Shows one view of a profile. The first --by choice is the default.\n\nViews:");
    for (const struct view *const *view = view_list(); *view; view++) {
        g_autofree char *choices = g_strjoinv("|", (char **)(*view)->by);
        g_string_append_printf(text, "\n  %-9s%s\n  %-9s--by %s", (*view)->name, (*view)->purpose,
                               "", choices);
    }
    return g_string_free(text, FALSE);
}

static bool show(const struct view *view, const char *path, const struct selection *selection,
                 FILE *stream, GError **error)
{
    g_autoptr(Profile) profile = profile_open(path, error);
    g_autoptr(Query) query = profile ? query_create(profile, selection, error) : NULL;
    g_autoptr(Report) report = query ? view_run(view, query, NULL, error) : NULL;
    if (!report)
        return false;
    output_report(report, stream);
    fflush(stream);
    if (selection->format == FORMAT_CSV) /* which has no room for them */
        for (size_t i = 0; i < report->notes->len; i++)
            print_message("%s", (const char *)report->notes->pdata[i]);
    print_warnings(query);
    return profile_check(profile, error);
}

bool print_closing_summary(const char *path, GError **error)
{
    return show(view_list()[0], path, &(struct selection){0}, stderr, error);
}

static bool run_report(int argc, char **argv, GError **error)
{
    g_auto(Selection) selection = {0};
    g_autofree char *path = NULL;
    g_autofree char *summary = describe_views();
    g_autoptr(GOptionContext) context = options_create("report", "[VIEW]", summary, NULL);
    options_add_input(context, &path);
    options_add_selection(context, &selection, OPTIONS_ALL);
    if (!options_parse(context, &argc, &argv, error))
        return false;
    if (argc > 2)
        return fail_usage(error,
                          "report takes one view, so '%s' is too much; to name a profile, "
                          "use -i FILE",
                          argv[2]);

    const struct view *view = argc > 1 ? view_find(argv[1], error) : view_list()[0];
    return view && options_suit_view(&selection, view, error) &&
           view_check_by(view, selection.by, error) &&
           show(view, path ? path : DEFAULT_PROFILE, &selection, stdout, error) &&
           finish_output(error);
}

int command_report(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run_report(argc, argv, &error) ? 0 : exit_with_error(error);
}
