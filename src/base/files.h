/* Tells whether two names or descriptors lead to one file. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* False if either does not exist. */
static inline bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && is_same_inode(&first, &second);
}
