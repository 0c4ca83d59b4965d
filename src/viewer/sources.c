#include "viewer/sources.h"

#include "base/text.h"

#include <string.h>

#define CONTEXT_LINES 20
#define LONGEST_LINE 400
#define RUN_SIZE 32

struct source {
    const GPtrArray *lines; /* null if the profile has no text */
    bool *kept;             /* for each line */
};

struct sources {
    struct encoder *encoder;
    struct source *files; /* parallel to the dictionary of files */
    size_t room;
};

/* A new string only if the line has to be cut. */
static char *cut_line(const char *line)
{
    return strlen(line) > LONGEST_LINE ? text_cut_end(line, LONGEST_LINE) : NULL;
}

/* Keeps the lines from `first` up to `end`, counted from 0, if they all fit. */
static void keep(struct sources *sources, struct source *source, size_t first, size_t end)
{
    size_t size = 0;
    for (size_t i = first; i < end && size <= sources->room; i++) {
        if (source->kept[i])
            continue;
        g_autofree char *cut = cut_line(source->lines->pdata[i]);
        size += encoded_size(cut ?: source->lines->pdata[i]) + (size ? 0 : RUN_SIZE);
    }
    if (size > sources->room)
        return;
    sources->room -= size;
    memset(source->kept + first, true, end - first);
}

static void keep_around_places(struct sources *sources, size_t context)
{
    const struct dictionary *dictionaries = sources->encoder->dictionaries;
    const GPtrArray *places = dictionaries[DICTIONARY_PLACES].keys;
    for (size_t i = 0; i < places->len; i++) {
        const struct location *place = places->pdata[i];
        size_t number = GPOINTER_TO_SIZE(
            g_hash_table_lookup(dictionaries[DICTIONARY_FILES].indices, place->file));
        struct source *source = number ? &sources->files[number - 1] : NULL;
        if (!source || !source->lines || place->line < 1 || place->line > source->lines->len)
            continue;
        size_t line = place->line - 1;
        keep(sources, source, line - MIN(line, context),
             MIN(line + context + 1, source->lines->len));
    }
}

static json_object *encode_runs(const struct source *source)
{
    json_object *runs = json_object_new_array();
    size_t count = source->lines ? source->lines->len : 0;
    for (size_t line = 0; line < count; line++) {
        if (!source->kept[line])
            continue;
        size_t first = line;
        g_autoptr(GString) text = g_string_new(NULL);
        for (; line < count && source->kept[line]; line++) {
            g_autofree char *cut = cut_line(source->lines->pdata[line]);
            g_string_append(text, line > first ? "\n" : "");
            g_string_append(text, cut ?: source->lines->pdata[line]);
        }
        json_object *run = json_object_new_object();
        json_object_object_add(run, "first", json_object_new_uint64(first + 1));
        json_object_object_add(run, "text", json_object_new_string(text->str));
        json_object_array_add(runs, run);
    }
    return runs;
}

void encode_sources(struct encoder *encoder, size_t budget)
{
    const struct dictionary *files = &encoder->dictionaries[DICTIONARY_FILES];
    size_t count = files->keys->len;
    g_autofree struct source *all = g_new0(struct source, count);
    struct sources sources = {encoder, all, budget};
    for (size_t i = 0; i < count; i++) {
        all[i].lines = profile_source(encoder->query->profile, files->keys->pdata[i]);
        all[i].kept = all[i].lines ? g_new0(bool, all[i].lines->len + 1) : NULL;
    }

    keep_around_places(&sources, 0);
    keep_around_places(&sources, CONTEXT_LINES);
    for (size_t i = 0; i < count; i++) {
        if (all[i].lines)
            keep(&sources, &all[i], 0, all[i].lines->len);
        json_object_object_add(json_object_array_get_idx(files->entries, i), "runs",
                               encode_runs(&all[i]));
        g_free(all[i].kept);
    }
}
