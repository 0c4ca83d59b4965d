#include "record/store.h"

#include "base/file_pattern.h"
#include "engine/engine.h"
#include "profile/merge.h"
#include "profile/publish.h"
#include "profile/writer.h"

#include <unistd.h>

#define SNAPSHOT_SUFFIX ".snapshot"

bool store_init(struct store *store, const char *pattern, GError **error)
{
    if (!pattern)
        return true;
    store->path = file_pattern_expand(pattern, getpid(), error);
    store->folder = store->path ? profile_staging_create(store->path, error) : NULL;
    return store->folder != NULL;
}

void store_name(struct store *store, const char *pattern, pid_t pid)
{
    g_free(store->path);
    store->path = pattern ? file_pattern_expand(pattern, pid, NULL) : NULL;
}

void store_deinit(struct store *store)
{
    g_clear_pointer(&store->folder, profile_staging_destroy);
    g_clear_pointer(&store->path, g_free);
}

char *store_snapshot_path(const struct store *store, unsigned engine)
{
    return g_strdup_printf("%s/%010u" SNAPSHOT_SUFFIX, store->folder, engine);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list(const struct store *store, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(store->folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(store->folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

char **store_list(const struct store *store)
{
    GPtrArray *paths = list(store, SNAPSHOT_SUFFIX);
    g_ptr_array_extend_and_steal(paths, list(store, IMAGE_SUFFIX));
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, false);
}

void store_drop_snapshots(const struct store *store)
{
    g_autoptr(GPtrArray) paths = list(store, SNAPSHOT_SUFFIX);
    for (size_t i = 0; i < paths->len; i++)
        unlink(paths->pdata[i]);
}

bool store_zero(const struct store *store, GError **error)
{
    g_autoptr(GPtrArray) paths = list(store, IMAGE_SUFFIX);
    for (size_t i = 0; i < paths->len; i++)
        if (!profile_zero_rest(paths->pdata[i], error))
            return false;
    return true;
}

bool store_dump(const struct store *store, const char *label, GError **error)
{
    g_autoptr(GPtrArray) paths = list(store, IMAGE_SUFFIX);
    for (size_t i = 0; i < paths->len; i++)
        if (!profile_dump_rest(paths->pdata[i], label, CONTROL_CAUSE, error))
            return false;
    return true;
}

bool store_publish(struct store *store, char **files, const char *path, bool is_snapshot,
                   GError **error)
{
    if (!files[0])
        return fail(error, "there is no profile to save%s",
                    is_snapshot ? " yet" : ": its files were removed while the program ran");
    g_autofree char *merged = g_build_filename(store->folder, "merged", NULL);
    unlink(merged);
    bool can_move = !files[1] && (!is_snapshot || g_str_has_suffix(files[0], SNAPSHOT_SUFFIX));
    if (!can_move && !profile_merge(merged, (const char *const *)files, error))
        return false;
    const char *profile = can_move ? files[0] : merged;
    if (path)
        return profile_publish(profile, path, error);
    if (!(store->holds_snapshot ? profile_republish : profile_publish)(profile, store->path, error))
        return false;
    store->holds_snapshot = is_snapshot;
    return true;
}
