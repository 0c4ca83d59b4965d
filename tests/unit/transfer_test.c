/* Compares `flow` and `transfer` with a model that keeps everything for each byte. */
#include "analyses/registry.h"
#include "analyses/transfer/states.h"
#include "support/scene.h"

#include <sqlite3.h>

#define BASE 0x10f00 /* the space lies across two pages */
#define SPACE 512
#define ACTORS 12
#define PERIODS 64

/* Each query gives a key in the words of model_add(), and an amount. */
static const char *const flow_queries[] = {
    "SELECT part, printf('flow %d %d %d %d', writer, reader, writer_thread, reader_thread), bytes"
    " FROM flows",
    "SELECT part, printf('local %d %d', writer, reader), local_bytes FROM flows",
    NULL,
};
static const char *const transfer_queries[] = {
    "SELECT part, printf('function %d %d %d', writer, reader, local), function_bytes"
    " FROM unique_flows",
    "SELECT part, printf('host %d %d', writer, reader), host_bytes FROM unique_flows",
    "SELECT part, printf('thread %d %d', writer_thread, reader_thread), thread_bytes"
    " FROM unique_flows",
    "SELECT part, printf('written %d', place), bytes FROM writes",
    "SELECT part, printf('copied %d', place), copied_bytes FROM writes",
    "SELECT part, printf('dead %d %d %s %s', place, ended_by, fate, kind), bytes FROM dead_writes",
    "SELECT part, printf('source %d %d', place, source), bytes FROM copy_sources",
    "SELECT part, printf('reader %d %d %d', place, reader, is_copy), bytes FROM copy_readers",
    NULL,
};

struct naive_byte {
    uint32_t writer, thread;
    int period;       /* of the write, while the byte is unread; else 0 */
    const char *kind; /* of the write */
    int call;         /* that wrote it, if a copy or a fill */
    uint32_t functions, hosts, threads;
};

struct model {
    struct scene *scene;
    GRand *random;
    bool with_transfer;
    uint32_t actors[ACTORS], zero_page;
    struct naive_byte bytes[SPACE];
    uint32_t thread;
    bool counting;
    const char *routine; /* "", "allocator" or "copy" */
    int call, calls;
    int period;
    int64_t parts[PERIODS];
    GHashTable *sums[PERIODS];
};

static int pick(struct model *model, int limit)
{
    return g_rand_int_range(model->random, 0, limit);
}

static GHashTable *sums_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Takes over the key. */
static void sums_add(GHashTable *sums, char *key, int64_t amount)
{
    g_hash_table_insert(sums, key, (char *)g_hash_table_lookup(sums, key) + amount);
}

#define model_add(model, period, ...)                                                              \
    sums_add((model)->sums[period], g_strdup_printf(__VA_ARGS__), 1)

static const char *kind_of(const struct model *model, uint32_t actor)
{
    return actor_is_local(actor) ? "local" : model->routine;
}

static void end_byte(struct model *model, struct naive_byte *byte, const char *fate, uint32_t actor)
{
    if (byte->period)
        model_add(model, byte->period, "dead %u %u %s %s", actor_place(byte->writer),
                  actor_place(actor), fate, byte->kind);
    byte->period = 0;
}

static void write_byte(struct model *model, struct naive_byte *byte, uint32_t actor)
{
    int call = actor_is_local(actor) ? 0 : model->call;
    bool is_again = call && byte->call == call;
    bool replaces_copy = is_again && byte->period && g_str_equal(byte->kind, "copy");
    if (replaces_copy)
        sums_add(model->sums[byte->period], g_strdup_printf("copied %u", actor_place(byte->writer)),
                 -1);
    end_byte(model, byte, is_again ? "overlap" : "overwritten", actor);
    *byte = (struct naive_byte){actor, model->thread, .kind = kind_of(model, actor),
                                .call = call ?: byte->call};
    if (!model->counting || !model->with_transfer)
        return;
    byte->period = model->period;
    model_add(model, model->period, "written %u", actor_place(actor));
    if (g_str_equal(byte->kind, "copy") && (replaces_copy || !is_again))
        model_add(model, model->period, "copied %u", actor_place(actor));
}

static bool is_new(uint32_t *set, uint32_t member)
{
    bool was_absent = !(*set >> member & 1);
    *set |= 1U << member;
    return was_absent;
}

