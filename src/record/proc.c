#include "record/proc.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_entry(pid_t pid, const char *name, size_t *size_ret)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text;
    return g_file_get_contents(path, &text, size_ret, NULL) ? text : g_strdup("");
}

struct proc_status proc_status(pid_t pid)
{
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    g_autofree char *text = read_entry(pid, "stat", NULL);
    const char *name_end = strrchr(text, ')');
    if (!name_end)
        return (struct proc_status){0};
    char state = name_end[strlen(") ")];
    return (struct proc_status){(pid_t)strtol(name_end + strlen(") S"), NULL, 10), state != 'Z',
                                state == 'T'};
}

bool proc_is_own(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

bool proc_maps_memory(pid_t pid, ino_t inode)
{
    g_autofree char *maps = read_entry(pid, "maps", NULL);
    g_autofree char *pattern = g_strdup_printf(" %ju +/memfd:", (uintmax_t)inode);
    return g_regex_match_simple(pattern, maps, G_REGEX_RAW, 0);
}

char *proc_command(pid_t pid)
{
    size_t size = 0;
    char *text = read_entry(pid, "cmdline", &size);
    for (size_t i = 0; i + 1 < size; i++)
        if (!text[i])
            text[i] = ' ';
    return text;
}
