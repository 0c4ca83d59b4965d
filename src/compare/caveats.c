#include "compare/caveats.h"

#include "base/text.h"
#include "base/units.h"
#include "compare/sides.h"

#define COMMAND_WIDTH 60

/* What the selected parts of a profile amount to. */
struct run {
    const struct profile *profile;
    const struct profile_process *first, *incomplete;
    int64_t processes, threads, dumps;
    bool has_lines;
};

static struct run describe_run(const struct query *query)
{
    const struct profile *profile = query->profile;
    struct run run = {.profile = profile, .first = profile->processes};
    g_autofree bool *seen = g_new0(bool, profile->process_count);
    for (size_t i = 1; i < profile->part_count; i++) {
        const struct profile_part *part = &profile->parts[i];
        if (!query_has_part(query, part))
            continue;
        run.dumps += part->number != NO_NUMBER;
        seen[part->process - profile->processes] = true;
    }
    for (size_t i = 1; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        if (!seen[i])
            continue;
        if (run.processes++ == 0)
            run.first = process;
        if (!process->complete && !run.incomplete)
            run.incomplete = process;
        run.threads = add_counts(run.threads, process->threads);
    }
    for (size_t i = 1; i < profile->binary_count; i++)
        run.has_lines |= profile->binaries[i].own && profile->binaries[i].has_lines;
    return run;
}

static void compare_texts_of(GPtrArray *caveats, const char *what, const char *old_text,
                             const char *new_text)
{
    if (g_strcmp0(old_text, new_text) == 0)
        return;
    g_autofree char *old_whole = text_printable(old_text ?: "");
    g_autofree char *new_whole = text_printable(new_text ?: "");
    g_autofree char *old_start = text_cut_end(old_whole, COMMAND_WIDTH);
    g_autofree char *new_start = text_cut_end(new_whole, COMMAND_WIDTH);
    g_ptr_array_add(caveats, g_strdup_printf("the runs differ in %s: '%s' before, '%s' now", what,
                                             old_start, new_start));
}

static bool compare_counts_of(GPtrArray *caveats, const char *what, int64_t old_count,
                              int64_t new_count)
{
    if (old_count != new_count)
        g_ptr_array_add(caveats,
                        g_strdup_printf("the runs differ in their number of %s: %s before, %s now",
                                        what, format_count(old_count).text,
                                        format_count(new_count).text));
    return old_count == new_count;
}

/* The command from the program's base name on, since a build folder may move. */
static const char *without_folder(const char *command)
{
    if (!command)
        return NULL;
    bool quoted = *command == '\'';
    const char *slash = memrchr(command, '/', strcspn(command + quoted, quoted ? "'" : " "));
    return slash ? slash + 1 : command;
}

static bool has_setting(const struct profile *profile, const char *key)
{
    for (size_t i = 0; i < profile->setting_count; i++)
        if (profile->settings[i].key == key)
            return true;
    return false;
}

/* Where the analyses differ, a setting that only one run has is most likely theirs. */
static void compare_settings(GPtrArray *caveats, const struct profile *before,
                             const struct profile *after)
{
    bool same_analyses = profile_setting(before, "analyses") == profile_setting(after, "analyses");
    const struct profile *profiles[SIDES] = {before, after};
    for (int side = 0; side < SIDES; side++)
        for (size_t i = 0; i < profiles[side]->setting_count; i++) {
            const char *key = profiles[side]->settings[i].key;
            bool is_due = has_setting(profiles[!side], key) ? side == SIDE_OLD : same_analyses;
            if (!is_due || g_str_equal(key, "command"))
                continue;
            g_autofree char *what = g_strdup_printf("the setting %s", key);
            compare_texts_of(caveats, what, profile_setting(before, key),
                             profile_setting(after, key));
        }
}

GPtrArray *caveats_find(const struct query *old_query, const struct query *new_query)
{
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    const struct run runs[SIDES] = {describe_run(old_query), describe_run(new_query)};
    const struct run *old = &runs[SIDE_OLD], *new = &runs[SIDE_NEW];
    compare_texts_of(caveats, "their command", without_folder(old->first->command),
                     without_folder(new->first->command));
    compare_texts_of(caveats, "architecture", old->first->architecture, new->first->architecture);
    if (compare_counts_of(caveats, "processes", old->processes, new->processes))
        compare_counts_of(caveats, "threads", old->threads, new->threads);
    compare_counts_of(caveats, "dumps", old->dumps, new->dumps);
    compare_settings(caveats, old->profile, new->profile);
    for (const struct run *run = runs; run < runs + SIDES; run++) {
        if (run->incomplete)
            g_ptr_array_add(caveats, g_strdup_printf("%s is incomplete: %s", run->profile->path,
                                                     run->incomplete->note ?: "events were lost"));
        if (!run->has_lines && old->has_lines != new->has_lines)
            g_ptr_array_add(caveats,
                            g_strdup_printf("%s has no line information for its own code, so lines "
                                            "cannot match; compare --by function",
                                            run->profile->path));
    }
    return caveats;
}
