#include "collector/process.h"

#include "collector/arch.h"
#include "collector/mappings.h"
#include "collector/output.h"
#include "collector/rlimits.h"
#include "collector/signals.h"
#include "collector/spawn.h"
#include "collector/threads.h"
#include "collector/translation.h"

#define MAX_COMMAND 30000

/* The initial stack holds the count of arguments, then their pointers, then the environment's. */
static HChar **initial_arguments(void)
{
    HChar **arguments = VG_(client_envp) - 1;
    while ((UWord)arguments[-1] != (UWord)(VG_(client_envp) - 1 - arguments))
        arguments--;
    return arguments;
}

/* Takes Valgrind's library out of LD_PRELOAD, and is false if that leaves nothing. */
static bool restore_preload(char *value)
{
    const char *users = VG_(strchr)(value, ':');
    if (users)
        VG_(memmove)(value, users + 1, VG_(strlen)(users));
    return users != NULL;
}

/* Gives the program the arguments and environment that it would have had. Valgrind's preloaded
 * library serves only function redirection, which needs the debug reader that is turned off. */
static void restore_surroundings(void)
{
    HChar **arguments = initial_arguments();
    bool is_script = VG_(client_envp) - arguments != VG_(sizeXA)(VG_(args_for_client)) + 2;
    HChar **kept = VG_(client_envp);
    for (HChar **variable = kept; *variable; variable++) {
        if (has_prefix(*variable, VARIABLE_ARGV0 "=")) {
            if (!is_script)
                arguments[0] = *variable + sizeof VARIABLE_ARGV0;
        } else if (!has_prefix(*variable, "LD_PRELOAD=") ||
                   restore_preload(*variable + sizeof "LD_PRELOAD")) {
            *kept++ = *variable;
        }
    }
    *kept++ = NULL;
    /* The auxiliary vector follows at once. */
    const UWord *end = VG_(client_auxv);
    while (end[0])
        end += 2;
    VG_(memmove)(kept, VG_(client_auxv), (end + 2 - VG_(client_auxv)) * sizeof *end);
    VG_(client_auxv) = (UWord *)kept;
}

static char *append_argument(char *next, const char *end, const char *argument)
{
    size_t length = VG_MIN(VG_(strlen)(argument) + 1, (size_t)(end - next));
    VG_(memcpy)(next, argument, length);
    return next + length;
}

static void send_start(void)
{
    static struct {
        struct start_event event;
        char command[MAX_COMMAND];
    } start;
    start.event =
        (struct start_event){STREAM_VERSION, arch.architecture, VG_(getpid)(), VG_(getppid)()};
    const char *end = start.command + MAX_COMMAND;
    char *next = append_argument(start.command, end, VG_(args_the_exename));
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_client)); i++)
        next = append_argument(next, end, *(char **)VG_(indexXA)(VG_(args_for_client), i));
    start.event.command_size = next - start.command;
    output_event(EVENT_START, &start, next - (char *)&start, NULL);
}

/* So that ps and pkill know the process by the program's name. */
static void restore_name(void)
{
    const char *slash = VG_(strrchr)(VG_(args_the_exename), '/');
    VG_(do_syscall)
    (__NR_prctl, VKI_PR_SET_NAME, (RegWord)(slash ? slash + 1 : VG_(args_the_exename)), 0, 0, 0, 0,
     0, 0);
}

void process_start(void)
{
    rlimits_start();
    restore_name();
    restore_surroundings();
    send_start();
    translation_follow_channel();
}

static void begin_thread(ThreadId thread)
{
    static bool has_begun;
    if (!has_begun)
        mappings_describe_start(thread);
    has_begun = true;
}

void process_end(Int status)
{
    spawn_before_exit();
    mappings_pause();
    output_event(EVENT_END, NULL, 0, NULL);
    output_flush();
}

static void before_fork(ThreadId thread)
{
    threads_announce(thread);
    mappings_pause();
    output_before_fork();
    spawn_before_fork(thread);
}

static void after_fork_in_parent(ThreadId thread)
{
    output_after_fork(false);
    spawn_after_fork_in_parent();
}

static void after_fork_in_child(ThreadId thread)
{
    output_after_fork(true);
    threads_renumber(thread);
    send_start();
    mappings_after_fork_in_child();
}

/* Valgrind passes its options on to the launcher. */
static void pass_option(const char *prefix, const char *option)
{
    XArray *options = VG_(args_for_valgrind);
    for (Word i = VG_(sizeXA)(options) - 1; i >= 0; i--)
        if (has_prefix(*(char **)VG_(indexXA)(options, i), prefix))
            VG_(removeIndexXA)(options, i);
    VG_(addToXA)(options, &option);
}

/* The last thing that Valgrind asks before an exec which, if it is allowed, cannot fail. */
Bool WRAPPER(vgPlain_should_we_trace_this_child)(const HChar *path, const HChar **arguments)
{
    if (sr_isError(VG_(pre_exec_check)(path, NULL, True)))
        return False;
    syscalls_commit_exec();
    signals_before_exec();
    mappings_pause();
    output_event(EVENT_EXEC, NULL, 0, path);
    output_flush();
    bool is_privileged = sr_isError(VG_(pre_exec_check)(path, NULL, False));
    /* The program may have changed its user or its root folder. */
    bool has_launcher = !sr_isError(VG_(pre_exec_check)(VG_(name_of_launcher), NULL, False));
    rlimits_before_exec();
    if (is_privileged || !has_launcher || !output_is_open() ||
        !REAL(vgPlain_should_we_trace_this_child)(path, arguments))
        return False;
    const char *name = arguments ? arguments[0] : "";
    char *argv0 = VG_(malloc)("bandsaw.exec", sizeof OPTION_ARGV0 + VG_(strlen)(name));
    VG_(sprintf)(argv0, OPTION_ARGV0 "%s", name);
    pass_option(OPTION_ARGV0, argv0);
    pass_option(OPTION_CHANNEL, output_before_exec());
    return True;
}

/* Valgrind's last change to the launcher's environment would add VALGRIND_LIB. */
HChar **WRAPPER(vgPlain_env_setenv)(HChar ***environment, const HChar *name, const HChar *value)
{
    if (!VG_STREQ(name, "VALGRIND_LIB"))
        return REAL(vgPlain_env_setenv)(environment, name, value);
    for (HChar **variable = *environment; variable && *variable; variable++) {
        if (has_prefix(*variable, "LD_")) {
            char *hidden =
                VG_(malloc)("bandsaw.exec", sizeof VARIABLE_HIDDEN + VG_(strlen)(*variable));
            VG_(sprintf)(hidden, VARIABLE_HIDDEN "%s", *variable);
            *variable = hidden;
        }
    }
    return NULL;
}

/* The start of the pages that Valgrind would print before it gave up. */
void WRAPPER(vgPlain_am_show_nsegments)(Int level, const HChar *reason)
{
    if (VG_STREQ(reason, "out_of_memory")) {
        VG_(printf)("bandsaw: the collector ran out of memory; see `ulimit -a`\n");
        VG_(exit)(COLLECTOR_GAVE_UP);
    }
    REAL(vgPlain_am_show_nsegments)(level, reason);
}

void process_init(void)
{
    VG_(track_pre_thread_first_insn)(begin_thread);
    VG_(atfork)(before_fork, after_fork_in_parent, after_fork_in_child);
}
