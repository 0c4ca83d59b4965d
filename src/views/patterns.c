#include "views/patterns.h"

#include "base/glob.h"
#include "base/text.h"

struct pattern {
    const char *glob;
    enum mark mark;
    bool matched;
    int64_t line; /* of a glob such as "file.c:12", or 0 */
};

struct patterns {
    GArray *list;
    GHashTable *name_marks, *path_marks; /* the answers so far */
};

static void add_patterns(struct patterns *patterns, char *const *globs, enum mark mark)
{
    for (; globs && *globs; globs++) {
        struct pattern pattern = {.glob = *globs, .mark = mark};
        const char *colon = strrchr(*globs, ':');
        if (colon)
            g_ascii_string_to_signed(colon + 1, 10, 1, G_MAXINT, &pattern.line, NULL);
        g_array_append_val(patterns->list, pattern);
    }
}

struct patterns *patterns_create(char *const *focus, char *const *ignore)
{
    struct patterns *patterns = g_new0(struct patterns, 1);
    patterns->list = g_array_new(FALSE, FALSE, sizeof(struct pattern));
    patterns->name_marks = g_hash_table_new(NULL, NULL);
    patterns->path_marks = g_hash_table_new(NULL, NULL);
    add_patterns(patterns, focus, MARK_FOCUS);
    add_patterns(patterns, ignore, MARK_IGNORE);
    return patterns;
}

void patterns_destroy(struct patterns *patterns)
{
    if (!patterns)
        return;
    g_array_unref(patterns->list);
    g_hash_table_unref(patterns->name_marks);
    g_hash_table_unref(patterns->path_marks);
    g_free(patterns);
}

static unsigned mark(struct patterns *patterns, GHashTable *answers, const char *text,
                     bool (*matches)(const char *glob, const char *text))
{
    if (!text || patterns->list->len == 0)
        return 0;
    void *answer;
    if (g_hash_table_lookup_extended(answers, text, NULL, &answer))
        return GPOINTER_TO_UINT(answer);
    unsigned marks = 0;
    for (size_t i = 0; i < patterns->list->len; i++) {
        struct pattern *pattern = &g_array_index(patterns->list, struct pattern, i);
        if (matches(pattern->glob, text)) {
            pattern->matched = true;
            marks |= pattern->mark;
        }
    }
    g_hash_table_insert(answers, (char *)text, GUINT_TO_POINTER(marks));
    return marks;
}

unsigned patterns_mark_name(struct patterns *patterns, const char *name)
{
    return mark(patterns, patterns->name_marks, name, glob_matches_name);
}

unsigned patterns_mark_path(struct patterns *patterns, const char *path)
{
    return mark(patterns, patterns->path_marks, path, glob_matches_path);
}

unsigned patterns_mark_line(struct patterns *patterns, const char *path, int64_t line)
{
    unsigned marks = 0;
    for (size_t i = 0; path && i < patterns->list->len; i++) {
        struct pattern *pattern = &g_array_index(patterns->list, struct pattern, i);
        if (pattern->line != line)
            continue;
        g_autofree char *place = g_strdup_printf("%s:%" G_GINT64_FORMAT, path, line);
        if (glob_matches_path(pattern->glob, place)) {
            pattern->matched = true;
            marks |= pattern->mark;
        }
    }
    return marks;
}

char *explain_absence(const char *glob, const struct profile *profile)
{
    g_autofree char *scoped = g_strconcat("*::", glob, NULL);
    g_autofree bool *named = g_new0(bool, profile->function_count);
    const char *in_scope = NULL;
    for (size_t i = 0; i < profile->function_count; i++) {
        const char *name = profile->functions[i].name;
        named[i] = (name && glob_matches_name(glob, name)) ||
                   g_strcmp0(glob, profile->functions[i].symbol) == 0;
        if (name && !in_scope && glob_matches_name(scoped, name))
            in_scope = name;
    }

    const struct profile_place *inlined = NULL;
    for (size_t i = 0; i < profile->place_count; i++) {
        const struct profile_place *place = &profile->places[i];
        if (named[place->host - profile->functions])
            return NULL;
        if (!inlined && named[place->function - profile->functions])
            inlined = place;
    }
    if (inlined) {
        g_autofree char *host = name_without_parameters(inlined->host->name ?: "its callers");
        return g_strdup_printf(": the function exists only inlined, for one in %s; `bandsaw report "
                               "lines --by function` shows inlined functions",
                               host);
    }
    if (!in_scope)
        return g_strdup("");
    g_autofree char *example = name_without_parameters(in_scope);
    return g_strdup_printf("; '%s' would match %s", scoped, example);
}

GPtrArray *patterns_warnings(const struct patterns *patterns, const struct profile *profile)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < patterns->list->len; i++) {
        const struct pattern *pattern = &g_array_index(patterns->list, struct pattern, i);
        if (pattern->matched)
            continue;
        g_autofree char *reason =
            explain_absence(pattern->glob, profile)
                ?: g_strdup(": the function is in the profile, but has nothing in this report");
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s '%s' matches nothing%s",
                                        pattern->mark == MARK_FOCUS ? "--focus" : "--ignore",
                                        pattern->glob, reason));
    }
    return warnings;
}
