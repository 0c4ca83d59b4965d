#include "scene.h"

#include <sqlite3.h>
#include <unistd.h>

#define ROOM (BATCH_CAPACITY + BATCH_SLACK)

/* The batch being filled. */
struct pending {
    struct batch batch;
    uint64_t address[ROOM];
    uint16_t shape[ROOM];
    uint32_t site[ROOM];
    uint32_t actor[ROOM];
    uint32_t run_exit[ROOM];
    uint16_t run_end[ROOM];
    struct mark marks[ROOM];
};

#define FOR_EACH_ANALYSIS(scene, hook, ...)                                                        \
    for (guint index = 0; index < (scene)->analyses->len; index++) {                               \
        struct analysis *analysis = (scene)->analyses->pdata[index];                               \
        if (analysis->kind->hook)                                                                  \
            analysis->kind->hook(analysis, ##__VA_ARGS__);                                         \
    }

static char *path_of(const struct scene *scene, const char *name)
{
    return g_build_filename(scene->folder, name, NULL);
}

static void free_values(void *values)
{
    g_ptr_array_unref(values);
}

struct scene *scene_create(void)
{
    static const struct ownership ownership;
    struct scene *scene = g_new0(struct scene, 1);
    scene->process = (struct process){
        .pid = 1,
        .is_first = true,
        .places = places_create(&ownership),
        .uses = g_array_set_size(g_array_new(false, true, sizeof(struct data_use)), 1),
        .messages = g_queue_new(),
    };
    code_init(&scene->process.code);
    scene->module = places_add_module(scene->process.places, "/scene/program", NULL, 0, true);
    scene->analyses = g_ptr_array_new();
    scene->part = 1;
    scene->names = g_ptr_array_new_null_terminated(1, NULL, true);
    scene->settings.options = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_values);
    scene->functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    scene->positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    struct pending *pending = scene->pending = g_new0(struct pending, 1);
    pending->batch = (struct batch){
        .thread = 1,
        .counting = true,
        .address = pending->address,
        .shape = pending->shape,
        .site = pending->site,
        .actor = pending->actor,
        .run_exit = pending->run_exit,
        .run_end = pending->run_end,
        .marks = pending->marks,
    };

    scene->folder = g_dir_make_tmp("bandsaw-test-XXXXXX", NULL);
    assert_non_null(scene->folder);
    g_autofree char *path = path_of(scene, "parts");
    scene->writer = profile_writer_create(path, NULL);
    assert_non_null(scene->writer);
    return scene;
}

static void forget_saved(struct scene *scene)
{
    g_clear_pointer(&scene->saved, sqlite3_close);
}

void scene_destroy(struct scene *scene)
{
    forget_saved(scene);
    FOR_EACH_ANALYSIS(scene, destroy)
    profile_writer_close(scene->writer, NULL);
    g_autofree char *parts = path_of(scene, "parts");
    g_autofree char *snapshot = path_of(scene, "snapshot");
    unlink(parts);
    unlink(snapshot);
    rmdir(scene->folder);

    places_destroy(scene->process.places);
    code_deinit(&scene->process.code);
    g_array_unref(scene->process.uses);
    g_queue_free_full(scene->process.messages, g_free);
    g_ptr_array_unref(scene->analyses);
    g_ptr_array_unref(scene->names);
    g_hash_table_unref(scene->settings.options);
    g_hash_table_unref(scene->functions);
    g_hash_table_unref(scene->positions);
    g_free(scene->pending);
    g_free(scene->folder);
    g_free(scene);
}

void scene_option(struct scene *scene, const char *name, const char *value)
{
    if (!g_hash_table_contains(scene->settings.options, name))
        g_hash_table_insert(scene->settings.options, (void *)name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(scene->settings.options, name), (void *)value);
}

struct analysis *scene_add_analysis(struct scene *scene, const struct analysis_kind *kind)
{
    g_ptr_array_add(scene->names, (void *)kind->name);
    scene->settings.analyses = (const char *const *)scene->names->pdata;
    assert_true(!kind->check || kind->check(&scene->settings, NULL));
    struct analysis *analysis = kind->create(&scene->process, &scene->settings);
    analysis->kind = kind;
    g_ptr_array_add(scene->analyses, analysis);
    return analysis;
}

