#include "compare/matcher.h"

#include "base/tally.h"
#include "base/text.h"
#include "compare/line_map.h"
#include "compare/path_pairs.h"

/* What matching locations have in common. It has no padding, and its strings are interned. */
struct match_key {
    const char *path; /* of the file or, without source, the binary; null for a unique function */
    const char *function;
    const char *via;
    int64_t position; /* a line, minus a line that was removed, or an offset in a binary */
    int64_t grain;
};

struct matcher {
    struct profile *profiles[SIDES];
    struct path_pairs paths;
    GHashTable *functions[SIDES]; /* by name; null for a name that several files use */
    GHashTable *new_files;        /* by path */
    GHashTable *rebuilt;          /* the paths of binaries whose build id changed */
    GHashTable *line_maps;        /* by old file */
    GHashTable *identities;       /* by struct match_key, from 1 */
    struct tally translations;    /* from a location's address to that of its translation */
    GHashTable *old_places;       /* by "sum.c:12"; null until needed */
    GHashTable *new_texts;        /* by old text */
};

static const char *home_of(const struct profile_function *function)
{
    return function->file->path ?: function->binary->path;
}

static void index_side(struct matcher *matcher, enum side side)
{
    const struct profile *profile = matcher->profiles[side];
    for (size_t i = 1; i < profile->file_count; i++)
        path_pairs_offer(&matcher->paths, side, profile->files[i].path);
    for (size_t i = 1; i < profile->binary_count; i++)
        path_pairs_offer(&matcher->paths, side, profile->binaries[i].path);
    for (const struct profile_object *it = profile->objects + 1;
         it < profile->objects + profile->object_count; it++) {
        path_pairs_offer(&matcher->paths, side, it->defined_in);
        if (g_path_is_absolute(it->name)) /* a mapped file */
            path_pairs_offer(&matcher->paths, side, it->name);
    }

    GHashTable *functions = matcher->functions[side] = g_hash_table_new(NULL, NULL);
    for (size_t i = 1; i < profile->function_count; i++) {
        struct profile_function *function = &profile->functions[i];
        void *first;
        if (!function->name)
            continue;
        if (!g_hash_table_lookup_extended(functions, function->name, NULL, &first))
            g_hash_table_insert(functions, (char *)function->name, function);
        else if (first && home_of(first) != home_of(function))
            g_hash_table_insert(functions, (char *)function->name, NULL);
    }
}

/* The new profile's function of this name, if on each side only one file has such a function. */
static const struct profile_function *unique_namesake(const struct matcher *matcher,
                                                      const char *name)
{
    return g_hash_table_lookup(matcher->functions[SIDE_OLD], name)
               ? g_hash_table_lookup(matcher->functions[SIDE_NEW], name)
               : NULL;
}

static void pair_renamed_paths(struct matcher *matcher)
{
    const struct profile *profile = matcher->profiles[SIDE_OLD];
    for (size_t i = 1; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        const struct profile_function *namesake = unique_namesake(matcher, function->name);
        if (!namesake)
            continue;
        path_pairs_suggest(&matcher->paths, function->file->path, namesake->file->path);
        path_pairs_suggest(&matcher->paths, function->binary->path, namesake->binary->path);
    }
}

static void index_new_profile(struct matcher *matcher)
{
    const struct profile *old = matcher->profiles[SIDE_OLD], *new = matcher->profiles[SIDE_NEW];
    for (size_t i = 1; i < new->file_count; i++)
        g_hash_table_insert(matcher->new_files, (char *)new->files[i].path, &new->files[i]);

    g_autoptr(GHashTable) build_ids = g_hash_table_new(NULL, NULL);
    for (size_t i = 1; i < new->binary_count; i++)
        g_hash_table_insert(build_ids, (char *)new->binaries[i].path,
                            (char *)new->binaries[i].build_id);
    for (size_t i = 1; i < old->binary_count; i++) {
        const char *path = path_pairs_translate(&matcher->paths, SIDE_OLD, old->binaries[i].path);
        void *build_id;
        if (g_hash_table_lookup_extended(build_ids, path, NULL, &build_id) &&
            build_id != old->binaries[i].build_id)
            g_hash_table_add(matcher->rebuilt, (char *)path);
    }
}

struct matcher *matcher_create(struct profile *old_profile, struct profile *new_profile)
{
    struct matcher *matcher = g_new(struct matcher, 1);
    *matcher = (struct matcher){
        .profiles = {old_profile, new_profile},
        .new_files = g_hash_table_new(NULL, NULL),
        .rebuilt = g_hash_table_new(NULL, NULL),
        .line_maps = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .identities =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .new_texts = g_hash_table_new(NULL, NULL),
    };
    tally_init(&matcher->translations);
    path_pairs_init(&matcher->paths);
    for (int side = 0; side < SIDES; side++)
        index_side(matcher, side);
    path_pairs_match(&matcher->paths);
    pair_renamed_paths(matcher);
    index_new_profile(matcher);
    return matcher;
}

void matcher_destroy(struct matcher *matcher)
{
    if (!matcher)
        return;
    path_pairs_deinit(&matcher->paths);
    for (int side = 0; side < SIDES; side++)
        g_hash_table_unref(matcher->functions[side]);
    g_hash_table_unref(matcher->new_files);
    g_hash_table_unref(matcher->rebuilt);
    g_hash_table_unref(matcher->line_maps);
    g_hash_table_unref(matcher->identities);
    for (struct tally_entry *entry = NULL; (entry = tally_next(&matcher->translations, entry));)
        g_free(GSIZE_TO_POINTER(entry->value));
    tally_deinit(&matcher->translations);
    g_clear_pointer(&matcher->old_places, g_hash_table_unref);
    g_hash_table_unref(matcher->new_texts);
    g_free(matcher);
}

