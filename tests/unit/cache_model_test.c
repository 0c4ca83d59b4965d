/* The tuned cache model against a naive one, on random programs and geometries. */
#include "analyses/cache/model.h"
#include "support/scene.h"

#define SEED 20270102
#define MACHINES 150
#define BLOCKS 12
#define RUNS 1500
#define MAX_SITES 24
#define MAX_THREADS 3

/* The naive model: each set is a queue with the latest line first, and each reference goes through
 * all levels before the next begins. */

#define DIRTY (UINT64_C(1) << 63)

struct naive_cache {
    struct geometry geometry;
    GQueue *sets;
    struct naive_cache *next; /* null for the last level */
    GArray *transfers;
};

struct naive_model {
    struct naive_cache last, private[MAX_THREADS + 1][CACHE_LL];
    GArray *levels; /* uint64_t: an address and a level for each miss */
    GArray *transfers;
};

static size_t set_count(const struct naive_cache *cache)
{
    const struct geometry *geometry = &cache->geometry;
    return geometry->size ? geometry->size / geometry->ways / geometry->line_size : 0;
}

static void naive_cache_init(struct naive_cache *cache, struct geometry geometry,
                             struct naive_cache *next, GArray *transfers)
{
    *cache = (struct naive_cache){geometry, NULL, next, transfers};
    cache->sets = g_new0(GQueue, set_count(cache));
}

static void naive_cache_deinit(struct naive_cache *cache)
{
    for (size_t i = 0; i < set_count(cache); i++)
        g_queue_clear(&cache->sets[i]);
    g_free(cache->sets);
}

static GQueue *set_of(struct naive_cache *cache, uint64_t address)
{
    return &cache->sets[address / cache->geometry.line_size % MAX(set_count(cache), 1)];
}

static GList *find_line(struct naive_cache *cache, uint64_t address)
{
    uint64_t start = address - address % cache->geometry.line_size;
    GQueue *set = set_of(cache, address);
    return g_queue_find(set, (void *)start) ?: g_queue_find(set, (void *)(start | DIRTY));
}

static void append_number(GArray *numbers, uint64_t number)
{
    g_array_append_val(numbers, number);
}

/* Each byte of a dirty line settles in the first later level that holds it, or else in memory. */
static void write_back(struct naive_cache *from, uint64_t start)
{
    uint64_t latest = 0;
    for (uint64_t address = start; address < start + from->geometry.line_size; address++) {
        struct naive_cache *cache = from;
        GList *line = NULL;
        while (cache->next && !line)
            line = find_line(cache = cache->next, address);
        uint64_t transfer = (address - address % cache->geometry.line_size) | TRANSFER_WRITE;
        if (line)
            line->data = (void *)((uint64_t)line->data | DIRTY);
        else if (transfer != latest)
            append_number(from->transfers, latest = transfer);
    }
}

static bool touch(struct naive_cache *cache, uint64_t address, uint64_t size, bool is_write)
{
    bool hit = true;
    uint64_t line_size = cache->geometry.line_size;
    for (uint64_t start = address - address % line_size; start < address + size;
         start += line_size) {
        GQueue *set = set_of(cache, start);
        GList *line = find_line(cache, start);
        g_queue_push_head(set, (void *)((line ? (uint64_t)line->data : start) | DIRTY * is_write));
        if (line) {
            g_queue_delete_link(set, line);
            continue;
        }
        hit = false;
        if (!cache->next)
            append_number(cache->transfers, start);
        uint64_t victim = set->length > cache->geometry.ways ? (uint64_t)g_queue_pop_tail(set) : 0;
        if (victim & DIRTY)
            write_back(cache, victim & ~DIRTY);
    }
    return hit;
}

static void refer(struct naive_model *naive, struct naive_cache *first, uint64_t address,
                  uint64_t size, bool is_write)
{
    if (touch(first, address, size, is_write))
        return;
    struct naive_cache *cache = first->next;
    while (cache && !touch(cache, address, size, false))
        cache = cache->next;
    append_number(naive->levels, address);
    append_number(naive->levels, !cache ? LEVEL_MEMORY : cache->next ? LEVEL_L2 : LEVEL_LAST);
}

