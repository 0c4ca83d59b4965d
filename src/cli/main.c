/* Chooses the subcommand. */
#include "cli/commands.h"
#include "cli/options.h"
#include "record/launcher.h"
#include "stream/channel.h"

#include <glib.h>
#include <locale.h>
#include <stdio.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"record", command_record, "run a program and save its profile (the default)"},
    {"report", command_report, "show a view of a profile as text, CSV or JSON"},
    {"annotate", command_annotate, "show source with counts and flows beside each line"},
    {"view", command_view, "write a self-contained page and open it"},
    {"export", command_export, "convert a profile for KCachegrind, lcov or Graphviz"},
    {"trace", command_trace, "run a program and write a trace for a simulator"},
    {"control", command_control, "steer a running recording"},
    {"diff", command_diff, "compare two profiles"},
    {"merge", command_merge, "combine profiles into one"},
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i].name))
            return &commands[i];
    return NULL;
}

static void print_usage(FILE *out)
{
    fputs("Usage: bandsaw [record] [OPTIONS] [--] PROGRAM [ARGS...]\n"
          "       bandsaw COMMAND [OPTIONS]\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].purpose);
    fputs("\n`bandsaw COMMAND --help` lists a command's options.\n", out);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_usage(stderr);
        return 2;
    }
    if (g_str_equal(argv[1], LAUNCHER_MARK)) {
        g_autoptr(GError) error = NULL;
        launcher_relaunch(argv + 1, &error);
        return exit_with_run_error(error);
    }
    if (g_str_equal(argv[1], "help") && argv[2] && find_command(argv[2]))
        return find_command(argv[2])->run(2, (char *[]){argv[2], "--help", NULL});
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h") ||
        g_str_equal(argv[1], "help")) {
        print_usage(stdout);
        return 0;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("bandsaw " BANDSAW_VERSION);
        return 0;
    }
    const struct command *command = find_command(argv[1]);
    return command ? command->run(argc - 1, argv + 1) : command_record(argc, argv);
}
