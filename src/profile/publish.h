/* Puts a finished profile in place, so that a kill or a power cut at any moment leaves either the
 * old profile or the new one there.
 *
 * An output that is a symbolic link stays one, and the file that it leads to is replaced. An output
 * that is a device or a pipe, such as /dev/null, is written into. */
#pragma once

#include "base/error.h"

#define OLD_PROFILE_SUFFIX ".old"

/* Makes a private folder to write the profile in, on the output's file system, and returns its
 * absolute path. Fails, so early, if a profile could not be saved at `path`. */
char *profile_staging_create(const char *path, GError **error);
/* Removes the folder with the files in it, and frees its name. */
void profile_staging_destroy(char *folder);
typedef char StagingFolder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StagingFolder, profile_staging_destroy)

/* Moves `temporary`, which may be on any file system, to `path`, and keeps what was there as
 * `path`.old. On failure, `temporary` and the file at `path` are as they were. */
bool profile_publish(const char *temporary, const char *path, GError **error);
/* Likewise, but drops what was there and leaves `path`.old alone. */
bool profile_republish(const char *temporary, const char *path, GError **error);
