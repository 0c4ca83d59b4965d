/* bandsaw merge: combines profiles into one. */
#include "profile/merge.h"

#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "profile/publish.h"

#include <signal.h>
#include <unistd.h>

/* After a second run, a pattern such as run.* also matches the profiles of the first. */
static void warn_of_doubtful_inputs(const char *const *inputs)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const char *repeated = NULL, *earlier = NULL;
    for (const char *const *input = inputs; *input; input++)
        if (!g_hash_table_add(names, (char *)*input))
            repeated = *input;
    for (const char *const *input = inputs; *input && !earlier; input++) {
        g_autofree char *old = g_strconcat(*input, OLD_PROFILE_SUFFIX, NULL);
        earlier = g_hash_table_lookup(names, old);
    }
    if (repeated)
        print_message("warning: %s is named more than once, and counts each time", repeated);
    if (earlier)
        print_message("warning: the inputs include earlier runs, such as %s", earlier);
}

/* Where a signal handler can find them. */
static char unfinished_folder[PATH_MAX], unfinished_file[PATH_MAX];

static void abandon(int number)
{
    unlink(unfinished_file);
    rmdir(unfinished_folder);
    signal(number, SIG_DFL);
    raise(number);
}

static bool merge_into(const char *output, const char *const *inputs, GError **error)
{
    g_autoptr(StagingFolder) folder = profile_staging_create(output, error);
    if (!folder)
        return false;
    g_strlcpy(unfinished_folder, folder, PATH_MAX);
    g_snprintf(unfinished_file, PATH_MAX, "%s/merged", folder);
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], abandon) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    return profile_merge(unfinished_file, inputs, error) &&
           profile_publish(unfinished_file, output, error);
}

static bool merge(int argc, char **argv, GError **error)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the result to FILE, which may be one of the profiles", "FILE"},
        {0},
    };
    g_autoptr(GOptionContext) context =
        options_create("merge", "-o FILE PROFILE...",
                       "Combines profiles, such as those of the ranks of a cluster job, into one.\n"
                       "Reports sum its processes, and --process selects among them.",
                       entries);
    if (!options_parse(context, &argc, &argv, error))
        return false;
    if (!output || argc < 2)
        return fail_usage(error, "merge needs %s: bandsaw merge -o FILE PROFILE...",
                          output ? "profiles to combine" : "a name for its result");
    const char *const *inputs = (const char *const *)argv + 1;
    warn_of_doubtful_inputs(inputs);
    if (!merge_into(output, inputs, error))
        return false;
    print_message("merged %s profile%s into %s", format_count(argc - 1).text, plural(argc - 1),
                  output);
    return true;
}

int command_merge(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return merge(argc, argv, &error) ? 0 : exit_with_error(error);
}
