#include "profile/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(const char *path, int cause, GError **error)
{
    return fail(error, "cannot write %s: %s; choose another place with -o", path,
                g_strerror(cause));
}

/* What is at `path` now; a mode of 0 if there is nothing. */
static bool examine(const char *path, struct stat *status, GError **error)
{
    if (stat(path, status) == 0)
        return !S_ISDIR(status->st_mode) || fail_to_write(path, EISDIR, error);
    *status = (struct stat){0};
    return (errno == ENOENT && *path && !g_str_has_suffix(path, "/")) ||
           fail_to_write(path, errno, error);
}

static bool is_device_or_pipe(const struct stat *status)
{
    return status->st_mode && !S_ISREG(status->st_mode);
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. examine() has ruled out
 * a loop. */
static char *follow_links(const char *path)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target)
        return g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *next =
        g_build_filename(g_path_is_absolute(target) ? "/" : folder, target, NULL);
    return follow_links(next);
}

char *profile_staging_create(const char *path, GError **error)
{
    struct stat status;
    if (!examine(path, &status, error))
        return NULL;
    g_autofree char *target = follow_links(path);
    g_autofree char *parent =
        is_device_or_pipe(&status) ? g_strdup(g_get_tmp_dir()) : g_path_get_dirname(target);
    g_autofree char *absolute = realpath(parent, NULL);
    g_autofree char *folder = g_build_filename(absolute, ".bandsaw-XXXXXX", NULL);
    if (absolute && (!status.st_mode || access(path, W_OK) == 0) && g_mkdtemp(folder))
        return g_steal_pointer(&folder);
    fail_to_write(path, errno, error);
    return NULL;
}

void profile_staging_destroy(char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        unlink(file);
    }
    rmdir(folder);
    g_free(folder);
}

/* Waits until a file, or a folder's list of names, is on the disk. False leaves errno set. */
static bool make_durable(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool durable = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && durable;
}

static bool copy_into_device(const char *source, const char *path, GError **error)
{
    g_autoptr(GMappedFile) contents = g_mapped_file_new(source, false, error);
    if (!contents)
        return false;
    FILE *device = fopen(path, "we");
    if (!device)
        return fail_to_write(path, errno, error);
    size_t length = g_mapped_file_get_length(contents);
    bool written = fwrite(g_mapped_file_get_contents(contents), 1, length, device) == length;
    return (fclose(device) == 0 && written) || fail_to_write(path, errno, error);
}

/* For when a link or a rename is not possible. `path` changes in one step. */
static bool copy_over(const char *source, const char *path, mode_t mode, GError **error)
{
    g_autoptr(GMappedFile) contents = g_mapped_file_new(source, false, error);
    return contents &&
           g_file_set_contents_full(
               path, g_mapped_file_get_contents(contents), g_mapped_file_get_length(contents),
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, error);
}

/* Renaming would leave a moment with no profile at `path`. */
static bool keep_old(const char *path, const char *target, mode_t mode, GError **error)
{
    g_autofree char *old = g_strconcat(path, OLD_PROFILE_SUFFIX, NULL);
    if (unlink(old) != 0 && errno != ENOENT)
        return fail_to_write(old, errno, error);
    return link(target, old) == 0 || copy_over(target, old, mode, error);
}

static bool replace(const char *temporary, const char *path, const struct stat *status,
                    bool keeps_old, GError **error)
{
    g_autofree char *target = follow_links(path);
    /* A profile holds source text, so one that was made private stays so. */
    mode_t mode = status->st_mode ? status->st_mode & DEFFILEMODE : DEFFILEMODE;
    if (status->st_mode)
        chmod(temporary, mode);
    if (!make_durable(temporary))
        return fail_to_write(path, errno, error);
    if (keeps_old && status->st_size > 0 && !keep_old(path, target, mode, error))
        return false;
    if (rename(temporary, target) != 0)
        return errno == EXDEV ? copy_over(temporary, target, mode, error)
                              : fail_to_write(path, errno, error);
    /* If this fails, a power cut may bring back the old profile, which is allowed. */
    g_autofree char *folder = g_path_get_dirname(target);
    make_durable(folder);
    return true;
}

static bool publish(const char *temporary, const char *path, bool keeps_old, GError **error)
{
    struct stat status;
    if (!examine(path, &status, error))
        return false;
    bool published = is_device_or_pipe(&status)
                         ? copy_into_device(temporary, path, error)
                         : replace(temporary, path, &status, keeps_old, error);
    if (published)
        unlink(temporary);
    return published;
}

bool profile_publish(const char *temporary, const char *path, GError **error)
{
    return publish(temporary, path, true, error);
}

bool profile_republish(const char *temporary, const char *path, GError **error)
{
    return publish(temporary, path, false, error);
}