/* The number that an old line has in `new_file`, or 0 if it is gone. */
static int64_t follow_line(struct matcher *matcher, const struct location *old,
                           const struct profile_file *new_file)
{
    const GPtrArray *before = profile_source(matcher->profiles[SIDE_OLD], old->file);
    const GPtrArray *after = profile_source(matcher->profiles[SIDE_NEW], new_file);
    if (before && after && old->line <= before->len) {
        unsigned *map = g_hash_table_lookup(matcher->line_maps, old->file);
        if (!map) {
            map = line_map_create(before, after);
            g_hash_table_insert(matcher->line_maps, (void *)old->file, map);
        }
        return map[old->line];
    }
    const struct profile_function *function = old->function;
    const struct profile_function *namesake = unique_namesake(matcher, function->name);
    if (!namesake || namesake->file->path != new_file->path || function->file != old->file ||
        namesake->line <= 0 || function->line <= 0 || old->line < function->line)
        return old->line;
    /* Where functions share a name, such as closures, there is no telling which has moved. */
    if (function->line != ((const struct profile_function *)g_hash_table_lookup(
                               matcher->functions[SIDE_OLD], function->name))
                              ->line)
        return old->line;
    return add_counts(namesake->line, old->line - function->line);
}

/* Rewrites the location in terms of the new profile, and returns its key. */
static struct match_key rewrite(struct matcher *matcher, enum side side, struct location *location)
{
    const char *path = location->file->path ?: location->binary->path;
    struct match_key key = {.path = path_pairs_translate(&matcher->paths, side, path),
                            .via = location->via,
                            .grain = location->grain};
    const struct profile_file *new_file = side == SIDE_OLD && location->file->path
                                              ? g_hash_table_lookup(matcher->new_files, key.path)
                                              : NULL;
    if (location->line > 0) {
        int64_t line = new_file ? follow_line(matcher, location, new_file) : location->line;
        key.position = line ?: -location->line;
        location->line = line ?: NO_NUMBER;
    } else if (location->function->name) {
        key.function = location->function->name;
        if (unique_namesake(matcher, key.function))
            key.path = NULL;
    } else if (g_hash_table_contains(matcher->rebuilt, key.path)) {
        location->binary_offset = NO_NUMBER;
    } else {
        key.position = location->binary_offset;
    }
    if (new_file)
        location->file = new_file;
    return key;
}

const struct location *matcher_translate(struct matcher *matcher, enum side side,
                                         const struct location *location)
{
    if (!location)
        return NULL;
    uint64_t *known = tally_at(&matcher->translations, GPOINTER_TO_SIZE(location));
    if (*known)
        return GSIZE_TO_POINTER(*known);
    struct location *translated = g_memdup2(location, sizeof *location);
    *known = GPOINTER_TO_SIZE(translated);

    struct match_key key = rewrite(matcher, side, translated);
    g_autoptr(GBytes) bytes = g_bytes_new(&key, sizeof key);
    translated->identity = GPOINTER_TO_SIZE(g_hash_table_lookup(matcher->identities, bytes));
    if (!translated->identity) {
        translated->identity = g_hash_table_size(matcher->identities) + 1;
        g_hash_table_insert(matcher->identities, g_steal_pointer(&bytes),
                            GSIZE_TO_POINTER(translated->identity));
    }
    return translated;
}

static const struct profile_place *find_old_place(struct matcher *matcher, const char *name)
{
    const struct profile *profile = matcher->profiles[SIDE_OLD];
    if (!matcher->old_places) {
        matcher->old_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (struct profile_place *it = profile->places;
             it < profile->places + profile->place_count; it++)
            if (it->line > 0)
                g_hash_table_insert(
                    matcher->old_places,
                    g_strdup_printf("%s:%d", path_base_name(it->file->path), (int)it->line), it);
    }
    return g_hash_table_lookup(matcher->old_places, name);
}

/* Appends one line of an old text, in which a place may come last, after a space or an @. */
static void append_translated(struct matcher *matcher, GString *text, const char *line)
{
    const char *colon = strrchr(line, ':');
    for (const char *name = line; colon && g_ascii_isdigit(colon[1]) && name < colon; name++) {
        const struct profile_place *place =
            name > line && strchr(" @", name[-1]) ? find_old_place(matcher, name) : NULL;
        if (!place)
            continue;
        struct location location = {.binary = place->binary,
                                    .file = place->file,
                                    .function = place->function,
                                    .line = place->line};
        rewrite(matcher, SIDE_OLD, &location);
        g_string_append_len(text, line, name - line);
        if (location.line == NO_NUMBER)
            g_string_append_printf(text, "(old) %s", name);
        else
            g_string_append_printf(text, "%s:%" G_GINT64_FORMAT,
                                   path_base_name(location.file->path), location.line);
        return;
    }
    g_string_append(text, line);
}

const char *matcher_translate_text(struct matcher *matcher, enum side side, const char *text)
{
    if (side == SIDE_NEW || !text)
        return text;
    const char *translated = g_hash_table_lookup(matcher->new_texts, text);
    if (translated)
        return translated;
    translated = path_pairs_translate(&matcher->paths, side, text);
    if (translated == text && strchr(text, ':')) {
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        g_autoptr(GString) joined = g_string_new(NULL);
        for (char **line = lines; *line; line++)
            append_translated(matcher, g_string_append(joined, line > lines ? "\n" : ""), *line);
        translated = g_intern_string(joined->str);
    }
    g_hash_table_insert(matcher->new_texts, (char *)text, (char *)translated);
    return translated;
}
