/* Finds the paths of two profiles that name the same file, though a folder has moved.
 *
 * All paths are interned and borrowed. No path is in two pairs. */
#pragma once

#include "compare/sides.h"

#include <glib.h>

struct path_pairs {
    GHashTable *unpaired[SIDES];
    GHashTable *new_paths; /* by old path */
};

void path_pairs_init(struct path_pairs *pairs);
void path_pairs_deinit(struct path_pairs *pairs);

/* Null is ignored. */
void path_pairs_offer(struct path_pairs *pairs, enum side side, const char *path);
/* Pairs equal paths, then those that share the most last components, unless that is ambiguous. */
void path_pairs_match(struct path_pairs *pairs);
/* Pairs two paths if both are still unpaired. */
void path_pairs_suggest(struct path_pairs *pairs, const char *old_path, const char *new_path);

/* What the new profile calls a path of either side; the path itself if it has no other name. */
const char *path_pairs_translate(const struct path_pairs *pairs, enum side side, const char *path);
