#include "record/launcher.h"

#include "base/text.h"
#include "record/executable.h"
#include "stream/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIN_STACK ((rlim_t)1 << 20)
#define MAX_STACK ((rlim_t)16 << 30)
#define OPTION_STACK "--main-stacksize="

static const struct platform {
    const char *name;
    const char *collector;
    const char *emulator;
    const char *processor; /* Valgrind cannot flush the 32-byte cache lines of QEMU's default Arm */
    const char *sysroot;
    const char *option;
} platforms[] = {
    [ARCHITECTURE_X86_64] = {"x86-64", "collector-amd64", "qemu-x86_64", "max",
                             "/usr/x86_64-linux-gnu", NULL},
    /* Without the option, instrumentation can make an exclusive store fail for ever. */
    [ARCHITECTURE_AARCH64] = {"AArch64", "collector-arm64", "qemu-aarch64", "neoverse-n1",
                              "/usr/aarch64-linux-gnu", "--sim-hints=fallback-llsc"},
};

static const char *const core_options[] = {
    LAUNCHER_MARK,        "--command-line-only=yes", /* VALGRIND_OPTS and .valgrindrc are meant for
                                                        other tools */
    "--fair-sched=yes", /* or a thread that spins starves the one that it waits for */
    "--max-threads=2048", "--sanity-level=0",        "--vgdb=no", "-q", NULL,
};

/* One program to start, and the options that pass from each collector to the next. */
struct program_request {
    const char *path;
    const char *name; /* its argv[0] */
    char **arguments; /* those after that */
    const char *sysroot;
    char **options;
    struct endpoint endpoint;
};

void invocation_clear(struct invocation *invocation)
{
    g_strfreev(invocation->arguments);
    g_strfreev(invocation->environment);
}

static void G_GNUC_PRINTF(2, 3) add_formatted(GStrvBuilder *words, const char *format, ...)
{
    g_autofree char *word = FORMATTED_ARGUMENTS(format);
    g_strv_builder_add(words, word);
}

static bool add_collector(GStrvBuilder *words, const char *self, const struct platform *platform,
                          GError **error)
{
    g_autofree char *folder = g_path_get_dirname(self);
    static const char *const places[] = {"libexec/bandsaw", "../libexec/bandsaw"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], platform->collector, NULL);
        if (access(path, X_OK) == 0) {
            g_strv_builder_add(words, path);
            return true;
        }
    }
    return fail(error,
                "the collector for %s programs is missing: neither %s/%s nor %s/%s holds %s; "
                "scripts/build and the package include it, and for AArch64 on x86-64 plain CMake "
                "needs -DBANDSAW_AARCH64_VALGRIND",
                platform->name, folder, places[0], folder, places[1], platform->collector);
}

static bool add_emulator(GStrvBuilder *words, const struct platform *platform, const char *sysroot,
                         GError **error)
{
    g_autofree char *path = g_find_program_in_path(platform->emulator);
    /* A recorded program may have changed PATH. */
    g_autofree char *usual = g_build_filename("/usr/bin", platform->emulator, NULL);
    if (!path && access(usual, X_OK) != 0)
        return fail(error, "%s programs need %s on this machine; install the package qemu-user",
                    platform->name, platform->emulator);
    g_strv_builder_add_many(words, path ?: usual, "-cpu", platform->processor, "-L", sysroot, NULL);
    return true;
}

static bool check_loader(const char *path, const char *loader, const char *sysroot, GError **error)
{
    g_autofree char *in_sysroot = g_build_filename(sysroot ?: "/", loader, NULL);
    if (!*loader || access(loader, R_OK) == 0 || access(in_sysroot, R_OK) == 0)
        return true;
    return fail_as(error, ERROR_NOT_RUNNABLE, "cannot run %s: its loader %s is missing%s", path,
                   in_sysroot, sysroot ? "; name the folder of its libraries with --sysroot" : "");
}

static rlim_t stack_size(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    return CLAMP(limit.rlim_cur, MIN_STACK, MAX_STACK);
}

static bool compose_directly(const struct program_request *request,
                             const struct executable *executable, struct invocation *invocation,
                             GError **error)
{
    const struct platform *platform = &platforms[executable->architecture];
    bool is_native = executable->architecture == HOST_ARCHITECTURE;
    const char *sysroot = is_native ? NULL : request->sysroot ?: platform->sysroot;
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (!self || !check_loader(request->path, executable->loader, sysroot, error) ||
        (sysroot && !add_emulator(words, platform, sysroot, error)) ||
        !add_collector(words, self, platform, error))
        return false;

    g_strv_builder_addv(words, (const char **)request->options);
    if (platform->option && !g_strv_contains((const char **)request->options, platform->option))
        g_strv_builder_add(words, platform->option);
    add_formatted(words, OPTION_CHANNEL "%d,%d", request->endpoint.socket,
                  request->endpoint.memory);
    /* Valgrind would search PATH for the one, and take the other for an option. */
    bool is_ambiguous = !strchr(request->path, '/') || request->path[0] == '-';
    add_formatted(words, "%s%s", is_ambiguous ? "./" : "", request->path);
    g_strv_builder_addv(words, (const char **)request->arguments);

    char **environment = g_environ_setenv(g_get_environ(), "VALGRIND_LAUNCHER", self, true);
    *invocation = (struct invocation){
        g_strv_builder_end(words),
        g_environ_setenv(environment, VARIABLE_ARGV0, request->name, true), request->endpoint};
    return true;
}

