/* Traces of invented events, and the text of their numbers and file names. */
#include "support/scene.h"
#include "trace/digits.h"
#include "trace/file.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <unistd.h>

static void assert_digits(const char *text, char *end, const char *format, uint64_t value)
{
    g_autofree char *expected = g_strdup_printf(format, value);
    *end = 0;
    assert_string_equal(text, expected);
}

static void numbers_equal_printfs(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    char text[24 + DIGITS_SLACK];
    for (uint64_t i = 0, power = 1; i < 30000; i++, power = i % 20 ? power * 10 : 1) {
        uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        const uint64_t values[] = {i, any >> i % 64, power, power - 1, UINT64_MAX >> i % 64};
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++) {
            assert_digits(text, put_decimal(text, values[j]), "%" PRIu64, values[j]);
            assert_digits(text, put_hex(text, values[j], 8), "%08" PRIx64, values[j]);
            assert_digits(text, put_address(text, values[j]), "0x%" PRIx64, values[j]);
        }
    }
}

static void names_keep_their_extensions(void **state)
{
    static const struct {
        const char *output;
        bool is_first;
        uint32_t thread;
        const char *name;
    } cases[] = {
        {"a.stl", true, 0, "a.stl"},
        {"a.stl.zst", false, 2, "a.42.t2.stl.zst"},
        {"x.d/trace", false, 0, "x.d/trace.42"},
        {"t-%p.trc", false, 0, "t-42.trc"},
        {".trc", true, 1, ".trc.t1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name =
            trace_file_name(cases[i].output, 42, cases[i].is_first, cases[i].thread, NULL);
        assert_string_equal(name, cases[i].name);
    }
}

/* Three trips of a string instruction, then an addition to memory and a copy onto itself. */
static void play(struct scene *scene)
{
    uint32_t place = scene_place(scene, "main", 1);
    scene_block(scene, 0x1000);
    scene_instruction(scene, place, 2);
    scene_site(scene, 1, ACCESS_WRITE);
    uint32_t again = scene_exit(scene, EXIT_REPEAT, 0x1000);
    scene_instruction(scene, place, 3);
    scene_site(scene, 16, 0);
    scene_site(scene, 16, ACCESS_WRITE);
    scene_instruction(scene, place, 4);
    scene_site(scene, 8, 0);
    scene_instruction(scene, place, 5);
    scene_site(scene, 8, ACCESS_WRITE);
    scene_instruction(scene, place, 1);
    uint32_t onwards = scene_exit(scene, EXIT_JUMP, 0);

    scene_run(scene, again, (uint64_t[]){0x5000});
    scene_flush(scene);
    scene_run(scene, again, (uint64_t[]){0x5001});
    scene_run(scene, onwards, (uint64_t[]){0x5002, 0x7fff00000000, 0x7fff00000000, 0x5008, 0x5008});
}

/* The options are names and values in turn. */
static void assert_trace(const char *const *options, const char *expected)
{
    g_autoptr(Scene) scene = scene_create();
    g_autofree char *path = g_build_filename(scene->folder, "trace", NULL);
    scene_option(scene, TRACE_OUTPUT, path);
    for (; *options; options += 2)
        scene_option(scene, options[0], options[1]);
    scene_add_analysis(scene, &trace_analysis);
    play(scene);
    scene_end(scene);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    unlink(path);
    assert_string_equal(text, expected);
}

static void a_repeated_instruction_is_fetched_once(void **state)
{
    static const char expected[] = "I  00001000,2\n S 00005000,1\n S 00005001,1\n S 00005002,1\n"
                                   "I  00001002,3\n M 7fff00000000,16\n"
                                   "I  00001005,4\n L 00005008,8\n"
                                   "I  00001009,5\n S 00005008,8\n"
                                   "I  0000100e,1\n";
    assert_trace((const char *[]){"format", "lackey", NULL}, expected);
    assert_trace((const char *[]){"format", "lackey", "focus", "main", NULL}, expected);
}

static void dinero_has_sizes_in_hexadecimal(void **state)
{
    assert_trace(
        (const char *[]){"format", "din", "addresses", "packed", "skip", "4", "limit", "3", NULL},
        "i 2 3\nr 2000 10\nw 2000 10\n");
}

/* The fetch and the first store each miss, for 210 cycles; then one instruction completes. */
static void requests_are_timed_by_what_came_before(void **state)
{
    assert_trace((const char *[]){"format", "dramsys", "cpu-mhz", "1000", "flush", "yes", NULL},
                 "0:\tread\t0x0\n210:\tread\t0x1000\n421:\tread\t0x2000\n"
                 "635:\twrite\t0x2000\n635:\twrite\t0x1000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_equal_printfs),
        cmocka_unit_test(names_keep_their_extensions),
        cmocka_unit_test(a_repeated_instruction_is_fetched_once),
        cmocka_unit_test(dinero_has_sizes_in_hexadecimal),
        cmocka_unit_test(requests_are_timed_by_what_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
