#include "sample_binary.h"

#include <glib/gstdio.h>

int sample_directory_enter(void **state)
{
    g_setenv("S", TEST_PROGRAMS "/debuginfo", true);
    *state = g_dir_make_tmp("bandsaw-debuginfo-XXXXXX", NULL);
    return *state ? g_chdir(*state) : -1;
}

int sample_directory_leave(void **state)
{
    g_autofree char *directory = *state;
    g_autofree char *quoted = g_shell_quote(directory);
    shell("rm -r %s", quoted);
    return g_chdir("/");
}

char **shell_lines(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *output = NULL;
    int status;
    assert_true(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-ec", command, NULL}, NULL,
                             G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status, NULL));
    if (status != 0)
        fail_msg("this command failed: %s", command);
    return g_strsplit(g_strchomp(output), "\n", -1);
}

struct binary *sample_open(const char *path)
{
    struct binary *binary = binary_open(path, NULL, NULL);
    assert_non_null(binary);
    return binary;
}

static uint64_t only_number(char **output, unsigned base)
{
    g_auto(GStrv) lines = output;
    assert_int_equal(g_strv_length(lines), 1);
    return g_ascii_strtoull(lines[0], NULL, base);
}

uint64_t sample_symbol(const char *path, const char *name)
{
    return only_number(shell_lines("nm %s | grep ' %s$'", path, name), 16);
}

uint32_t sample_line(const char *source, const char *marker)
{
    return only_number(shell_lines("grep -nE '@%s( |$)' \"$S/%s\"", marker, source), 10);
}
