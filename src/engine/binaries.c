#include "engine/binaries.h"

#include <sys/stat.h>

struct binaries {
    const struct debug_search *search;
    GHashTable *by_identity;
};

struct binaries *binaries_create(const struct debug_search *search)
{
    struct binaries *binaries = g_new(struct binaries, 1);
    binaries->search = search;
    binaries->by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)binary_close);
    return binaries;
}

void binaries_destroy(struct binaries *binaries)
{
    g_hash_table_unref(binaries->by_identity);
    g_free(binaries);
}

struct binary *binaries_open(struct binaries *binaries, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    g_autofree char *identity = g_strdup_printf(
        "%lu %ld.%ld %s", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path);
    void *binary;
    if (!g_hash_table_lookup_extended(binaries->by_identity, identity, NULL, &binary)) {
        binary = binary_open(path, binaries->search, NULL);
        g_hash_table_insert(binaries->by_identity, g_steal_pointer(&identity), binary);
    }
    return binary;
}
