/* What /proc says of another process. One that has gone gives zeroes and empty text. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct proc_status {
    pid_t parent;
    bool is_alive;
    bool is_stopped;
};

struct proc_status proc_status(pid_t pid);
/* Whether it runs as this user. */
bool proc_is_own(pid_t pid);
/* Whether it has mapped the memfd with this inode. */
bool proc_maps_memory(pid_t pid, ino_t inode);
/* Its arguments, with spaces between them. A new string. */
char *proc_command(pid_t pid);