static void read_byte(struct model *model, struct naive_byte *byte, uint32_t actor)
{
    uint32_t writer = actor_place(byte->writer), reader = actor_place(actor);
    bool is_local = actor_is_local(actor) && actor_is_local(byte->writer);
    bool is_copy = g_str_equal(kind_of(model, actor), "copy");
    int period = model->counting ? model->period : 0;
    model_add(model, period, "flow %u %u %u %u", writer, reader, byte->thread, model->thread);
    if (is_local)
        model_add(model, period, "local %u %u", writer, reader);
    if (!model->with_transfer)
        return;

    const struct place *place = places_get(model->scene->process.places, reader);
    if (is_new(&byte->functions, place->function))
        model_add(model, period, "function %u %u %d", writer, reader, is_local);
    if (is_new(&byte->hosts, place->host))
        model_add(model, period, "host %u %u", writer, reader);
    if (is_new(&byte->threads, model->thread))
        model_add(model, period, "thread %u %u", byte->thread, model->thread);
    if (is_copy)
        model_add(model, period, "source %u %u", reader, writer);
    if (byte->period && g_str_equal(byte->kind, "copy"))
        model_add(model, byte->period, "reader %u %u %d", writer, reader, is_copy);
    byte->period = 0;
}

/* Somewhere in `span` bytes from `start`. */
static void access_within(struct model *model, int start, int span)
{
    int size = 1 << pick(model, 6);
    start += pick(model, span - size + 1) & (pick(model, 4) ? -size : -1);
    uint32_t actor = model->actors[pick(model, ACTORS)];
    bool is_write = pick(model, 5) < 2;
    scene_access(model->scene, 0, actor, BASE + start, shape_make(size, is_write));
    for (int i = start; i < start + size; i++)
        (is_write ? write_byte : read_byte)(model, &model->bytes[i], actor);
}

static void enter(struct model *model, const char *function)
{
    scene_mark(model->scene, (struct mark){.kind = MARK_ENTER,
                                           .function = scene_function(model->scene, function)});
}

static void leave(struct model *model)
{
    scene_mark(model->scene, (struct mark){.kind = MARK_LEAVE});
}

static void call_bulk_routine(struct model *model)
{
    const char *outer = model->routine;
    bool is_copy = pick(model, 3);
    enter(model, is_copy ? "__memmove_chk_avx_unaligned" : "memset");
    model->routine = is_copy ? "copy" : "";
    model->call = ++model->calls;
    for (int i = 0, start = pick(model, SPACE - 64); i < 8; i++)
        access_within(model, start, 64);
    leave(model);
    model->routine = outer;
    model->call = 0;
}

static void call_allocator(struct model *model)
{
    enter(model, "realloc");
    model->routine = "allocator";
    enter(model, "_int_malloc");
    access_within(model, 0, SPACE);
    leave(model);
    if (pick(model, 2))
        call_bulk_routine(model);
    access_within(model, 0, SPACE);
    leave(model);
    model->routine = "";

    int size = pick(model, 60), start = pick(model, SPACE - size);
    uint32_t actor = model->actors[pick(model, ACTORS)];
    scene_mark(
        model->scene,
        (struct mark){.kind = MARK_RELEASE, .actor = actor, .address = BASE + start, .size = size});
    for (int i = start; i < start + size; i++)
        if (!g_str_equal(model->bytes[i].kind, "allocator"))
            end_byte(model, &model->bytes[i], "freed", actor);
}

static void map(struct model *model, int start, int size)
{
    uint32_t cause = model->actors[pick(model, ACTORS)];
    scene_change(model->scene, (struct change){.kind = CHANGE_MAP,
                                               .address = BASE + start,
                                               .size = size,
                                               .actor = model->zero_page,
                                               .cause = cause});
    for (int i = start; i < start + size; i++) {
        end_byte(model, &model->bytes[i], "unmapped", cause);
        model->bytes[i] = (struct naive_byte){.writer = model->zero_page, .kind = ""};
    }
}

static void assert_same(struct model *model)
{
    g_autoptr(GHashTable) expected = sums_create();
    model->parts[model->period] = model->scene->part;
    for (int period = 1; period <= model->period; period++) {
        GHashTableIter sums;
        g_hash_table_iter_init(&sums, model->sums[period]);
        for (void *key, *sum; model->parts[period] && g_hash_table_iter_next(&sums, &key, &sum);)
            sums_add(expected, g_strdup_printf("%d %s", (int)model->parts[period], (char *)key),
                     (intptr_t)sum);
    }

    assert_true(scene_number(model->scene, "SELECT count(*) FROM flows") > 0);
    const char *const *lists[] = {flow_queries, transfer_queries};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (const char *const *query = lists[list]; *query; query++) {
            sqlite3_stmt *rows;
            assert_int_equal(sqlite3_prepare_v2(model->scene->saved, *query, -1, &rows, NULL), 0);
            while (sqlite3_step(rows) == SQLITE_ROW)
                sums_add(expected,
                         g_strdup_printf("%d %s", sqlite3_column_int(rows, 0),
                                         sqlite3_column_text(rows, 1)),
                         -sqlite3_column_int64(rows, 2));
            sqlite3_finalize(rows);
        }
    }
    GHashTableIter differences;
    g_hash_table_iter_init(&differences, expected);
    for (void *key, *difference; g_hash_table_iter_next(&differences, &key, &difference);)
        if (difference)
            fail_msg("part %s lacks %d bytes", (char *)key, (int)(intptr_t)difference);
}