static const struct source_function *source_of(struct scene *scene, const char *name)
{
    struct source_function *source = g_hash_table_lookup(scene->functions, name);
    if (!source) {
        name = g_intern_string(name);
        source = g_new(struct source_function, 1);
        *source = (struct source_function){
            .name = name, .symbol = name, .file = g_intern_string(SCENE_FILE), .line = 1};
        g_hash_table_insert(scene->functions, (void *)name, source);
    }
    return source;
}

uint32_t scene_function(struct scene *scene, const char *name)
{
    return places_function(scene->process.places, scene->module, source_of(scene, name));
}

uint32_t scene_inlined_place(struct scene *scene, const char *function, uint32_t line,
                             uint32_t caller)
{
    struct places *places = scene->process.places;
    g_autofree char *key = g_strdup_printf("%u %u %s", caller, line, function);
    struct source_position *position = g_hash_table_lookup(scene->positions, key);
    if (!position) {
        position = g_new(struct source_position, 1);
        *position = (struct source_position){
            .function = source_of(scene, function),
            .file = g_intern_string(SCENE_FILE),
            .line = line,
            .inlined_at = caller ? places_get(places, caller)->position : NULL,
        };
        g_hash_table_insert(scene->positions, g_steal_pointer(&key), position);
    }
    return places_intern(places, scene->module, position);
}

uint32_t scene_place(struct scene *scene, const char *function, uint32_t line)
{
    return scene_inlined_place(scene, function, line, 0);
}

static uint32_t append(GArray *table, const void *entry)
{
    return g_array_append_vals(table, entry, 1)->len - 1;
}

static uint32_t newest_block(const struct scene *scene)
{
    return scene->process.code.blocks->len - 1;
}

uint32_t scene_block(struct scene *scene, uint64_t address)
{
    struct code *code = &scene->process.code;
    return append(code->blocks, &(struct block){.module = scene->module,
                                                .first_instruction = code->instructions->len,
                                                .first_site = code->sites->len,
                                                .form.address = address});
}

uint32_t scene_instruction(struct scene *scene, uint32_t place, uint32_t length)
{
    struct code *code = &scene->process.code;
    struct block *block = code_block(code, newest_block(scene));
    const struct instruction *last = code_instruction(code, code->instructions->len - 1);
    uint64_t address =
        block->form.instructions++ ? last->address + last->length : block->form.address;
    return append(code->instructions,
                  &(struct instruction){.address = address, .place = place, .length = length});
}

uint32_t scene_site(struct scene *scene, uint16_t size, unsigned flags)
{
    struct code *code = &scene->process.code;
    struct block *block = code_block(code, newest_block(scene));
    uint32_t instruction = code->instructions->len - 1;
    block->form.accesses++;
    struct site site = {
        .form = {.size = size,
                 .element_size = (uint8_t)MIN(size, UINT8_MAX),
                 .instruction = block->form.instructions - 1,
                 .flags = flags,
                 .base_register = NO_REGISTER},
        .block = newest_block(scene),
        .instruction = instruction,
        .actor = actor_make(code_instruction(code, instruction)->place, false),
    };
    return append(code->sites, &site);
}

uint32_t scene_exit(struct scene *scene, enum exit_kind kind, uint64_t target)
{
    struct code *code = &scene->process.code;
    struct block *block = code_block(code, newest_block(scene));
    block->form.exits++;
    struct exit exit = {
        .form = {.target = {.offset = (int64_t)target, .word = !target},
                 .instructions = block->form.instructions - (kind == EXIT_REPEAT),
                 .accesses = block->form.accesses,
                 .kind = kind},
        .block = newest_block(scene),
    };
    return append(code->exits, &exit);
}

void scene_flush(struct scene *scene)
{
    struct batch *batch = &scene->pending->batch;
    batch->end_clock = scene->clock;
    if (batch->access_count || batch->run_count || batch->mark_count) {
        FOR_EACH_ANALYSIS(scene, consume, batch)
    }
    batch->start_clock = scene->clock;
    batch->access_count = batch->run_count = batch->mark_count = 0;
    batch->by_kernel = false;
    batch->use = NULL;
}

/* The batch, with room for one run, one mark and that many accesses. */
static struct batch *make_room(struct scene *scene, uint32_t accesses)
{
    struct batch *batch = &scene->pending->batch;
    forget_saved(scene);
    if (batch->access_count + accesses > BATCH_CAPACITY || batch->run_count == BATCH_CAPACITY ||
        batch->mark_count == BATCH_CAPACITY)
        scene_flush(scene);
    return batch;
}

