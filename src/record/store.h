/* Where a recording's results go: a staging folder that engines fill with images, and the profile
 * that is made of them. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct store {
    char *folder; /* null if no profile is wanted */
    char *path;
    bool holds_snapshot;
} Store;

/* Fails if no profile could be saved there. The pattern may be null. */
bool store_init(struct store *store, const char *pattern, GError **error);
/* Completes the profile's name, now that the program has a process id. */
void store_name(struct store *store, const char *pattern, pid_t pid);
void store_deinit(struct store *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Store, store_deinit)

/* Where an engine is to write its snapshot. A new string. */
char *store_snapshot_path(const struct store *store, unsigned engine);
/* The paths of the snapshots and finished images, in order and null-terminated. */
char **store_list(const struct store *store);
void store_drop_snapshots(const struct store *store);

/* Zero or dump the counts of the finished images, as running engines do with theirs. */
bool store_zero(const struct store *store, GError **error);
bool store_dump(const struct store *store, const char *label, GError **error);

/* Publishes the listed files as one profile at `path`, or with null at the recording's own. A
 * snapshot leaves the images in place; a later profile replaces it without keeping it. */
bool store_publish(struct store *store, char **files, const char *path, bool is_snapshot,
                   GError **error);
