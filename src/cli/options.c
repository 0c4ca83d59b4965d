#include "cli/options.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* GLib hands callbacks only their group's data, and lists a second group apart in --help. */
static struct selection *parsed_selection;

GOptionContext *options_create(const char *command, const char *operands, const char *summary,
                               const GOptionEntry *entries)
{
    g_autofree char *name = g_strconcat("bandsaw ", command, NULL);
    g_set_prgname(name);
    GOptionContext *context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

bool options_parse(GOptionContext *context, int *argc, char ***argv, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, argc, argv, &cause))
        return fail_usage(error, "%s; `%s --help` lists the options", cause->message,
                          g_get_prgname());
    /* GLib leaves the "--" in if an operand after it starts with a dash. */
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        (*argv)[1] = (*argv)[0];
        ++*argv;
        --*argc;
    }
    return true;
}

static gboolean parse_top(const char *name, const char *value, void *unused, GError **error)
{
    gint64 top = TOP_ALL;
    if (!g_str_equal(value, "all") &&
        !g_ascii_string_to_signed(value, 10, 0, G_MAXINT64, &top, NULL))
        return fail_usage(error, "--top takes a number of rows or 'all', not '%s'", value);
    parsed_selection->top = top == 0 ? TOP_ALL : (int)MIN(top, G_MAXINT);
    return true;
}

static gboolean parse_format(const char *name, const char *value, void *unused, GError **error)
{
    static const char *const names[] = {
        [FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(value, names[i])) {
            parsed_selection->format = (enum format)i;
            return true;
        }
    }
    return fail_usage(error, "--format takes text, csv or json, not '%s'", value);
}

static gboolean parse_view_option(const char *name, const char *value, void *unused, GError **error)
{
    struct selection *selection = parsed_selection;
    if (!selection->options)
        selection->options =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    name += strspn(name, "-");
    const char *const *earlier = g_hash_table_lookup(selection->options, name);
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    if (earlier)
        g_strv_builder_addv(values, (const char **)earlier);
    g_strv_builder_add(values, value ? value : "");
    g_hash_table_insert(selection->options, g_strdup(name), g_strv_builder_end(values));
    return true;
}

static bool view_has_option(const struct view *view, const char *name)
{
    for (const struct view_option *option = view->options; option && option->name; option++)
        if (g_str_equal(option->name, name))
            return true;
    return false;
}

/* "calls, cache": the views that take an option. A new string. */
static char *views_with_option(const char *name)
{
    GString *names = g_string_new(NULL);
    for (const struct view *const *view = view_list(); *view; view++)
        if (view_has_option(*view, name))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*view)->name);
    return g_string_free(names, FALSE);
}

static void add_view_option(GOptionContext *context, const struct view_option *option,
                            const char *help)
{
    const GOptionEntry entries[] = {
        {option->name, 0, option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
         G_OPTION_ARG_CALLBACK, parse_view_option, help, option->argument},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void options_add_own(GOptionContext *context, const struct view_option *options)
{
    for (; options->name; options++)
        add_view_option(context, options, options->help);
}

static void add_view_options(GOptionContext *context)
{
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct view *const *view = view_list(); *view; view++) {
        for (const struct view_option *option = (*view)->options; option && option->name;
             option++) {
            if (!g_hash_table_add(added, (char *)option->name))
                continue;
            g_autofree char *views = views_with_option(option->name);
            g_autofree char *help = g_strdup_printf("%s (%s)", option->help, views);
            add_view_option(context, option, g_intern_string(help));
        }
    }
}

bool options_suit_view(const struct selection *selection, const struct view *view, GError **error)
{
    for (const struct view *const *other = view_list(); selection->options && *other; other++) {
        for (const struct view_option *option = (*other)->options; option && option->name; option++)
            if (g_hash_table_contains(selection->options, option->name) &&
                !view_has_option(view, option->name))
                return fail_usage(error, "--%s is an option of the %s view, not of %s",
                                  option->name, (*other)->name, view->name);
    }
    return true;
}

void options_add_selection(GOptionContext *context, struct selection *selection, unsigned sets)
{
    parsed_selection = selection;
    const GOptionEntry table[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &selection->by, "What a row stands for", "WHAT"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &selection->sort, "Sort by a key of the JSON rows",
         "KEY"},
        {"format", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_format,
         "text (the default), csv or json", "FORMAT"},
        {0},
    };
    const GOptionEntry top[] = {
        {"top", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_top,
         "Show only the first N, or all", "N"},
        {0},
    };
    const GOptionEntry filter[] = {
        {"focus", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->focus,
         "Keep only matching functions, files, lines or binaries", "GLOB"},
        {"ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->ignore, "Leave them out", "GLOB"},
        {"part", 0, 0, G_OPTION_ARG_FILENAME, &selection->part,
         "A dump's number or label, rest, or all", "PART"},
        {"process", 0, 0, G_OPTION_ARG_FILENAME, &selection->process,
         "A process id, or a glob over programs", "PROCESS"},
        {"locals", 0, 0, G_OPTION_ARG_NONE, &selection->locals,
         "Show local bytes and what a place sends itself", NULL},
        {"fold-inlined", 0, 0, G_OPTION_ARG_NONE, &selection->fold_inlined,
         "Charge inlined code to the line that called it", NULL},
        {0},
    };
    if (sets & OPTIONS_TABLE)
        g_option_context_add_main_entries(context, table, NULL);
    if (sets & OPTIONS_TOP)
        g_option_context_add_main_entries(context, top, NULL);
    if (sets & OPTIONS_FILTER)
        g_option_context_add_main_entries(context, filter, NULL);
    if (sets & OPTIONS_VIEWS)
        add_view_options(context);
}

void options_add_input(GOptionContext *context, char **path)
{
    const GOptionEntry entries[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, path,
         "The profile to read (default " DEFAULT_PROFILE ")", "FILE"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void print_message(const char *format, ...)
{
    g_autofree char *text = PRINTABLE_ARGUMENTS(format);
    fprintf(stderr, "bandsaw: %s\n", text);
}

void print_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        print_message("%s", *line);
}

void print_warnings(const struct query *query)
{
    g_autoptr(GPtrArray) warnings = query_warnings(query);
    for (size_t i = 0; i < warnings->len; i++)
        print_message("warning: %s", (const char *)warnings->pdata[i]);
}

int exit_with_error(const GError *error)
{
    print_message("%s", error->message);
    return g_error_matches(error, BANDSAW_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}

int exit_with_run_error(const GError *error)
{
    print_message("%s", error->message);
    if (g_error_matches(error, BANDSAW_ERROR, ERROR_NOT_FOUND))
        return EXIT_NOT_FOUND;
    return g_error_matches(error, BANDSAW_ERROR, ERROR_NOT_RUNNABLE) ? EXIT_NOT_RUNNABLE
                                                                     : EXIT_RECORDER_FAILED;
}

bool finish_output(GError **error)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, "cannot write to standard output: %s", g_strerror(errno));
    return true;
}