static void add_access(struct pending *pending, uint32_t site, uint32_t actor, uint64_t address,
                       uint16_t shape)
{
    uint32_t index = pending->batch.access_count++;
    pending->address[index] = address;
    pending->shape[index] = shape;
    pending->site[index] = site;
    pending->actor[index] = actor;
}

void scene_access(struct scene *scene, uint32_t site, uint32_t actor, uint64_t address,
                  uint16_t shape)
{
    make_room(scene, 1);
    add_access(scene->pending, site, actor, address, shape);
}

void scene_run(struct scene *scene, uint32_t exit_id, const uint64_t *addresses)
{
    const struct code *code = &scene->process.code;
    struct exit *exit = code_exit(code, exit_id);
    struct batch *batch = make_room(scene, exit->form.accesses);
    for (uint32_t i = 0; i < exit->form.accesses; i++) {
        uint32_t id = code_block(code, exit->block)->first_site + i;
        struct site *site = code_site(code, id);
        if ((site->form.flags & ACCESS_GUARDED) && !addresses[i])
            site->skipped += batch->counting;
        else
            add_access(scene->pending, id, site->actor, addresses[i],
                       shape_make(site->form.size, site->form.flags & ACCESS_WRITE));
    }
    scene->pending->run_exit[batch->run_count] = exit_id;
    scene->pending->run_end[batch->run_count++] = batch->access_count;
    exit->runs += batch->counting;
    scene->clock += exit->form.instructions;
}

void scene_transfer(struct scene *scene, uint32_t actor, uint64_t address, uint16_t shape)
{
    scene_flush(scene);
    scene_access(scene, 0, actor, address, shape);
    scene->pending->batch.by_kernel = true;
    scene->pending->batch.kernel_place = actor_place(actor);
    scene_flush(scene);
}

void scene_mark(struct scene *scene, struct mark mark)
{
    struct batch *batch = make_room(scene, 0);
    mark.accesses = batch->access_count;
    mark.runs = batch->run_count;
    mark.clock = scene->clock;
    scene->pending->marks[batch->mark_count++] = mark;
}

static struct batch *end_batch(struct scene *scene)
{
    forget_saved(scene);
    scene_flush(scene);
    return &scene->pending->batch;
}

void scene_change(struct scene *scene, struct change change)
{
    const struct batch *batch = end_batch(scene);
    change.thread = change.thread ?: batch->thread;
    change.counting = batch->counting;
    FOR_EACH_ANALYSIS(scene, change, &change)
}

void scene_thread(struct scene *scene, uint32_t thread)
{
    end_batch(scene)->thread = thread;
}

void scene_counting(struct scene *scene, bool counting)
{
    end_batch(scene)->counting = counting;
}

void scene_zero(struct scene *scene)
{
    const struct code *code = &scene->process.code;
    end_batch(scene);
    FOR_EACH_ANALYSIS(scene, zero)
    for (uint32_t id = 1; id < code->exits->len; id++)
        code_exit(code, id)->runs = 0;
    for (uint32_t id = 1; id < code->sites->len; id++)
        code_site(code, id)->skipped = 0;
}

void scene_dump(struct scene *scene)
{
    end_batch(scene);
    FOR_EACH_ANALYSIS(scene, save_part, scene->writer, scene->part)
    scene->part++;
    scene_zero(scene);
}

void scene_end(struct scene *scene)
{
    end_batch(scene);
    FOR_EACH_ANALYSIS(scene, end)
}

static void save_snapshot(struct scene *scene)
{
    end_batch(scene);
    g_autofree char *path = path_of(scene, "snapshot");
    g_autoptr(GError) error = NULL;
    struct profile_writer *writer = profile_writer_copy(scene->writer, path, &error);
    if (writer) {
        FOR_EACH_ANALYSIS(scene, save_part, writer, scene->part)
        FOR_EACH_ANALYSIS(scene, save_tables, writer)
        places_save(scene->process.places, writer, false);
        profile_writer_close(writer, &error);
    }
    if (error)
        fail_msg("%s", error->message);
    assert_int_equal(sqlite3_open(path, &scene->saved), SQLITE_OK);
}

int64_t scene_number(struct scene *scene, const char *format, ...)
{
    if (!scene->saved)
        save_snapshot(scene);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *select = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(scene->saved, select, -1, &statement, NULL) != SQLITE_OK)
        fail_msg("%s: %s", select, sqlite3_errmsg(scene->saved));
    int64_t number = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}
