/* The pieces of `diff` that need no profile: lines, paths and thresholds. */
#include "compare/line_map.h"
#include "compare/path_pairs.h"
#include "compare/threshold.h"
#include "support/scene.h"

static GPtrArray *split_lines(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, "|", -1);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++)
        g_ptr_array_add(lines, g_strdup(*word));
    return lines;
}

/* Lines are parted by bars, and `expected` has a digit for each old one. */
static void check_lines(const char *old_text, const char *new_text, const char *expected)
{
    g_autoptr(GPtrArray) before = split_lines(old_text);
    g_autoptr(GPtrArray) after = split_lines(new_text);
    g_autofree unsigned *map = line_map_create(before, after);
    g_autoptr(GString) digits = g_string_new(NULL);
    for (unsigned line = 1; line <= before->len; line++)
        g_string_append_printf(digits, "%u", map[line]);
    assert_string_equal(digits->str, expected);
}

static void lines_follow_insertions_removals_and_moves(void **state)
{
    check_lines("a|b|c", "x|y|a|b|z|c", "346");
    check_lines("a|b|c", "a|c", "102");
    check_lines("f|x++|}|g|x++|}", "g|x++|}|f|x++|}", "456123");
    check_lines("x++|x++|x++", "// note|x++|x++|x++", "234");
    check_lines("a|b", "", "00");
    check_lines("", "a", "");
}

static void edited_lines_keep_their_history(void **state)
{
    check_lines("f|a[i] = i;|}", "f|if (on) {|    a[i] = i;|}|}", "134");
    check_lines("f|total += a[i];|}", "f|// twice|total += 2 * a[i];|}", "134");
    check_lines("f|old words|}", "f|quite different|}", "123");
    check_lines("f|old words|}", "f|quite different|and more|}", "104");
}

static void random_edits_never_pair_a_line_twice_or_lose_a_unique_one(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GPtrArray) before = split_lines("");
        g_autoptr(GPtrArray) after = split_lines("");
        unsigned expected[101] = {0};
        for (unsigned line = 1; line <= 100; line++) {
            bool unique = g_rand_boolean(random);
            char *text =
                g_strdup_printf("line %d", unique ? (int)line : -g_rand_int_range(random, 1, 4));
            g_ptr_array_add(before, text);
            while (g_rand_int_range(random, 0, 8) == 0)
                g_ptr_array_add(after, g_strdup("line -1"));
            if (g_rand_int_range(random, 0, 8) == 0)
                continue;
            g_ptr_array_add(after, g_strdup(text));
            expected[line] = unique ? after->len : 0;
        }
        g_autofree unsigned *map = line_map_create(before, after);
        g_autofree bool *taken = g_new0(bool, after->len + 1);
        for (unsigned line = 1; line <= 100; line++) {
            assert_in_range(map[line], 0, after->len);
            assert_true(!expected[line] || map[line] == expected[line]);
            assert_false(map[line] && taken[map[line]]);
            taken[map[line]] = true;
        }
    }
}

static void paths_match_by_their_longest_unambiguous_ending(void **state)
{
    const char *const cases[][3] = {
        /* old, new, and what the old one becomes */
        {"/a/x/util.c", "/b/y/util.c", "/b/x/util.c"},
        {"/a/y/util.c", "/b/x/util.c", "/b/y/util.c"},
        {"/usr/stdio.h", "/usr/stdio.h", "/usr/stdio.h"},
        {"/a/stdio.h", "/b/other.h", "/a/stdio.h"},
        {"main.c", "/b/main.c", "/b/main.c"},
        {"/a/p/io.c", "/b/r/io.c", "/a/p/io.c"},
        {"/a/q/io.c", "/b/xmain.c", "/a/q/io.c"},
    };
    struct path_pairs pairs;
    path_pairs_init(&pairs);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (int side = 0; side < SIDES; side++)
            path_pairs_offer(&pairs, side, g_intern_string(cases[i][side]));
    path_pairs_match(&pairs);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(path_pairs_translate(&pairs, SIDE_OLD, g_intern_string(cases[i][0])),
                            cases[i][2]);
    path_pairs_deinit(&pairs);
}

static void a_threshold_is_exceeded_just_beyond_its_limit(void **state)
{
    const int64_t start = INT64_C(1000000000000000000);
    const struct {
        const char *text;
        int64_t limit;
    } cases[] = {
        {"0", 0},
        {"1000", 1000},
        {"1,000", 1000},
        {"1e6", 1000000},
        {"2.5M", 2500000},
        {"10MB", 10000000},
        {"10 mb", 10000000},
        {"4KiB", 4096},
        {"512B", 512},
        {"+5%", start / 20},
        {"0.1%", start / 1000},
        {"reads=1k", 1000},
        {"-10%", -start / 10},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct threshold threshold;
        assert_true(threshold_parse(cases[i].text, &threshold, NULL));
        int64_t limit = cases[i].limit, step = limit < 0 ? -1 : 1;
        assert_false(threshold_is_exceeded(&threshold, start, start + limit));
        assert_true(threshold_is_exceeded(&threshold, start, start + limit + step));
        assert_false(threshold_is_exceeded(&threshold, start, start - limit - step));
    }
    struct threshold threshold;
    assert_true(threshold_parse("500%", &threshold, NULL));
    assert_true(threshold_is_exceeded(&threshold, 0, 1));
}

static void nonsense_is_no_threshold(void **state)
{
    const char *const texts[] = {"",   "%",   "five", "5%%",  "1,5%",   "5 apples",
                                 "2x", "nan", "inf",  "1e99", "reads=", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        struct threshold threshold;
        assert_false(threshold_parse(texts[i], &threshold, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_follow_insertions_removals_and_moves),
        cmocka_unit_test(edited_lines_keep_their_history),
        cmocka_unit_test(random_edits_never_pair_a_line_twice_or_lose_a_unique_one),
        cmocka_unit_test(paths_match_by_their_longest_unambiguous_ending),
        cmocka_unit_test(a_threshold_is_exceeded_just_beyond_its_limit),
        cmocka_unit_test(nonsense_is_no_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
