#include "views/query.h"

#include "base/glob.h"
#include "views/patterns.h"

#include <string.h>

void selection_deinit(struct selection *selection)
{
    g_free(selection->part);
    g_free(selection->process);
    g_strfreev(selection->focus);
    g_strfreev(selection->ignore);
    g_free(selection->by);
    g_free(selection->sort);
    g_clear_pointer(&selection->options, g_hash_table_unref);
}

static bool is_number(const char *text, int64_t number)
{
    gint64 parsed;
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &parsed, NULL) && parsed == number;
}

bool query_has_process(const struct query *query, const struct profile_process *process)
{
    const char *wanted = query->selection->process;
    if (!wanted || g_str_equal(wanted, "all") || is_number(wanted, process->pid) ||
        glob_matches_name(wanted, process->command))
        return true;
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(process->command, NULL, &words, NULL) &&
           glob_matches_path(wanted, words[0]);
}

static bool is_wanted_part(const struct profile_part *part, const char *wanted, bool dumped)
{
    if (!wanted)
        return !dumped || part->number != NO_NUMBER;
    return g_str_equal(wanted, "all") || is_number(wanted, part->number) ||
           g_strcmp0(wanted, part->label) == 0 ||
           (g_str_equal(wanted, "rest") && part->number == NO_NUMBER);
}

static bool select_parts(struct query *query, GError **error)
{
    const struct profile *profile = query->profile;
    const struct selection *selection = query->selection;
    bool any_process = false, dumped = false, any_part = false;
    for (size_t i = 1; i < profile->process_count; i++)
        any_process |= query_has_process(query, &profile->processes[i]);
    if (selection->process && !any_process)
        return fail(error, "%s has no process '%s'; `bandsaw report summary` lists them",
                    profile->path, selection->process);

    for (size_t i = 1; i < profile->part_count; i++) {
        query->parts[i] = query_has_process(query, profile->parts[i].process);
        dumped |= query->parts[i] && profile->parts[i].number != NO_NUMBER;
    }
    for (size_t i = 1; i < profile->part_count; i++) {
        query->parts[i] &= is_wanted_part(&profile->parts[i], selection->part, dumped);
        any_part |= query->parts[i];
    }
    if (selection->part && !any_part)
        return fail(error, "%s has no part '%s'; `bandsaw report summary` lists them",
                    profile->path, selection->part);
    return true;
}

struct query *query_create(struct profile *profile, const struct selection *selection,
                           GError **error)
{
    g_autoptr(Query) query = g_new0(struct query, 1);
    query->profile = profile;
    query->selection = selection;
    query->parts = g_new0(bool, profile->part_count);
    query->patterns = patterns_create(selection->focus, selection->ignore);
    return select_parts(query, error) ? g_steal_pointer(&query) : NULL;
}

void query_destroy(struct query *query)
{
    if (!query)
        return;
    for (int grain = 0; grain < GRAIN_COUNT; grain++)
        locations_destroy(query->locations[grain]);
    patterns_destroy(query->patterns);
    g_free(query->parts);
    g_free(query);
}

const char *const *query_option_values(const struct query *query, const char *name)
{
    static const char *const none[] = {NULL};
    GHashTable *options = query->selection->options;
    const char *const *values = options ? g_hash_table_lookup(options, name) : NULL;
    return values ? values : none;
}

const char *query_option(const struct query *query, const char *name)
{
    const char *last = NULL;
    for (const char *const *value = query_option_values(query, name); *value; value++)
        last = *value;
    return last;
}

bool query_has_part(const struct query *query, const struct profile_part *part)
{
    return query->parts[part - query->profile->parts];
}

bool query_next(const struct query *query, struct scan *scan)
{
    while (scan_next(scan))
        if (query_has_part(query, profile_part(query->profile, scan_number(scan, 0))))
            return true;
    return false;
}

const struct profile_place *query_place(const struct query *query, struct scan *scan, int column)
{
    const struct profile_place *place = profile_place(query->profile, scan_number(scan, column));
    return query->selection->fold_inlined ? place->outermost : place;
}

static const struct locations *locations_at(struct query *query, enum grain grain)
{
    if (!query->locations[grain])
        query->locations[grain] = locations_create(query->profile, grain);
    return query->locations[grain];
}

const struct location *query_locate(struct query *query, const struct profile_place *place,
                                    enum grain grain)
{
    return locations_of_place(locations_at(query, grain), place);
}

const struct location *query_locate_function(struct query *query,
                                             const struct profile_function *function)
{
    return locations_of_function(locations_at(query, GRAIN_FUNCTION), function);
}

const struct location *query_locate_object(struct query *query, const struct profile_object *object)
{
    const struct profile_place *site = object->site;
    if (site->id)
        return query_locate(query, query->selection->fold_inlined ? site->outermost : site,
                            GRAIN_LINE);
    return object->function->id ? query_locate_function(query, object->function) : NULL;
}

static unsigned mark_code(struct query *query, const struct profile_function *function,
                          const struct profile_file *file, const struct profile_binary *binary)
{
    return patterns_mark_name(query->patterns, function->name) |
           patterns_mark_path(query->patterns, file->path) |
           patterns_mark_path(query->patterns, binary->path);
}

unsigned query_marks(struct query *query, const struct profile_place *place)
{
    if (!query->selection->focus && !query->selection->ignore)
        return 0;
    return mark_code(query, place->function, place->file, place->binary) |
           patterns_mark_line(query->patterns, place->file->path, place->line) |
           query_name_marks(query, place->via);
}

unsigned query_function_marks(struct query *query, const struct profile_function *function)
{
    return mark_code(query, function, function->file, function->binary);
}

unsigned query_name_marks(struct query *query, const char *name)
{
    return patterns_mark_name(query->patterns, name);
}

unsigned query_object_marks(struct query *query, const struct profile_object *object)
{
    if (!query->selection->focus && !query->selection->ignore)
        return 0;
    const char *type = object->type->name;
    bool has_keyword =
        type && (g_str_has_prefix(type, "struct ") || g_str_has_prefix(type, "union "));
    return query_name_marks(query, object->name) | query_name_marks(query, type) |
           query_name_marks(query, has_keyword ? g_intern_string(strchr(type, ' ') + 1) : NULL);
}

bool query_keeps(const struct query *query, unsigned marks)
{
    return !(marks & MARK_IGNORE) && (!query->selection->focus || marks & MARK_FOCUS);
}

const struct profile_place *query_next_place(struct query *query, struct scan *scan)
{
    while (query_next(query, scan)) {
        const struct profile_place *place = query_place(query, scan, 1);
        if (query_keeps(query, query_marks(query, place)))
            return place;
    }
    return NULL;
}

GPtrArray *query_warnings(const struct query *query)
{
    return patterns_warnings(query->patterns, query->profile);
}
