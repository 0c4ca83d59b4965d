/* Preloaded, this kills the process group just before the Nth change that any of its processes makes
 * to a file. KILL_AT is N, and KILL_COUNTER names a file whose size counts the changes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void count_change(void)
{
    int counter = open(getenv("KILL_COUNTER"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (write(counter, "", 1) != 1 || lseek(counter, 0, SEEK_CUR) >= atoi(getenv("KILL_AT")))
        kill(0, SIGKILL);
    close(counter);
}

#define COUNTED(result, name, parameters, arguments)                                               \
    result name parameters                                                                         \
    {                                                                                              \
        count_change();                                                                            \
        return ((typeof(name) *)dlsym(RTLD_NEXT, #name))arguments;                                 \
    }

COUNTED(ssize_t, pwrite64, (int file, const void *bytes, size_t size, off64_t offset),
        (file, bytes, size, offset))
COUNTED(int, fsync, (int file), (file))
COUNTED(int, link, (const char *from, const char *to), (from, to))
COUNTED(int, rename, (const char *from, const char *to), (from, to))
COUNTED(int, unlink, (const char *path), (path))
