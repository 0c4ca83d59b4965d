/* The align analysis on invented events. */
#include "analyses/registry.h"
#include "support/scene.h"

static uint32_t add_site(struct scene *scene, uint32_t line, uint16_t size, unsigned flags)
{
    scene_block(scene, 0x1000 + 16 * line);
    scene_instruction(scene, scene_place(scene, "main", line), 4);
    return scene_site(scene, size, flags);
}

static void touch(struct scene *scene, uint32_t site, uint64_t address)
{
    const struct access_form *form = &code_site(&scene->process.code, site)->form;
    scene_access(scene, site, actor_make(scene_place(scene, "main", 1), false), address,
                 shape_make(form->size, form->flags & ACCESS_WRITE));
}

static struct scene *align_scene(void)
{
    struct scene *scene = scene_create();
    scene_add_analysis(scene, &align_analysis);
    return scene;
}

static int64_t sum(struct scene *scene, const char *column, const char *condition)
{
    return scene_number(scene, "SELECT sum(%s) FROM alignments WHERE %s", column, condition);
}

static void alignment_is_capped_at_a_page(void **state)
{
    g_autoptr(Scene) scene = align_scene();
    uint32_t site = add_site(scene, 1, 8, 0);
    for (int shift = 0; shift < ADDRESS_BITS; shift++)
        touch(scene, site, UINT64_C(1) << shift);
    assert_int_equal(sum(scene, "count", "alignment = 4096"), ADDRESS_BITS - 12);
    assert_int_equal(sum(scene, "count * alignment", "alignment < 4096"), 4095);
}

static void an_access_that_ends_at_a_boundary_splits_nothing(void **state)
{
    g_autoptr(Scene) scene = align_scene();
    uint32_t site = add_site(scene, 1, 24, ACCESS_WRITE);
    touch(scene, site, 0x2000 - 24);
    touch(scene, site, 0x2000 - 16);
    touch(scene, site, 0x2040 - 23);
    assert_int_equal(sum(scene, "line_splits + page_splits", "alignment = 8"), 0);
    assert_int_equal(sum(scene, "line_splits + page_splits", "alignment = 16"), 2);
    assert_int_equal(sum(scene, "line_splits", "alignment = 1"), 1);
    assert_int_equal(sum(scene, "page_splits", "alignment = 1"), 0);
}

static void sites_of_one_line_share_rows_unless_their_elements_differ(void **state)
{
    g_autoptr(Scene) scene = align_scene();
    uint32_t sites[] = {add_site(scene, 1, 16, 0), add_site(scene, 1, 16, 0),
                        add_site(scene, 1, 16, 0)};
    code_site(&scene->process.code, sites[2])->form.element_size = 8;
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++)
        touch(scene, sites[i], 0x5008);
    assert_int_equal(sum(scene, "1", "true"), 2);
    assert_int_equal(sum(scene, "count", "element_size = 16"), 2);
    assert_int_equal(sum(scene, "count", "element_size = 8"), 1);
}

static void only_counted_accesses_of_the_program_count(void **state)
{
    g_autoptr(Scene) scene = align_scene();
    uint32_t site = add_site(scene, 1, 4, 0);
    touch(scene, site, 0xffe);
    scene_zero(scene);
    scene_transfer(scene, actor_make(scene_place(scene, "main", 1), false), 0x5001,
                   shape_make(100, true));
    scene_counting(scene, false);
    touch(scene, site, 0xffe);
    scene_counting(scene, true);
    touch(scene, site, 0xffe);
    scene_dump(scene);
    touch(scene, site, 0x1002);
    assert_int_equal(sum(scene, "count + line_splits + page_splits", "part = 1"), 3);
    assert_int_equal(sum(scene, "count + line_splits + page_splits", "part = 2"), 1);
}

static void random_accesses_agree_with_a_model(void **state)
{
    static const uint16_t sizes[] = {1, 2, 4, 8, 10, 16, 24, 32, 48, 64, 512};
    enum {
        SITES = 2 * G_N_ELEMENTS(sizes)
    };
    struct {
        int64_t count, line_splits, page_splits;
    } model[SITES][13] = {0};
    g_autoptr(Scene) scene = align_scene();
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    uint32_t sites[SITES] = {0};
    for (int i = 0; i < 50000; i++) {
        int which = g_rand_int_range(random, 0, MIN(1 + i / 1000, SITES));
        uint16_t size = sizes[which / 2];
        if (!sites[which])
            sites[which] = add_site(scene, which + 1, size, which % 2 ? ACCESS_WRITE : 0);
        uint64_t first = (uint64_t)g_rand_int_range(random, 1, 1 << 20)
                         << g_rand_int_range(random, 0, 6);
        uint64_t last = first + size - 1;
        touch(scene, sites[which], first);
        if (g_rand_int_range(random, 0, 300) == 0)
            scene_flush(scene);
        int power = 0;
        while (power < 12 && first % (2U << power) == 0)
            power++;
        model[which][power].count++;
        model[which][power].line_splits += first / 64 != last / 64;
        model[which][power].page_splits += first / 4096 != last / 4096;
    }
    for (int which = 0; which < SITES; which++)
        for (int power = 0; power < 13; power++) {
            g_autofree char *cell =
                g_strdup_printf("size = %d AND is_write = %d AND alignment = %d", sizes[which / 2],
                                which % 2, 1 << power);
            assert_int_equal(sum(scene, "count", cell), model[which][power].count);
            assert_int_equal(sum(scene, "line_splits", cell), model[which][power].line_splits);
            assert_int_equal(sum(scene, "page_splits", cell), model[which][power].page_splits);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alignment_is_capped_at_a_page),
        cmocka_unit_test(an_access_that_ends_at_a_boundary_splits_nothing),
        cmocka_unit_test(sites_of_one_line_share_rows_unless_their_elements_differ),
        cmocka_unit_test(only_counted_accesses_of_the_program_count),
        cmocka_unit_test(random_accesses_agree_with_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
