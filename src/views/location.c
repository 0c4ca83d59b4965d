#include "views/location.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

/* The places' locations come first, then those of the functions. */
struct locations {
    const struct profile *profile;
    struct location *all;
    const struct location **canonical; /* for each of `all`, the first that is no different */
};

static struct location locate_function(const struct profile_function *function)
{
    return (struct location){
        .grain = GRAIN_FUNCTION,
        .file = function->file,
        .line = NO_NUMBER,
        .function = function,
        .binary = function->binary,
        .binary_offset = function->file->path ? NO_NUMBER : function->binary_offset,
        .own = function->file->path ? function->file->own : function->binary->own,
    };
}

static void widen_to_file(const struct profile *profile, struct location *location)
{
    location->grain = GRAIN_FILE;
    location->line = location->binary_offset = NO_NUMBER;
    /* A writer that is no code has only its name. */
    if (location->file->path || location->binary->path)
        location->function = profile->functions;
}

static struct location locate_place(const struct profile *profile,
                                    const struct profile_place *place, enum grain grain)
{
    struct location location = {
        .grain = GRAIN_LINE,
        .file = place->file,
        .line = place->line,
        .function = place->function,
        .binary = place->binary,
        .binary_offset = place->line == NO_NUMBER ? place->binary_offset : NO_NUMBER,
    };
    if (grain == GRAIN_FUNCTION)
        location = locate_function(place->function);
    else if (grain == GRAIN_FILE)
        widen_to_file(profile, &location);
    location.via = place->via;
    location.own = place->own;
    return location;
}

static bool is_named_by_source(const struct location *location)
{
    return location->grain == GRAIN_FILE ? location->file->path != NULL
                                         : location->line != NO_NUMBER;
}

static int compare_functions(const struct location *a, const struct location *b)
{
    return compare_texts(a->binary->path, b->binary->path)       ?:
           compare_texts(a->function->name, b->function->name)   ?:
           compare_numbers(a->function->line, b->function->line) ?:
           compare_numbers(a->binary_offset, b->binary_offset);
}

static int compare_code(const struct location *a, const struct location *b)
{
    return compare_texts(a->file->path, b->file->path) ?: compare_numbers(a->line, b->line) ?:
           is_named_by_source(a) ? 0 : compare_functions(a, b);
}

static int compare_identities(const struct location *a, const struct location *b)
{
    return compare_code(a, b) ?: compare_texts(a->via, b->via);
}

static int compare_wholly(const void *left, const void *right)
{
    const struct location *a = *(struct location *const *)left;
    const struct location *b = *(struct location *const *)right;
    return compare_identities(a, b) ?: compare_functions(a, b) ?: b->own - a->own;
}

bool location_same_code(const struct location *a, const struct location *b)
{
    return a->identity == b->identity || (a->via != b->via && compare_code(a, b) == 0);
}

struct locations *locations_create(const struct profile *profile, enum grain grain)
{
    size_t count = profile->place_count + (grain == GRAIN_LINE ? 0 : profile->function_count);
    struct locations *locations = g_new0(struct locations, 1);
    locations->profile = profile;
    locations->all = g_new(struct location, count);
    locations->canonical = g_new(const struct location *, count);

    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(count);
    for (size_t i = 0; i < count; i++) {
        struct location *location = &locations->all[i];
        if (i < profile->place_count) {
            *location = locate_place(profile, &profile->places[i], grain);
        } else {
            *location = locate_function(&profile->functions[i - profile->place_count]);
            if (grain == GRAIN_FILE)
                widen_to_file(profile, location);
        }
        g_ptr_array_add(sorted, location);
    }
    g_ptr_array_sort(sorted, compare_wholly);

    struct location *first = NULL;
    for (size_t i = 0; i < count; i++) {
        struct location *location = sorted->pdata[i];
        bool same = first && compare_identities(first, location) == 0;
        location->identity = same ? first->identity : i;
        if (!same || compare_wholly(&first, &location) != 0)
            first = location;
        locations->canonical[location - locations->all] = first;
    }
    return locations;
}

void locations_destroy(struct locations *locations)
{
    if (!locations)
        return;
    g_free(locations->all);
    g_free(locations->canonical);
    g_free(locations);
}

const struct location *locations_of_place(const struct locations *locations,
                                          const struct profile_place *place)
{
    return locations->canonical[place - locations->profile->places];
}

const struct location *locations_of_function(const struct locations *locations,
                                             const struct profile_function *function)
{
    const struct profile *profile = locations->profile;
    return locations->canonical[profile->place_count + (function - profile->functions)];
}

char *location_where(const struct location *location)
{
    if (location->line != NO_NUMBER)
        return g_strdup_printf("%s:%" PRId64, location->file->short_path, location->line);
    if (location->file->path)
        return g_strdup(location->file->short_path);
    return g_strdup(location->binary->path ? path_base_name(location->binary->path) : "");
}

char *location_name(const struct location *location)
{
    if (location->function->name)
        return g_strdup(location->function->name);
    if (location->binary_offset != NO_NUMBER)
        return g_strdup_printf("0x%" PRIx64, location->binary_offset);
    return g_strdup(location->file->path || location->binary->path ? "" : "[unknown]");
}

static char *take_printable(char *text)
{
    g_autofree char *original = text;
    return text_printable(original);
}

struct location_words location_words(const struct location *location, int width)
{
    g_autofree char *where = take_printable(location_where(location));
    g_autofree char *name = take_printable(location_name(location));
    g_autofree char *via = text_printable(location->via ? location->via : "");
    int room = width - (*where && *name ? 1 : 0) - (*via ? (int)strlen(" via ") : 0);

    /* Each word gets what the others leave, and a fixed share at the least. */
    struct location_words words;
    int names = text_width(name) + text_width(via);
    words.where = text_cut_start(where, MAX(room - names, room * 3 / 5));
    room -= text_width(words.where);
    words.via = text_shorten_name(via, MAX(room - text_width(name), room / 2));
    words.name = text_shorten_name(name, room - text_width(words.via));
    return words;
}

void location_words_deinit(struct location_words *words)
{
    g_free(words->where);
    g_free(words->name);
    g_free(words->via);
}

char *location_describe(const struct location *location, int width)
{
    g_auto(LocationWords) words = location_words(location, width);
    return g_strconcat(words.where, *words.where && *words.name ? " " : "", words.name,
                       *words.via ? " via " : "", words.via, NULL);
}