static void naive_init(struct naive_model *naive, const struct cache_machine *machine)
{
    naive->levels = g_array_new(false, false, sizeof(uint64_t));
    naive->transfers = g_array_new(false, false, sizeof(uint64_t));
    naive_cache_init(&naive->last, machine->caches[CACHE_LL], NULL, naive->transfers);
    for (int thread = 0; thread <= MAX_THREADS; thread++) {
        struct naive_cache *own = naive->private[thread];
        for (int cache = 0; cache < CACHE_LL; cache++) {
            bool to_l2 = cache != CACHE_L2 && machine->caches[CACHE_L2].size;
            naive_cache_init(&own[cache], machine->caches[cache],
                             to_l2 ? &own[CACHE_L2] : &naive->last, naive->transfers);
        }
    }
}

static void naive_deinit(struct naive_model *naive)
{
    naive_cache_deinit(&naive->last);
    for (int thread = 0; thread <= MAX_THREADS; thread++)
        for (int cache = 0; cache < CACHE_LL; cache++)
            naive_cache_deinit(&naive->private[thread][cache]);
    g_array_unref(naive->levels);
    g_array_unref(naive->transfers);
}

static void naive_run(struct naive_model *naive, struct naive_cache *own, const struct code *code,
                      uint32_t exit_id, const uint64_t *addresses)
{
    const struct exit *exit = code_exit(code, exit_id);
    const struct block *block = code_block(code, exit->block);
    for (uint32_t i = 0; i < exit_fetches(exit); i++) {
        const struct instruction *instruction =
            code_instruction(code, block->first_instruction + i);
        refer(naive, &own[CACHE_I1], instruction->address, instruction->length, false);
        for (uint32_t j = 0; j < exit->form.accesses; j++) {
            const struct site *site = code_site(code, block->first_site + j);
            if (site->instruction == block->first_instruction + i && addresses[j])
                refer(naive, &own[CACHE_D1], addresses[j], site->form.size,
                      site->form.flags & ACCESS_WRITE);
        }
    }
}

/* The tuned model, as an analysis that notes what the naive one does. */

static struct cache_machine machine;

struct probe {
    struct analysis base;
    struct cache_model *model;
    GArray *levels, *transfers;
};

static struct analysis *probe_create(struct process *process,
                                     const struct analysis_settings *settings)
{
    struct probe *probe = g_new0(struct probe, 1);
    probe->model = cache_model_create(&machine, &process->code);
    probe->levels = g_array_new(false, false, sizeof(uint64_t));
    probe->transfers = g_array_new(false, false, sizeof(uint64_t));
    return &probe->base;
}

static void probe_consume(struct analysis *analysis, struct batch *batch)
{
    struct probe *probe = (struct probe *)analysis;
    struct cache_outcome outcome = cache_model_run(probe->model, batch);
    for (size_t i = 0; i < outcome.miss_count; i++) {
        append_number(probe->levels, outcome.misses[i].address);
        append_number(probe->levels, outcome.misses[i].level);
    }
    g_array_append_vals(probe->transfers, outcome.transfers, outcome.transfer_count);
}

static void probe_destroy(struct analysis *analysis)
{
    struct probe *probe = (struct probe *)analysis;
    cache_model_destroy(probe->model);
    g_array_unref(probe->levels);
    g_array_unref(probe->transfers);
    g_free(probe);
}

static const struct analysis_kind probe_kind = {
    .name = "probe", .create = probe_create, .consume = probe_consume, .destroy = probe_destroy};

static uint32_t below(GRand *random, uint32_t bound)
{
    return g_rand_int_range(random, 0, (int32_t)bound);
}

static void choose_machine(GRand *random)
{
    machine = (struct cache_machine){.splits_threads = !below(random, 3)};
    uint32_t common_line = below(random, 2) ? 16U << below(random, 4) : 0;
    for (int cache = 0; cache < CACHE_COUNT; cache++) {
        uint32_t line = common_line ?: 8U << below(random, 5);
        uint32_t ways = 1 + below(random, below(random, 2) ? 4 : 20);
        uint32_t sets = 1 + below(random, cache <= CACHE_D1 ? 6 : 17);
        if (cache != CACHE_L2 || below(random, 2))
            machine.caches[cache] = (struct geometry){(uint64_t)sets * ways * line, ways, line};
    }
}

