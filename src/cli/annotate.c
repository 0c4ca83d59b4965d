/* bandsaw annotate. */
#include "cli/commands.h"
#include "cli/options.h"
#include "profile/clock.h"
#include "views/annotation.h"

#define DEFAULT_CONTEXT 3

static const struct view_option clock_options[] = {CLOCK_OPTIONS, {0}};

static bool run_annotate(int argc, char **argv, GError **error)
{
    g_auto(Selection) selection = {0};
    g_autofree char *path = NULL;
    int lines_around = DEFAULT_CONTEXT;
    gboolean whole = FALSE;
    const GOptionEntry entries[] = {
        {"context", 0, 0, G_OPTION_ARG_INT, &lines_around, "Lines to keep around each hot one (3)",
         "N"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &whole, "Fold nothing", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = options_create(
        "annotate", "[FILE | FUNCTION]...",
        "Shows the recorded source with counts and flows beside each line: the files or\n"
        "functions that match the given globs, or else the hottest files.",
        entries);
    options_add_input(context, &path);
    options_add_selection(context, &selection, OPTIONS_FILTER | OPTIONS_TOP);
    options_add_own(context, clock_options);
    if (!options_parse(context, &argc, &argv, error))
        return false;
    if (lines_around < 0)
        return fail_usage(error, "--context takes a number of lines, not %d", lines_around);

    g_autoptr(Profile) profile = profile_open(path ? path : DEFAULT_PROFILE, error);
    g_autoptr(Query) query = profile ? query_create(profile, &selection, error) : NULL;
    g_autoptr(Annotation) annotation = query ? annotation_create(query, argv + 1, error) : NULL;
    if (!annotation)
        return false;
    g_autoptr(Page) page = page_create_for(stdout);
    annotation_print(annotation, whole ? CONTEXT_ALL : lines_around, page);
    fputs(page->text->str, stdout);
    if (!profile_check(profile, error) || !finish_output(error))
        return false;
    print_warnings(query);
    return true;
}

int command_annotate(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run_annotate(argc, argv, &error) ? 0 : exit_with_error(error);
}
