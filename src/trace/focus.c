#include "trace/focus.h"

#include "base/arrays.h"
#include "base/glob.h"

enum choice {
    CHOICE_UNKNOWN,
    CHOICE_LEFT_OUT,
    CHOICE_KEPT
};

struct pattern {
    char *text;
    char *file; /* if the text is FILE:LINE or FILE:FIRST-LAST */
    uint64_t first_line, last_line;
    bool has_matched;
};

struct focus {
    struct pattern *patterns;
    size_t pattern_count;
    GArray *places, *uses; /* a choice in a byte for each id */
};

static struct pattern parse_pattern(const char *text)
{
    struct pattern pattern = {.text = g_strdup(text)};
    const char *colon = strrchr(text, ':');
    if (!colon || !g_ascii_isdigit(colon[1]))
        return pattern;
    char *rest;
    pattern.first_line = pattern.last_line = g_ascii_strtoull(colon + 1, &rest, 10);
    if (*rest == '-')
        pattern.last_line = g_ascii_strtoull(rest + 1, &rest, 10);
    if (!*rest)
        pattern.file = g_strndup(text, colon - text);
    return pattern;
}

struct focus *focus_create(const GPtrArray *patterns)
{
    struct focus *focus = g_new(struct focus, 1);
    *focus = (struct focus){
        .patterns = g_new(struct pattern, patterns->len),
        .pattern_count = patterns->len,
        .places = g_array_new(false, true, 1),
        .uses = g_array_new(false, true, 1),
    };
    for (size_t i = 0; i < patterns->len; i++)
        focus->patterns[i] = parse_pattern(patterns->pdata[i]);
    return focus;
}

void focus_destroy(struct focus *focus)
{
    if (!focus)
        return;
    for (size_t i = 0; i < focus->pattern_count; i++) {
        g_free(focus->patterns[i].text);
        g_free(focus->patterns[i].file);
    }
    g_free(focus->patterns);
    g_array_unref(focus->places);
    g_array_unref(focus->uses);
    g_free(focus);
}

void focus_forget_ids(struct focus *focus)
{
    g_array_set_size(focus->places, 0);
    g_array_set_size(focus->uses, 0);
}

static bool matches_name(const struct pattern *pattern, const char *name)
{
    return name && glob_matches_name(pattern->text, name);
}

static bool matches_path(const char *glob, const char *path)
{
    return glob && path && glob_matches_path(glob, path);
}

static bool matches_place(const struct pattern *pattern, const struct process *process, uint32_t id)
{
    const struct place *place = places_get(process->places, id);
    for (const struct source_position *at = place->position; at; at = at->inlined_at)
        if (matches_name(pattern, at->function->name) || matches_path(pattern->text, at->file) ||
            (matches_path(pattern->file, at->file) && at->line >= pattern->first_line &&
             at->line <= pattern->last_line))
            return true;
    return place->module && matches_path(pattern->text, place->module->path);
}

static bool matches_use(const struct pattern *pattern, const struct process *process, uint32_t id)
{
    const struct data_use *use = &g_array_index(process->uses, struct data_use, id);
    g_autofree char *both = use->object_name && use->field_name
                                ? g_strconcat(use->object_name, ".", use->field_name, NULL)
                                : NULL;
    return matches_name(pattern, use->object_name) || matches_name(pattern, use->field_name) ||
           matches_name(pattern, both);
}

typedef bool matcher(const struct pattern *pattern, const struct process *process, uint32_t id);

static inline bool keeps(struct focus *focus, GArray *choices, matcher *matches,
                         const struct process *process, uint32_t id)
{
    array_reach(choices, id);
    uint8_t *choice = &g_array_index(choices, uint8_t, id);
    if (*choice == CHOICE_UNKNOWN) {
        *choice = CHOICE_LEFT_OUT;
        for (size_t i = 0; i < focus->pattern_count; i++) {
            if (matches(&focus->patterns[i], process, id)) {
                focus->patterns[i].has_matched = true;
                *choice = CHOICE_KEPT;
            }
        }
    }
    return *choice == CHOICE_KEPT;
}

bool focus_has_place(struct focus *focus, const struct process *process, uint32_t place)
{
    return keeps(focus, focus->places, matches_place, process, place);
}

bool focus_has_use(struct focus *focus, const struct process *process, uint32_t use)
{
    return keeps(focus, focus->uses, matches_use, process, use);
}

GPtrArray *focus_unmatched(const struct focus *focus)
{
    GPtrArray *texts = g_ptr_array_new();
    for (size_t i = 0; i < focus->pattern_count; i++)
        if (!focus->patterns[i].has_matched)
            g_ptr_array_add(texts, focus->patterns[i].text);
    return texts;
}
