/* bandsaw control: steers a running recording. */
#include "record/control.h"

#include "cli/commands.h"
#include "cli/options.h"

static const struct action {
    const char *name;
    enum message_kind order;
    const char *purpose;
    const char *result; /* the supervisor's answer follows */
} actions[] = {
    {"zero", ORDER_ZERO, "forget the counts so far", "zeroed the counts of"},
    {"dump", ORDER_DUMP, "end a part of the profile and begin the next", "ended a part in"},
    {"toggle", ORDER_TOGGLE, "turn counting off or on, in every thread", "toggled counting in"},
    {"start", ORDER_START, "turn instrumentation on", "turned instrumentation on in"},
    {"stop", ORDER_STOP, "turn it off: the program runs fast and unobserved",
     "turned instrumentation off in"},
    {"snapshot", ORDER_SNAPSHOT, "save the profile so far", "saved the profile so far as"},
};

static char *describe_actions(void)
{
    GString *text = g_string_new(
        "Steers a running recording of yours, in all of its processes. If there are several,\n"
        "PID is that of `bandsaw` or of a process that it records.\n\nActions:");
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        g_string_append_printf(text, "\n  %-10s%s", actions[i].name, actions[i].purpose);
    return g_string_free(text, false);
}

static const struct action *find_action(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_str_equal(name, actions[i].name))
            return &actions[i];
    return NULL;
}

static bool control(int argc, char **argv, GError **error)
{
    g_autofree char *label = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"label", 0, 0, G_OPTION_ARG_FILENAME, &label, "Name the part that a dump ends", "TEXT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Save a snapshot here, not as the recording's profile", "FILE"},
        {0},
    };
    g_autofree char *summary = describe_actions();
    g_autoptr(GOptionContext) context = options_create("control", "ACTION [PID]", summary, entries);
    if (!options_parse(context, &argc, &argv, error))
        return false;
    const struct action *action = argc == 2 || argc == 3 ? find_action(argv[1]) : NULL;
    if (!action)
        return fail_usage(error, "control takes zero, dump, toggle, start, stop or snapshot, and "
                                 "at most one process id");
    gint64 pid = 0;
    if (argc == 3 && !g_ascii_string_to_signed(argv[2], 10, 1, G_MAXINT, &pid, NULL))
        return fail_usage(error, "'%s' is no process id%s", argv[2],
                          action->order == ORDER_DUMP ? "; to name the part, use --label" : "");
    if (label && action->order != ORDER_DUMP)
        return fail_usage(error, "--label goes only with dump");
    if (output && action->order != ORDER_SNAPSHOT)
        return fail_usage(error, "-o goes only with snapshot");

    g_autofree char *path = output ? g_canonicalize_filename(output, NULL) : NULL;
    g_autofree char *answer = control_send((pid_t)pid, action->order, path ?: label, error);
    if (answer)
        print_message("%s %s", action->result, answer);
    return answer != NULL;
}

int command_control(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (control(argc, argv, &error))
        return 0;
    if (error->code == ERROR_USAGE)
        return exit_with_error(error);
    print_lines(error->message);
    return EXIT_FAILURE;
}
