#include "analyses/registry.h"
#include "support/scene.h"

#define BASE 0x10000

static uint32_t actor_at(struct scene *scene, uint32_t line, bool is_local)
{
    return actor_make(scene_place(scene, "main", line), is_local);
}

static int64_t sum_between(struct scene *scene, const char *column, uint32_t writer,
                           uint32_t reader, const char *condition)
{
    return scene_number(scene, "SELECT sum(%s) FROM flows WHERE writer = %u AND reader = %u AND %s",
                        column, actor_place(writer), actor_place(reader), condition);
}

static void a_read_is_split_between_its_writers(void **state)
{
    g_autoptr(Scene) scene = scene_create();
    scene_add_analysis(scene, &flow_analysis);
    uint32_t zero = actor_make(places_named(scene->process.places, "[zero page]"), false);
    uint32_t local = actor_at(scene, 1, true), other = actor_at(scene, 2, false);
    uint32_t reader = actor_at(scene, 3, true);
    scene_change(scene,
                 (struct change){.kind = CHANGE_MAP, .address = BASE, .size = 4096, .actor = zero});
    scene_access(scene, 0, local, BASE, shape_make(8, true));
    scene_transfer(scene, other, BASE + 3, shape_make(2, true));
    scene_access(scene, 0, reader, BASE, shape_make(32, false));
    assert_int_equal(sum_between(scene, "local_bytes", local, reader, "bytes = 6"), 6);
    assert_int_equal(sum_between(scene, "bytes", other, reader, "local_bytes = 0"), 2);
    assert_int_equal(sum_between(scene, "bytes", zero, reader, "writer_thread IS NULL"), 24);
}

static void writers_outlast_threads_parts_and_pauses(void **state)
{
    g_autoptr(Scene) scene = scene_create();
    scene_add_analysis(scene, &flow_analysis);
    uint32_t writer = actor_at(scene, 1, false), reader = actor_at(scene, 2, false);
    scene_access(scene, 0, writer, BASE, shape_make(8, true));
    scene_thread(scene, 7);
    scene_counting(scene, false);
    scene_access(scene, 0, writer, BASE, shape_make(2, true));
    scene_access(scene, 0, reader, BASE, shape_make(8, false));
    scene_counting(scene, true);
    scene_dump(scene);
    scene_thread(scene, 3);
    scene_access(scene, 0, reader, BASE, shape_make(8, false));
    assert_int_equal(scene_number(scene, "SELECT sum(bytes) FROM flows WHERE part = 2"), 8);
    assert_int_equal(scene_number(scene, "SELECT sum(bytes) FROM flows"), 8);
    assert_int_equal(
        sum_between(scene, "bytes", writer, reader, "writer_thread = 7 AND reader_thread = 3"), 2);
    assert_int_equal(
        sum_between(scene, "bytes", writer, reader, "writer_thread = 1 AND reader_thread = 3"), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_is_split_between_its_writers),
        cmocka_unit_test(writers_outlast_threads_parts_and_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