static bool compose(const struct program_request *request, struct invocation *invocation,
                    GError **error)
{
    struct executable executable;
    if (!executable_examine(request->path, &executable, error))
        return false;
    if (executable.scripts <= 1)
        return compose_directly(request, &executable, invocation, error);
    /* Valgrind would lose a script whose interpreter is another script. */
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (*executable.argument)
        g_strv_builder_add(words, executable.argument);
    g_strv_builder_add(words, request->path);
    g_strv_builder_addv(words, (const char **)request->arguments);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    struct program_request interpreted = *request;
    interpreted.path = executable.interpreter;
    interpreted.arguments = arguments;
    return compose(&interpreted, invocation, error);
}

static bool asks_for_log(const char *option)
{
    static const char *const starts[] = {"-v", "--verbose", "--log-", "--stats", "--trace-"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(option, starts[i]))
            return !g_str_has_prefix(option, "--trace-children");
    return false;
}

bool launcher_prepare(const struct launch *launch, struct endpoint endpoint,
                      struct invocation *invocation, GError **error)
{
    g_autofree char *path = executable_find(launch->arguments[0], error);
    if (!path)
        return false;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)core_options);
    add_formatted(words, OPTION_STACK "%ju", (uintmax_t)stack_size());
    add_formatted(words, "--trace-children=%s", launch->trace_children ? "yes" : "no");
    if (launch->sysroot)
        add_formatted(words, OPTION_SYSROOT "%s", launch->sysroot);
    for (char **option = launch->valgrind_options; option && *option; option++) {
        g_strv_builder_add(words, *option);
        if (asks_for_log(*option))
            g_strv_builder_add(words, OPTION_SHOW_LOG);
    }
    g_auto(GStrv) options = g_strv_builder_end(words);
    struct program_request request = {
        path, launch->arguments[0], launch->arguments + 1, launch->sysroot, options, endpoint};
    return compose(&request, invocation, error);
}

void launcher_execute(const struct invocation *invocation, GError **error)
{
    fcntl(invocation->endpoint.socket, F_SETFD, 0);
    fcntl(invocation->endpoint.memory, F_SETFD, 0);
    execve(invocation->arguments[0], invocation->arguments, invocation->environment);
    (void)fail(error, "cannot start %s: %s", invocation->arguments[0], g_strerror(errno));
}

static const char *value_after(const char *prefix, const char *option)
{
    return g_str_has_prefix(option, prefix) ? option + strlen(prefix) : NULL;
}

void launcher_relaunch(char **arguments, GError **error)
{
    struct program_request request = {.name = ""};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *channel = NULL;
    bool has_stack = false;
    /* The collector puts the channel last, before the program. */
    for (; *arguments && !channel; arguments++) {
        const char *option = *arguments;
        channel = value_after(OPTION_CHANNEL, option);
        request.name = value_after(OPTION_ARGV0, option) ?: request.name;
        request.sysroot = value_after(OPTION_SYSROOT, option) ?: request.sysroot;
        if (!has_stack && value_after(OPTION_STACK, option)) {
            has_stack = true; /* any later one is the user's */
            add_formatted(words, OPTION_STACK "%ju", (uintmax_t)stack_size());
        } else if (!channel && !value_after(OPTION_ARGV0, option)) {
            g_strv_builder_add(words, option);
        }
    }
    if (!*arguments || !strchr(channel, ',')) {
        (void)fail_usage(error, "%s is for the collector's own use", LAUNCHER_MARK);
        return;
    }
    g_auto(GStrv) options = g_strv_builder_end(words);
    request.options = options;
    request.endpoint.socket = (int)strtol(channel, NULL, 10);
    request.endpoint.memory = (int)strtol(strchr(channel, ',') + 1, NULL, 10);
    request.path = arguments[0];
    request.arguments = arguments + 1;
    for (char **variable = environ; *variable; variable++)
        if (g_str_has_prefix(*variable, VARIABLE_HIDDEN))
            *variable += strlen(VARIABLE_HIDDEN);

    g_auto(Invocation) invocation = {0};
    if (compose(&request, &invocation, NULL))
        launcher_execute(&invocation, NULL);
    close(request.endpoint.socket);
    close(request.endpoint.memory);
    arguments[0] = (char *)request.name;
    execv(request.path, arguments);
    (void)fail_as(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_NOT_RUNNABLE,
                  "cannot run %s: %s", request.path, g_strerror(errno));
}
