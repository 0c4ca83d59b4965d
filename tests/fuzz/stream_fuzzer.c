/* Feeds the engine records such as a program could leave by scribbling on the collector's.
 *
 * An input is a word of options and then a stream. The corpus starts with a real one, and mutations
 * work on whole records and their fields. What the engine saves must open as a profile. */
#include "analyses/registry.h"
#include "engine/engine.h"
#include "fuzzer.h"
#include "profile/publish.h"
#include "profile/reader.h"

/* The engine rightly takes time and memory for each byte that the kernel moves. */
#define LONGEST_TRANSFER (1 << 22)

enum option {
    WITHOUT_DATA = 1,
    WITHOUT_FLOW = 2,
    WITHOUT_TRANSFER = 4,
    WITHOUT_COUNTS = 8,
    WITHOUT_ALIGN = 16,
    WITHOUT_CACHE = 32,
    WITH_TRIGGERS = 64,
    ALL_OWN = 128,
    FOLLOWS_CHILD = 256,
    IS_STEERED = 512,
    OPTION_BITS = 10,
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

static void feed(struct engine *engine, uint64_t options, const uint64_t *words, size_t count)
{
    enum engine_request request = ENGINE_READ_ON;
    for (size_t taken = 1; taken && request != ENGINE_STOP; words += taken, count -= taken) {
        taken =
            engine_feed(engine, words, options & IS_STEERED ? MIN(count, 200) : count, &request);
        if (request == ENGINE_FORK && options & FOLLOWS_CHILD)
            engine_become_child(engine);
        if (options & IS_STEERED)
            engine_control(engine, count % 3, NULL);
    }
}

static void open_images(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(Profile) profile = profile_open(path, NULL);
        g_assert_true(profile || !g_str_has_suffix(name, IMAGE_SUFFIX));
    }
}

static void run_engine(uint64_t options, const uint64_t *words, size_t count)
{
    const struct analysis_kind *all[] = {&data_analysis,   &flow_analysis,  &transfer_analysis,
                                         &counts_analysis, &align_analysis, &cache_analysis};
    const struct analysis_kind *kinds[G_N_ELEMENTS(all) + 1] = {0};
    const char *names[G_N_ELEMENTS(all) + 1] = {0};
    if (options & WITHOUT_FLOW)
        options |= WITHOUT_TRANSFER;
    for (size_t i = 0, chosen = 0; i < G_N_ELEMENTS(all); i++)
        if (!(options >> i & 1)) {
            names[chosen] = all[i]->name;
            kinds[chosen++] = all[i];
        }
    g_autoptr(GHashTable) no_options = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(StagingFolder) folder = profile_staging_create("profile", NULL);
    char *fill[] = {"fill", NULL}, *sum[] = {"sum", NULL}, *everything[] = {"all", NULL};
    struct engine_settings settings = {
        .analyses = kinds,
        .analysis = {names, no_options},
        .ownership.own = options & ALL_OWN ? everything : NULL,
        .triggers = options & WITH_TRIGGERS
                        ? (struct triggers){.toggle_collect = sum, .dump_after = fill}
                        : (struct triggers){.collect_at_start = true},
        .command = "seed",
        .folder = folder,
    };
    struct engine *engine = engine_create(&settings);
    feed(engine, options, words, count);
    engine_finish(engine, "the input ended", NULL);
    engine_destroy(engine);
    open_images(folder);
}

/* The end of the record at `start`, which may be cut short. */
static size_t record_end(const uint64_t *words, size_t count, size_t start)
{
    return MIN(start + MAX(record_words(words[start]), 1), count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t count = size / sizeof(uint64_t);
    g_autofree uint64_t *words = g_new0(uint64_t, 1 + count + RECORD_MAX_WORDS);
    memcpy(words, data, count * sizeof *words);
    for (size_t i = 1; i < count; i = record_end(words, count, i))
        if (record_id(words[i]) == EVENT_TRANSFER && words[i + 2] < ADDRESS_LIMIT)
            words[i + 2] %= LONGEST_TRANSFER;
    run_engine(words[0], words + 1, MAX(count, 1) - 1);
    return 0;
}

struct span {
    size_t start, length;
};

#define WORDS(stream) ((uint64_t *)(stream)->data)

/* Half the time an event, although most records are runs. */
static struct span pick_record(const GArray *stream, GRand *random)
{
    bool wants_event = g_rand_boolean(random);
    struct span picked = {1, 0};
    int seen = 0;
    for (size_t start = 1, end; start < stream->len; start = end) {
        end = record_end(WORDS(stream), stream->len, start);
        if ((!wants_event || record_id(WORDS(stream)[start]) < FIRST_EXIT) &&
            g_rand_int_range(random, 0, ++seen) == 0)
            picked = (struct span){start, end - start};
    }
    return picked;
}

/* A value near a power of two, or near one that the stream has. */
static uint64_t pick_value(const GArray *stream, GRand *random)
{
    static const int steps[] = {0, 0, 0, 1, -1, 8, -8, 4096, -4096};
    uint64_t near = g_rand_boolean(random)
                        ? WORDS(stream)[g_rand_int_range(random, 0, (int)stream->len)]
                        : (UINT64_C(1) << g_rand_int_range(random, 0, 64)) / 2;
    return near + steps[g_rand_int_range(random, 0, G_N_ELEMENTS(steps))];
}

static void change_field(GArray *stream, struct span record, GRand *random)
{
    if (!record.length)
        return;
    uint64_t value = pick_value(stream, random);
    size_t width = 1 << g_rand_int_range(random, 0, 4);
    size_t field = g_rand_int_range(random, 0, (int)(record.length * sizeof value / width));
    memcpy((char *)&WORDS(stream)[record.start] + field * width, &value, width);
}

static void insert_event(GArray *stream, size_t start, GRand *random)
{
    uint64_t event[8];
    size_t length = g_rand_int_range(random, 1, G_N_ELEMENTS(event) + 1);
    event[0] = record_header(g_rand_int_range(random, EVENT_START, EVENT_END + 1), length);
    for (size_t i = 1; i < length; i++)
        event[i] = g_rand_boolean(random) ? pick_value(stream, random) : g_rand_int(random) % 5;
    g_array_insert_vals(stream, start, event, length);
}

static void mutate(GArray *stream, GRand *random)
{
    struct span record = pick_record(stream, random);
    g_autofree void *copy = g_memdup2(WORDS(stream) + record.start, 8 * record.length);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        WORDS(stream)[0] ^= 1 << g_rand_int_range(random, 0, OPTION_BITS);
        break;
    case 1:
        g_array_remove_range(stream, record.start, record.length);
        break;
    case 2:
        g_array_insert_vals(stream, pick_record(stream, random).start, copy, record.length);
        break;
    case 3:
    case 4:
        insert_event(stream, record.start, random);
        break;
    default:
        change_field(stream, record, random);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (size < sizeof(uint64_t) || g_rand_int_range(random, 0, 10) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    g_autoptr(GArray) stream = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_vals(stream, data, size / sizeof(uint64_t));
    for (int changes = g_rand_int_range(random, 1, 4); changes > 0; changes--)
        mutate(stream, random);
    size = MIN(stream->len * sizeof(uint64_t), max_size);
    memcpy(data, stream->data, size);
    return size;
}
