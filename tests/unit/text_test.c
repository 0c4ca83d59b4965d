#include "base/csv.h"
#include "base/grid.h"
#include "base/text.h"
#include "base/units.h"

#include "support/scene.h"

#define assert_new_string(expression, expected)                                                    \
    do {                                                                                           \
        g_autofree char *found = expression;                                                       \
        assert_string_equal(found, expected);                                                      \
    } while (0)

static void nothing_printable_can_steer_a_terminal(void **state)
{
    assert_new_string(text_printable("plain é"), "plain é");
    assert_new_string(text_printable("a\033[2J\r\n\177"), "a\\x1b[2J\\x0d\\x0a\\x7f");
    assert_new_string(text_printable("\xc2\x9b \xe2\x80\x8f"), "\\x9b \\u200f");
    assert_new_string(text_printable("caf\xe9"), "caf\ufffd");
    assert_new_string(text_printable("é\tb"), "é   b");
}

static void cuts_count_cells(void **state)
{
    assert_int_equal(text_width("a世界e\u0301"), 6);
    assert_new_string(text_cut_end("世界世界", 6), "世界…");
    assert_new_string(text_cut_start("src/file.c", 7), "…file.c");
    assert_new_string(text_cut_end("fits", 4), "fits");
}

static void names_give_up_parameters_then_templates_then_scopes(void **state)
{
    const char *name = "void ns::map<int, list<char> >::put(int const&) const";
    assert_new_string(text_shorten_name(name, 53), name);
    assert_new_string(text_shorten_name(name, 52), "ns::map<int, list<char> >::put");
    assert_new_string(text_shorten_name(name, 29), "ns::map<…>::put");
    assert_new_string(text_shorten_name(name, 14), "…::map<…>::put");
    assert_new_string(text_shorten_name(name, 13), "…::put");
    assert_new_string(text_shorten_name("library_read_block", 12), "librar…block");
}

static void brackets_of_operators_do_not_nest(void **state)
{
    assert_new_string(name_without_parameters("a::operator()(int)"), "a::operator()");
    assert_new_string(name_without_parameters("operator new(unsigned long)"), "operator new");
    assert_new_string(name_without_templates("a<int>::operator<", ""), "a::operator<");
    assert_new_string(name_without_templates("std::operator==<char>", ""), "std::operator==");
    assert_new_string(name_without_templates("f<((1)>(2))>::g", ""), "f::g");
    assert_new_string(name_without_templates("<T as U>::f<V>", ""), "<T as U>::f");
}

static void csv_spells_out_control_characters(void **state)
{
    g_autoptr(GString) line = g_string_new(NULL);
    csv_append_text(line, "a\033[m \xc2\x9bm §");
    assert_string_equal(line->str, "a\\x1b[m \\x9bm §");
}

static void figures_round_to_three_digits(void **state)
{
    assert_string_equal(format_bytes(999).text, "999 B");
    assert_string_equal(format_bytes(40000000).text, "40.0 MB");
    assert_string_equal(format_bytes(999999).text, "1.00 MB");
    assert_string_equal(format_count(-1234567).text, "-1,234,567");
    assert_string_equal(format_share(1, 8).text, "12.5%");
    assert_string_equal(format_share(1, 10000).text, "<0.1%");
}

static char *invent_text(GRand *random)
{
    static const char *const pieces[] = {"word", "::", "<",  ">", "(",    ")",
                                         " ",    "/",  "世", "é", "\033", "operator"};
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, 40); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static void any_grid_fits_its_page_and_keeps_its_numbers(void **state)
{
    static const enum grid_kind kinds[] = {GRID_NUMBER, GRID_OPTIONAL_NUMBER, GRID_PATH, GRID_NAME,
                                           GRID_TEXT};
    for (guint32 seed = 1; seed <= 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Grid) grid = grid_create();
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            grid_column(grid, kinds[i], "Two words");
        for (int row = 0; row < 4; row++) {
            grid_cell(grid, STYLE_PLAIN, "1,234,567");
            grid_cell(grid, STYLE_PLAIN, "89");
            for (int column = 2; column < 5; column++) {
                g_autofree char *text = invent_text(random);
                (column == 4 && row % 2 ? grid_span : grid_cell)(grid, STYLE_PLAIN, "%s", text);
            }
        }
        g_autoptr(Page) page = page_create(g_rand_int_range(random, 40, 200), false);
        grid_print(grid, page);
        g_auto(GStrv) lines = g_strsplit(page->text->str, "\n", 0);
        int numbered = 0;
        for (char **line = lines; *line; line++) {
            assert_in_range(text_width(*line), 0, page->width);
            numbered += g_str_has_prefix(*line, "1,234,567");
        }
        assert_int_equal(numbered, 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_printable_can_steer_a_terminal),
        cmocka_unit_test(cuts_count_cells),
        cmocka_unit_test(names_give_up_parameters_then_templates_then_scopes),
        cmocka_unit_test(brackets_of_operators_do_not_nest),
        cmocka_unit_test(csv_spells_out_control_characters),
        cmocka_unit_test(figures_round_to_three_digits),
        cmocka_unit_test(any_grid_fits_its_page_and_keeps_its_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
