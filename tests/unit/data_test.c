/* The data analysis on invented events, against a model that keeps an owner for every byte. */
#include "analyses/registry.h"
#include "support/scene.h"

#define ARENA 0x4000000
#define ARENA_BYTES 0x40000
#define MAPPING_LINE 100
#define LINES 110
#define SITES 12

static uint32_t actor_at(struct scene *scene, uint32_t line)
{
    return actor_make(scene_place(scene, "main", line), false);
}

static uint32_t add_site(struct scene *scene, uint32_t line, uint16_t size, unsigned flags)
{
    scene_block(scene, 0x1000 + 16 * line);
    scene_instruction(scene, scene_place(scene, "main", line), 4);
    return scene_site(scene, size, flags);
}

static void touch(struct scene *scene, uint32_t id, uint64_t address)
{
    const struct site *site = code_site(&scene->process.code, id);
    scene_access(scene, id, site->actor, address,
                 shape_make(site->form.size, site->form.flags & ACCESS_WRITE));
}

static void mark(struct scene *scene, unsigned kind, uint64_t address, uint64_t size, uint32_t line)
{
    scene_mark(scene,
               (struct mark){
                   .kind = kind, .address = address, .size = size, .actor = actor_at(scene, line)});
}

static void map(struct scene *scene, uint64_t address, uint64_t size, uint32_t line)
{
    scene_change(scene, (struct change){.kind = CHANGE_MAP,
                                        .address = address,
                                        .size = size,
                                        .cause = actor_at(scene, line)});
}

static struct scene *data_scene(void)
{
    struct scene *scene = scene_create();
    scene_add_analysis(scene, &data_analysis);
    map(scene, ARENA, ARENA_BYTES, MAPPING_LINE);
    return scene;
}

/* Over the accesses of the open part to the object from a line, or to no object for line 0. */
static int64_t of_object(struct scene *scene, const char *what, uint32_t line)
{
    return scene_number(
        scene,
        "SELECT %s FROM data_accesses JOIN objects ON objects.id = object LEFT JOIN "
        "places ON places.id = site WHERE ifnull(line, 0) = %u AND part = %d",
        what, line, (int)scene->part);
}

static int64_t of_heap(struct scene *scene, const char *column)
{
    return scene_number(scene, "SELECT sum(%s) FROM heap_sites WHERE part = %d", column,
                        (int)scene->part);
}

struct heap_record {
    uint64_t start, size; /* in the arena */
    uint32_t line;
    bool is_declared;
};

struct model {
    struct scene *scene;
    GRand *random;
    uint8_t owners[ARENA_BYTES]; /* the line, or 0 where an allocator may round a block up */
    GArray *blocks;              /* outer ones before those within them */
    bool counting;
    int64_t in_first_half;
    int64_t accesses[LINES], bytes_written[LINES], lowest[LINES], highest[LINES];
};

#define ACTIVE(model) ((struct heap_record *)(model)->blocks->data)

static uint32_t below(struct model *model, uint64_t limit)
{
    return g_rand_int_range(model->random, 0, (int32_t)limit);
}

static void repaint(struct model *model)
{
    memset(model->owners, MAPPING_LINE, ARENA_BYTES);
    for (guint i = 0; i < model->blocks->len; i++) {
        const struct heap_record *block = &ACTIVE(model)[i];
        if (!block->is_declared)
            memset(model->owners + block->start, 0, (block->size + 7) / 8 * 8);
        memset(model->owners + block->start, (int)block->line, block->size);
    }
}

static bool is_all(const struct model *model, uint64_t start, uint64_t size, uint32_t line)
{
    for (uint64_t i = start; i < start + size; i++)
        if (i >= ARENA_BYTES || model->owners[i] != line)
            return false;
    return true;
}

static void announce(struct model *model, unsigned kind, const struct heap_record *block)
{
    if (block->is_declared)
        mark(model->scene, MARK_DECLARED, ARENA + block->start, block->size, block->line);
    mark(model->scene, kind, ARENA + block->start, block->size, block->line);
}

static void allocate(struct model *model)
{
    static const uint64_t largest[] = {40, 256, 3000, 40000};
    struct heap_record block = {.start = below(model, ARENA_BYTES / 8) * 8,
                                .size = 1 + below(model, largest[below(model, 4)]),
                                .line = 20 + below(model, 6)};
    uint32_t under = MAPPING_LINE;
    if (model->blocks->len && below(model, 3) == 0) {
        const struct heap_record *outer = &ACTIVE(model)[below(model, model->blocks->len)];
        uint64_t skipped = below(model, outer->size);
        block =
            (struct heap_record){outer->start + skipped, 1 + below(model, outer->size - skipped),
                                 30 + below(model, 3), true};
        under = outer->is_declared ? LINES : outer->line;
    }
    if (!is_all(model, block.start, block.is_declared ? block.size : (block.size + 7) / 8 * 8,
                under))
        return;
    announce(model, MARK_ALLOCATE, &block);
    g_array_append_val(model->blocks, block);
    repaint(model);
}

