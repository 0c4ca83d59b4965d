#include "compare/path_pairs.h"

#include "base/text.h"

#include <stdbool.h>

/* Files that agree in this many last components and no more are told apart only if equal. */
#define DEPTH_LIMIT 12

void path_pairs_init(struct path_pairs *pairs)
{
    for (int side = 0; side < SIDES; side++)
        pairs->unpaired[side] = g_hash_table_new(NULL, NULL);
    pairs->new_paths = g_hash_table_new(NULL, NULL);
}

void path_pairs_deinit(struct path_pairs *pairs)
{
    for (int side = 0; side < SIDES; side++)
        g_hash_table_unref(pairs->unpaired[side]);
    g_hash_table_unref(pairs->new_paths);
}

void path_pairs_offer(struct path_pairs *pairs, enum side side, const char *path)
{
    if (path)
        g_hash_table_add(pairs->unpaired[side], (char *)path);
}

void path_pairs_suggest(struct path_pairs *pairs, const char *old_path, const char *new_path)
{
    if (g_hash_table_contains(pairs->unpaired[SIDE_OLD], old_path) &&
        g_hash_table_remove(pairs->unpaired[SIDE_NEW], new_path)) {
        g_hash_table_remove(pairs->unpaired[SIDE_OLD], old_path);
        g_hash_table_insert(pairs->new_paths, (char *)old_path, (char *)new_path);
    }
}

/* From each ending to the one path that has it, or to null if several do. */
static GHashTable *index_endings(GHashTable *paths, int depth)
{
    GHashTable *endings = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, paths);
    for (void *path; g_hash_table_iter_next(&iterator, &path, NULL);) {
        char *ending = (char *)path_last_components(path, depth);
        g_hash_table_insert(endings, ending, g_hash_table_contains(endings, ending) ? NULL : path);
    }
    return endings;
}

static void match_endings(struct path_pairs *pairs, int depth)
{
    g_autoptr(GHashTable) old_paths = index_endings(pairs->unpaired[SIDE_OLD], depth);
    g_autoptr(GHashTable) new_paths = index_endings(pairs->unpaired[SIDE_NEW], depth);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, old_paths);
    for (void *ending, *path; g_hash_table_iter_next(&iterator, &ending, &path);)
        path_pairs_suggest(pairs, path, g_hash_table_lookup(new_paths, ending));
}

void path_pairs_match(struct path_pairs *pairs)
{
    match_endings(pairs, G_MAXINT);
    for (int depth = DEPTH_LIMIT; depth > 0; depth--)
        match_endings(pairs, depth);
}

const char *path_pairs_translate(const struct path_pairs *pairs, enum side side, const char *path)
{
    return (side == SIDE_OLD ? g_hash_table_lookup(pairs->new_paths, path) : NULL) ?: path;
}
