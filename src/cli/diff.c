/* bandsaw diff: compares two profiles. */
#include "compare/diff.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "compare/diff_text.h"
#include "profile/publish.h"

typedef struct request {
    struct selection selection;
    char *input;
    char **limits;
    const struct view *view;
    char *paths[SIDES];
    GArray *thresholds;
} Request;

static void request_deinit(struct request *request)
{
    selection_deinit(&request->selection);
    g_free(request->input);
    g_strfreev(request->limits);
    for (int side = 0; side < SIDES; side++)
        g_free(request->paths[side]);
    g_array_unref(request->thresholds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_deinit)

/* The operands are [VIEW] [OLD [NEW]]. */
static bool take_operands(struct request *request, int count, char **operands, GError **error)
{
    request->view = count > 0 ? view_find(operands[0], NULL) : NULL;
    /* A first word that is no file and has no dot or slash is more likely a mistyped view. */
    if (!request->view && count % 2 == 1 && !strpbrk(operands[0], "./") &&
        !g_file_test(operands[0], G_FILE_TEST_EXISTS))
        return view_find(operands[0], error) != NULL;
    if (request->view) {
        operands++;
        count--;
    } else {
        request->view = view_list()[0];
    }
    if (count + (request->input != NULL) > SIDES)
        return fail_usage(error, "diff compares two profiles: bandsaw diff [VIEW] [OLD NEW]");

    const char *new_path = count == SIDES ? operands[SIDE_NEW] : request->input ?: DEFAULT_PROFILE;
    request->paths[SIDE_NEW] = g_strdup(new_path);
    request->paths[SIDE_OLD] =
        count ? g_strdup(operands[SIDE_OLD]) : g_strconcat(new_path, OLD_PROFILE_SUFFIX, NULL);
    if (count == 0 && g_file_test(new_path, G_FILE_TEST_EXISTS) &&
        !g_file_test(request->paths[SIDE_OLD], G_FILE_TEST_EXISTS))
        return fail(error,
                    "there is no %s to compare with; record again, which keeps %s under that "
                    "name, or name two profiles",
                    request->paths[SIDE_OLD], new_path);
    return true;
}

static bool parse_request(struct request *request, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->limits,
         "Exit with status 3 if a total grows by more than LIMIT, such as 5%, 10MB or 1000; "
         "may be repeated",
         "[KEY=]LIMIT"},
        {0},
    };
    g_autoptr(GOptionContext) context = options_create(
        "diff", "[VIEW] [OLD [NEW]]",
        "Compares a view of two profiles, by default bandsaw.data.old and bandsaw.data.\n"
        "The views are those of `bandsaw report`.",
        entries);
    options_add_input(context, &request->input);
    options_add_selection(context, &request->selection, OPTIONS_ALL);
    if (!options_parse(context, &argc, &argv, error) ||
        !take_operands(request, argc - 1, argv + 1, error) ||
        !options_suit_view(&request->selection, request->view, error))
        return false;
    for (char **limit = request->limits; limit && *limit; limit++) {
        struct threshold threshold;
        if (!threshold_parse(*limit, &threshold, error))
            return false;
        g_array_append_val(request->thresholds, threshold);
    }
    return true;
}

/* A pattern may well match only one side: a function was added or removed. */
static void print_diff_warnings(const struct diff *diff)
{
    for (size_t i = 0; i < diff->caveats->len; i++)
        print_message("warning: %s", (char *)diff->caveats->pdata[i]);
    g_autoptr(GPtrArray) old_warnings = query_warnings(diff->queries[SIDE_OLD]);
    g_autoptr(GPtrArray) new_warnings = query_warnings(diff->queries[SIDE_NEW]);
    for (size_t i = 0; i < new_warnings->len; i++)
        if (g_ptr_array_find_with_equal_func(old_warnings, new_warnings->pdata[i], g_str_equal,
                                             NULL))
            print_message("warning: %s", (char *)new_warnings->pdata[i]);
}

static int report_verdicts(const struct diff *diff)
{
    int status = 0;
    for (size_t i = 0; i < diff->verdicts->len; i++) {
        const struct verdict *verdict = &g_array_index(diff->verdicts, struct verdict, i);
        if (!verdict->exceeded)
            continue;
        g_autofree char *change = describe_change(&verdict->total);
        print_message("%s, which exceeds the threshold of %s", change, verdict->limit);
        status = EXIT_THRESHOLD;
    }
    return status;
}

int command_diff(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(Request) request = {.thresholds = g_array_new(false, false, sizeof(struct threshold))};
    if (!parse_request(&request, argc, argv, &error))
        return exit_with_error(error);
    g_autoptr(Diff) diff =
        diff_create(request.view, (const char *const *)request.paths, &request.selection, &error);
    if (!diff)
        return exit_with_error(error);
    for (size_t i = 0; i < request.thresholds->len; i++)
        if (!diff_judge(diff, &g_array_index(request.thresholds, struct threshold, i), &error))
            return exit_with_error(error);
    print_diff_warnings(diff);
    diff_output(diff, stdout);
    return finish_output(&error) ? report_verdicts(diff) : exit_with_error(error);
}
