/* Reading the host's caches, from invented folders like the kernel's. */
#include "analyses/cache/machine.h"
#include "support/scene.h"

#include <glib/gstdio.h>

static const char *const attributes[] = {"level", "type", "size", "ways_of_associativity",
                                         "coherency_line_size"};

/* Each description has those attributes, between spaces. */
static bool read_caches(struct cache_machine *machine, const char *const *descriptions,
                        GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("bandsaw-test-XXXXXX", NULL);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; descriptions[i]; i++) {
        char *index = g_strdup_printf("%s/index%u", folder, i);
        g_ptr_array_add(made, index);
        assert_int_equal(g_mkdir(index, 0700), 0);
        g_auto(GStrv) values = g_strsplit(descriptions[i], " ", 0);
        for (size_t j = 0; values[j]; j++) {
            char *path = g_build_filename(index, attributes[j], NULL);
            g_ptr_array_add(made, path);
            g_autofree char *line = g_strconcat(values[j], "\n", NULL);
            assert_true(g_file_set_contents_full(path, line, -1, 0, 0600, NULL));
        }
    }
    *machine = (struct cache_machine){0};
    bool is_read = machine_read_sysfs(machine, folder, error);
    for (unsigned i = made->len; i-- > 0;)
        g_remove(made->pdata[i]);
    g_remove(folder);
    return is_read;
}

static void reads_three_levels_with_any_count_of_sets(void **state)
{
    struct cache_machine machine;
    const char *const caches[] = {"1 Data 48K 12 64", "1 Instruction 32K 8 64",
                                  "2 Unified 1280K 10 64", "3 Unified 36608K 11 64", NULL};
    assert_true(read_caches(&machine, caches, NULL));
    const struct geometry expected[CACHE_COUNT] = {
        {32 << 10, 8, 64}, {48 << 10, 12, 64}, {1280 << 10, 10, 64}, {36608 << 10, 11, 64}};
    assert_memory_equal(machine.caches, expected, sizeof expected);
}

static void takes_a_second_level_for_the_last(void **state)
{
    struct cache_machine machine;
    const char *const caches[] = {"1 Data 32K 2 64", "1 Instruction 48K 3 64",
                                  "2 Unified 1024K 16 64", NULL};
    assert_true(read_caches(&machine, caches, NULL));
    assert_int_equal(machine.caches[CACHE_L2].size, 0);
    assert_int_equal(machine.caches[CACHE_LL].size, 1 << 20);
}

static void names_the_options_if_the_kernel_is_silent(void **state)
{
    const char *const *hosts[] = {
        (const char *const[]){NULL},
        (const char *const[]){"1 Data", "1 Instruction", "2 Unified", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        struct cache_machine machine;
        g_autoptr(GError) error = NULL;
        assert_false(read_caches(&machine, hosts[i], &error));
        assert_non_null(strstr(error->message, "--LL"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_three_levels_with_any_count_of_sets),
        cmocka_unit_test(takes_a_second_level_for_the_last),
        cmocka_unit_test(names_the_options_if_the_kernel_is_silent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