static void end_period(struct model *model, bool is_dump)
{
    model->parts[model->period] = is_dump ? model->scene->part : 0;
    (is_dump ? scene_dump : scene_zero)(model->scene);
    model->sums[++model->period] = sums_create();
}

static void step_on(struct model *model)
{
    int choice = pick(model, 200);
    if (choice < 10) {
        call_bulk_routine(model);
    } else if (choice < 16) {
        call_allocator(model);
    } else if (choice < 20) {
        scene_thread(model->scene, model->thread = 1 + pick(model, 3));
        scene_counting(model->scene, model->counting = pick(model, 5));
    } else if (choice == 20) {
        map(model, pick(model, SPACE - 100), pick(model, 100));
    } else {
        access_within(model, 0, SPACE);
    }
}

static void compare_with_model(bool with_transfer)
{
    g_autoptr(Scene) scene = scene_create();
    if (with_transfer)
        scene_add_analysis(scene, &transfer_analysis);
    scene_add_analysis(scene, &flow_analysis);
    struct model model = {
        .scene = scene,
        .random = g_rand_new_with_seed(7),
        .with_transfer = with_transfer,
        .zero_page = actor_make(places_named(scene->process.places, "[zero page]"), false),
        .thread = 1,
        .counting = true,
        .routine = "",
        .period = 1,
        .sums = {sums_create(), sums_create()},
    };
    const char *const functions[] = {"f", "g", "h"};
    for (int i = 0; i < ACTORS; i++) {
        uint32_t place = scene_place(scene, functions[i % 3], i / 2);
        if (i >= ACTORS - 3)
            place = scene_inlined_place(scene, functions[i % 2], 20, place);
        model.actors[i] = actor_make(place, i % 5 == 0);
    }
    map(&model, 0, SPACE);

    for (int step = 1; step <= 6000; step++) {
        step_on(&model);
        if (step % 2000 == 1000)
            assert_same(&model);
        if (step % 500 == 0 && step < 6000)
            end_period(&model, step % 1500 != 0);
    }
    scene_end(scene);
    for (int i = 0; i < SPACE; i++)
        end_byte(&model, &model.bytes[i], "exit", 0);
    assert_same(&model);
    for (int period = 0; period <= model.period; period++)
        g_hash_table_unref(model.sums[period]);
    g_rand_free(model.random);
}

static void flow_equals_the_model(void **state)
{
    compare_with_model(false);
}

static void transfer_equals_the_model(void **state)
{
    compare_with_model(true);
}

struct table_reader {
    struct states states;
    int new_bytes;
};

static uint32_t read_as_agent(void *context, uint32_t state, uint32_t action, uint32_t bytes)
{
    struct table_reader *reader = context;
    if (state_has_reader(states_get(&reader->states, state), action))
        return state;
    reader->new_bytes += (int)bytes;
    return states_read(&reader->states, state, &action, 1);
}

/* Each of 3000 readers reads another half of the table, so that no two entries share a history. */
static void states_stay_bounded_under_thousands_of_readers(void **state)
{
    const uint32_t entries = 96, readers = 3000;
    struct table_reader table = {0};
    struct states *states = &table.states;
    struct shadow shadow;
    states_init(states);
    shadow_init(&shadow, 1024, states_origin(states, 1), read_as_agent, &table);
    size_t first_limit = states->collect_at;
    int collections = 0, bytes_read = 0;
    for (int round = 0; round < 2; round++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(3);
        for (uint32_t reader = 0; reader < readers; reader++) {
            for (uint32_t entry = 0; entry < entries; entry++) {
                if (g_rand_boolean(random)) {
                    shadow_act(&shadow, BASE + entry, 1, reader);
                    bytes_read++;
                }
            }
            if (states_need_collecting(states)) {
                states_collect(states, &shadow);
                assert_true(states->count <= entries + 1);
                collections++;
            }
            assert_true(states->bytes < first_limit + first_limit / 100);
        }
    }
    shadow_settle(&shadow);
    assert_int_equal(table.new_bytes, bytes_read / 2);
    assert_true(collections > 0);
    shadow_deinit(&shadow);
    states_deinit(states);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flow_equals_the_model),
        cmocka_unit_test(transfer_equals_the_model),
        cmocka_unit_test(states_stay_bounded_under_thousands_of_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