static void invent_code(struct scene *scene, GRand *random)
{
    static const uint16_t sizes[] = {1, 2, 4, 4, 8, 8, 8, 10, 16, 32, 64, 512};
    uint32_t place = scene_place(scene, "main", 1);
    for (int block = 0; block < BLOCKS; block++) {
        scene_block(scene, 0x10000 + below(random, 4096));
        scene_exit(scene, EXIT_FAULT, 0);
        for (uint32_t left = 1 + below(random, MAX_SITES / 2); left > 0; left--) {
            scene_instruction(scene, place, 1 + below(random, 15));
            for (uint32_t sites = below(random, 3); sites > 0; sites--)
                scene_site(scene, sizes[below(random, G_N_ELEMENTS(sizes))],
                           ACCESS_GUARDED | (below(random, 3) ? 0 : ACCESS_WRITE));
            if (left == 1 || !below(random, 3))
                scene_exit(scene, below(random, 8) ? EXIT_JUMP : EXIT_REPEAT, 0);
        }
    }
}

/* Data overlaps the code, and has twins that differ only in the highest bit of the address. */
static uint64_t invent_address(GRand *random, uint32_t range)
{
    if (!below(random, 20))
        return 0;
    uint64_t offset = below(random, below(random, 2) ? range : 256);
    return (below(random, 8) ? 0 : ADDRESS_LIMIT / 2) + 0x10800 +
           (below(random, 4) ? offset & ~UINT64_C(7) : offset);
}

static void assert_same_numbers(const GArray *actual, const GArray *expected)
{
    assert_int_equal(actual->len, expected->len);
    for (size_t i = 0; i < actual->len; i++)
        assert_int_equal(g_array_index(actual, uint64_t, i), g_array_index(expected, uint64_t, i));
}

static void add_dirty_lines(GHashTable *lines, struct naive_cache *cache, uint32_t line_size)
{
    for (size_t i = 0; i < set_count(cache); i++) {
        for (GList *line = cache->sets[i].head; line; line = line->next) {
            uint64_t start = (uint64_t)line->data & ~DIRTY;
            for (uint64_t at = start;
                 (uint64_t)line->data & DIRTY && at < start + cache->geometry.line_size; at++)
                g_hash_table_add(lines, (void *)((at - at % line_size) | TRANSFER_WRITE));
        }
    }
}

/* A flush writes exactly the lines of memory that are dirty somewhere, and leaves none. */
static void check_flush(struct probe *probe, struct naive_model *naive)
{
    uint32_t line_size = machine.caches[CACHE_LL].line_size;
    g_autoptr(GHashTable) dirty = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    add_dirty_lines(dirty, &naive->last, line_size);
    for (int thread = 0; thread <= MAX_THREADS; thread++)
        for (int cache = 0; cache < CACHE_LL; cache++)
            add_dirty_lines(dirty, &naive->private[thread][cache], line_size);

    struct cache_outcome outcome = cache_model_flush(probe->model);
    for (size_t i = 0; i < outcome.transfer_count; i++) {
        assert_true(g_hash_table_contains(dirty, (void *)outcome.transfers[i]));
        g_hash_table_add(written, (void *)outcome.transfers[i]);
    }
    assert_int_equal(g_hash_table_size(written), g_hash_table_size(dirty));
    assert_int_equal(cache_model_flush(probe->model).transfer_count, 0);
}

static void compare_on_one_machine(GRand *random)
{
    choose_machine(random);
    struct naive_model naive;
    naive_init(&naive, &machine);
    g_autoptr(Scene) scene = scene_create();
    struct probe *probe = (struct probe *)scene_add_analysis(scene, &probe_kind);
    invent_code(scene, random);

    uint32_t range = 256U << below(random, 9), thread = 1;
    for (int run = 0; run < RUNS; run++) {
        if (!below(random, 100))
            scene_thread(scene, thread = 1 + below(random, MAX_THREADS));
        uint32_t exit = 1 + below(random, scene->process.code.exits->len - 1);
        uint64_t addresses[MAX_SITES];
        for (size_t i = 0; i < MAX_SITES; i++)
            addresses[i] = invent_address(random, range);
        scene_run(scene, exit, addresses);
        naive_run(&naive, naive.private[machine.splits_threads ? thread : 0],
                  &scene -> process.code, exit, addresses);
    }
    scene_flush(scene);

    assert_true(naive.transfers->len > 0);
    assert_same_numbers(probe->levels, naive.levels);
    assert_same_numbers(probe->transfers, naive.transfers);
    /* A wider line of L2 would spread the dirt to its neighbours on the way out. */
    if (machine.caches[CACHE_L2].line_size <= machine.caches[CACHE_LL].line_size)
        check_flush(probe, &naive);
    naive_deinit(&naive);
}

static void equals_the_naive_model(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < MACHINES; i++)
        compare_on_one_machine(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(equals_the_naive_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