static void release(struct model *model)
{
    if (!model->blocks->len)
        return;
    guint index = below(model, model->blocks->len);
    struct heap_record block = ACTIVE(model)[index];
    announce(model, MARK_RELEASE, &block);
    for (guint i = model->blocks->len; i-- > index;)
        if (ACTIVE(model)[i].start - block.start < block.size)
            g_array_remove_index(model->blocks, i);
    repaint(model);
}

static void visit(struct model *model, uint32_t site, uint64_t at)
{
    const struct access_form *form = &code_site(&model->scene->process.code, site)->form;
    uint32_t line = model->owners[at];
    if (line)
        touch(model->scene, site, ARENA + at);
    if (!line || !model->counting)
        return;
    model->accesses[line]++;
    model->bytes_written[line] += form->flags & ACCESS_WRITE ? form->size : 0;
    model->lowest[line] = MIN(model->lowest[line] ?: INT64_MAX, (int64_t)(ARENA + at));
    model->highest[line] = MAX(model->highest[line], (int64_t)(ARENA + at));
    model->in_first_half += at < ARENA_BYTES / 2;
}

/* Sites keep returning to where they were, so that they get memos which later go stale. */
static void run_loop(struct model *model, const uint32_t *sites, uint64_t *homes)
{
    uint32_t first = below(model, SITES), end = first + 1 + below(model, MIN(SITES - first, 5));
    if (model->blocks->len && below(model, 4) == 0)
        homes[first] = ACTIVE(model)[below(model, model->blocks->len)].start + below(model, 300);
    for (uint32_t trip = 0, trips = below(model, 800); trip < trips; trip++)
        for (uint32_t i = first; i < end; i++)
            visit(model, sites[i], (homes[i] + trip * (i % 3 * 8)) % ARENA_BYTES);
}

static void check_and_zero(struct model *model)
{
    for (uint32_t line = 20; line <= MAPPING_LINE; line = line == 32 ? MAPPING_LINE : line + 1) {
        assert_int_equal(of_object(model->scene, "sum(reads + writes)", line),
                         model->accesses[line]);
        assert_int_equal(of_object(model->scene, "sum(bytes_written)", line),
                         model->bytes_written[line]);
        assert_int_equal(of_object(model->scene, "min(address_min)", line), model->lowest[line]);
        assert_int_equal(of_object(model->scene, "max(address_max)", line), model->highest[line]);
        model->accesses[line] = model->bytes_written[line] = 0;
        model->lowest[line] = model->highest[line] = 0;
    }
    int part = (int)model->scene->part;
    for (int is_write = 0; is_write < 2; is_write++) {
        const char *query = "SELECT sum(%s) FROM %s WHERE part = %d",
                   *column = is_write ? "writes" : "reads";
        assert_int_equal(scene_number(model->scene, query, column, "timeline", part),
                         scene_number(model->scene, query, column, "data_accesses", part));
    }
    assert_int_equal(scene_number(model->scene,
                                  "SELECT sum(reads + writes) FROM timeline WHERE address < %d",
                                  ARENA + ARENA_BYTES / 2),
                     model->in_first_half);
    scene_dump(model->scene);
}

static void random_programs_agree_with_the_model(void **state)
{
    for (uint32_t seed = 1; seed <= 6; seed++) {
        g_autoptr(Scene) scene = data_scene();
        g_autofree struct model *model = g_new0(struct model, 1);
        g_autoptr(GRand) random = model->random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) blocks = model->blocks =
            g_array_new(false, false, sizeof(struct heap_record));
        model->scene = scene;
        model->counting = true;
        repaint(model);
        uint32_t sites[SITES];
        uint64_t homes[SITES] = {0};
        for (uint32_t i = 0; i < SITES; i++)
            sites[i] = add_site(scene, 1 + i, 1 << i % 4, i % 2 ? ACCESS_WRITE : 0);
        for (int step = 1; step <= 3000; step++) {
            uint32_t choice = below(model, 100);
            if (choice < 30)
                allocate(model);
            else if (choice < 45)
                release(model);
            else if (choice < 46)
                scene_counting(scene, model->counting = below(model, 4));
            else
                run_loop(model, sites, homes);
            if (step % 1500 == 0)
                check_and_zero(model);
        }
    }
}

