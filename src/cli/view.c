/* bandsaw view. */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output_file.h"
#include "viewer/document.h"

#define DEFAULT_PAGE "bandsaw.html"

static bool has_desktop(void)
{
    return *(g_getenv("DISPLAY") ?: "") || *(g_getenv("WAYLAND_DISPLAY") ?: "");
}

/* The browser outlives this command, and its chatter is of no interest. */
static void open_in_browser(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *uri = g_filename_to_uri(absolute, NULL, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async(NULL, (char *[]){"xdg-open", uri, NULL}, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                           G_SPAWN_STDERR_TO_DEV_NULL,
                       NULL, NULL, NULL, &error))
        print_message("open it in a browser yourself: %s", error->message);
}

static bool write_page(const char *input, const char *output, const struct selection *selection,
                       bool opens, GError **error)
{
    g_autoptr(Profile) profile = profile_open(input, error);
    g_autoptr(Query) query = profile ? query_create(profile, selection, error) : NULL;
    g_autoptr(GString) document = query ? viewer_document(query, error) : NULL;
    if (!document || !write_output_file(output, input, document, error))
        return false;
    print_warnings(query);
    if (g_str_equal(output, "-") || !g_file_test(output, G_FILE_TEST_IS_REGULAR))
        return true;
    print_message("wrote %s (%s)%s", output, format_bytes((int64_t)document->len).text,
                  opens ? "" : "; open it in a browser");
    if (opens)
        open_in_browser(output);
    return true;
}

static bool run_view(int argc, char **argv, GError **error)
{
    g_auto(Selection) selection = {.format = FORMAT_TEXT};
    g_autofree char *input = NULL;
    g_autofree char *output = NULL;
    gboolean no_open = FALSE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The page to write (default " DEFAULT_PAGE ")", "FILE"},
        {"no-open", 0, 0, G_OPTION_ARG_NONE, &no_open, "Do not start a browser", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = options_create(
        "view", NULL,
        "Writes a profile as one self-contained web page, and opens it if there is a desktop.",
        entries);
    options_add_input(context, &input);
    options_add_selection(context, &selection, OPTIONS_FILTER | OPTIONS_VIEWS);
    if (!options_parse(context, &argc, &argv, error))
        return false;
    if (argc > 1)
        return fail_usage(
            error, "view takes no operand such as '%s'; to name a profile, use -i FILE", argv[1]);
    return write_page(input ?: DEFAULT_PROFILE, output ?: DEFAULT_PAGE, &selection,
                      !no_open && has_desktop(), error);
}

int command_view(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run_view(argc, argv, &error) ? 0 : exit_with_error(error);
}
