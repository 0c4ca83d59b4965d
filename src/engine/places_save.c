#include "engine/places.h"

#include "base/tally.h"

#include <sys/stat.h>

/* A larger file is no program text that anyone reads. */
#define MAX_SOURCE_SIZE (64 << 20)

struct saver {
    struct places *places;
    struct profile_writer *writer;
    GPtrArray *files;       /* paths, by id minus 1 */
    struct tally file_ids;  /* by path */
    struct tally own_files; /* by id */
    struct tally binaries;  /* the ids that have been saved */
};

static uint32_t file_id(struct saver *saver, const char *path, bool is_own)
{
    if (!path)
        return 0;
    uint64_t *id = tally_at(&saver->file_ids, (uintptr_t)path);
    if (!*id) {
        g_ptr_array_add(saver->files, (void *)path);
        *id = saver->files->len;
    }
    *tally_at(&saver->own_files, *id) |= is_own;
    return *id;
}

static uint32_t binary_id(struct saver *saver, struct module *module)
{
    if (!module)
        return 0;
    struct binary *binary = module->binary;
    if (!(*tally_at(&saver->binaries, module->id))++)
        profile_insert(saver->writer, "binaries", sql_integer(module->id), sql_text(module->path),
                       sql_text(binary ? binary_build_id(binary) : NULL),
                       sql_integer(places_is_own(saver->places, module, NULL)),
                       sql_integer(binary && binary_has_lines(binary)),
                       sql_text(binary ? binary_missing_debug_file(binary) : NULL));
    return module->id;
}

static void save_function(struct saver *saver, uint32_t id)
{
    const struct function *function = places_get_function(saver->places, id);
    const struct source_function *source = function->source;
    profile_insert(saver->writer, "functions", sql_integer(id),
                   sql_nonzero(binary_id(saver, function->module)), sql_text(source->name),
                   sql_text(source->symbol), sql_nonzero(file_id(saver, source->file, false)),
                   sql_nonzero(source->line), sql_nonzero(source->entry));
}

static void save_place(struct saver *saver, uint32_t id)
{
    const struct place *place = places_get(saver->places, id);
    const struct source_position *position = place->position;
    bool is_own = place->charged == id;
    profile_insert(saver->writer, "places", sql_integer(id),
                   sql_nonzero(binary_id(saver, place->module)), sql_integer(place->function),
                   sql_nonzero(file_id(saver, position->file, is_own)), sql_nonzero(position->line),
                   sql_nonzero(position->line ? 0 : position->function->entry),
                   sql_text(place->via), sql_nonzero(place->inlined_at), sql_integer(place->host),
                   sql_integer(is_own));
}

static void save_file(struct saver *saver, uint32_t id, bool with_source)
{
    const char *path = saver->files->pdata[id - 1];
    bool is_own = tally_get(&saver->own_files, id);
    g_autofree char *text = NULL;
    gsize length = 0;
    struct stat status;
    if (with_source && is_own && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size > 0 && status.st_size <= MAX_SOURCE_SIZE)
        g_file_get_contents(path, &text, &length, NULL);
    profile_insert(saver->writer, "files", sql_integer(id), sql_text(path), sql_integer(is_own),
                   sql_blob(text, length));
}

void places_save(struct places *places, struct profile_writer *writer, bool with_source)
{
    struct saver saver = {.places = places, .writer = writer, .files = g_ptr_array_new()};
    tally_init(&saver.file_ids);
    tally_init(&saver.own_files);
    tally_init(&saver.binaries);
    for (uint32_t id = 1; id < places_function_count(places); id++)
        save_function(&saver, id);
    for (uint32_t id = 1; id < places_count(places); id++)
        save_place(&saver, id);
    for (uint32_t id = 1; id <= saver.files->len; id++)
        save_file(&saver, id, with_source);
    g_ptr_array_unref(saver.files);
    tally_deinit(&saver.file_ids);
    tally_deinit(&saver.own_files);
    tally_deinit(&saver.binaries);
}