static void a_resized_block_keeps_its_site(void **state)
{
    g_autoptr(Scene) scene = data_scene();
    uint32_t site = add_site(scene, 1, 8, 0);
    mark(scene, MARK_ALLOCATE, ARENA, 100, 20);
    mark(scene, MARK_RESIZE, ARENA, 100, 21);
    mark(scene, MARK_RELEASE, ARENA, 100, 21);
    mark(scene, MARK_ALLOCATE, ARENA + 4096, 1000, 21);
    touch(scene, site, ARENA);
    touch(scene, site, ARENA + 5000);
    assert_int_equal(of_object(scene, "sum(reads)", 20), 1);
    assert_int_equal(of_object(scene, "sum(reads)", MAPPING_LINE), 1);
    assert_int_equal(of_heap(scene, "blocks"), 2);
    assert_int_equal(of_heap(scene, "bytes"), 1100);
    assert_int_equal(of_heap(scene, "peak_bytes"), 1000);
}

static void zeroing_keeps_objects(void **state)
{
    g_autoptr(Scene) scene = data_scene();
    uint32_t site = add_site(scene, 1, 8, 0);
    mark(scene, MARK_ALLOCATE, ARENA, 64, 20);
    mark(scene, MARK_ALLOCATE, ARENA + 64, 64, 20);
    mark(scene, MARK_RELEASE, ARENA + 64, 64, 20);
    touch(scene, site, ARENA);
    scene_zero(scene);
    touch(scene, site, ARENA + 8);
    assert_int_equal(of_object(scene, "sum(reads)", 20), 1);
    assert_int_equal(of_heap(scene, "blocks"), 0);
    assert_int_equal(of_heap(scene, "peak_bytes"), 64);
}

static void a_vast_mapping_costs_only_what_is_touched(void **state)
{
    g_autoptr(Scene) scene = data_scene();
    uint32_t site = add_site(scene, 1, 8, 0);
    uint64_t start = UINT64_C(1) << 46, size = UINT64_C(1) << 40;
    map(scene, start, size, 50);
    for (int i = 0; i < 5000; i++)
        touch(scene, site, start + i % 10 * (size / 10));
    scene_change(scene, (struct change){.kind = CHANGE_UNMAP, .address = start, .size = size});
    touch(scene, site, start);
    touch(scene, site, ADDRESS_LIMIT - 1);
    assert_int_equal(of_object(scene, "sum(reads)", 50), 5000);
    assert_int_equal(of_object(scene, "sum(reads)", 0), 2);
}

static void the_kernel_moves_bytes_but_makes_no_accesses(void **state)
{
    g_autoptr(Scene) scene = data_scene();
    mark(scene, MARK_ALLOCATE, ARENA + 16, 1000, 20);
    scene_transfer(scene, actor_at(scene, 1), ARENA + 3, shape_make(2000, true));
    assert_int_equal(of_object(scene, "sum(bytes_written)", 20), 1000);
    assert_int_equal(of_object(scene, "sum(bytes_written)", MAPPING_LINE), 1000);
    assert_int_equal(scene_number(scene, "SELECT sum(writes) FROM data_accesses"), 0);
}

static void the_stride_is_that_of_the_majority(void **state)
{
    g_autoptr(Scene) scene = data_scene();
    uint32_t site = add_site(scene, 1, 8, 0);
    for (int sweep = 0; sweep < 100; sweep++)
        for (uint64_t i = 0; i < 1000; i++)
            touch(scene, site, ARENA + i * (sweep < 10 ? 200 : 24));
    assert_int_equal(of_object(scene, "stride", MAPPING_LINE), 24);
}

static void the_picture_stays_bounded_and_exact(void **state)
{
    g_autoptr(Scene) scene = data_scene();
    uint32_t site = add_site(scene, 1, 1, 0);
    uint64_t middle = UINT64_C(1) << 33, below_middle = 0;
    for (uint64_t i = 0; i < 300000; i++) {
        uint64_t address = i * 2654435761U % 4096 << 22;
        scene->clock += 100;
        touch(scene, site, address);
        below_middle += address < middle;
    }
    assert_in_range(scene_number(scene, "SELECT count(*) FROM timeline"), 5000, 49152);
    assert_int_equal(scene_number(scene, "SELECT sum(reads) FROM timeline"), 300000);
    assert_int_equal(scene_number(scene, "SELECT sum(reads) FROM timeline WHERE address < 1 << 33"),
                     below_middle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree_with_the_model),
        cmocka_unit_test(a_resized_block_keeps_its_site),
        cmocka_unit_test(zeroing_keeps_objects),
        cmocka_unit_test(a_vast_mapping_costs_only_what_is_touched),
        cmocka_unit_test(the_kernel_moves_bytes_but_makes_no_accesses),
        cmocka_unit_test(the_stride_is_that_of_the_majority),
        cmocka_unit_test(the_picture_stays_bounded_and_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
