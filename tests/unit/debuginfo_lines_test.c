/* Lines, inlining and functions from DWARF, against LLVM's reader. */
#include "support/sample_binary.h"

#include <inttypes.h>
#include <string.h>

#define CXX_SOURCE " \"$S/names.cc\""
#define MOST_ADDRESSES 3000

static void append_place(GString *text, const char *file, uint64_t line)
{
    g_autofree char *plain = line ? g_canonicalize_filename(file, "/") : NULL;
    g_string_append_printf(text, " %s:%" PRIu64, plain ?: "", line);
}

/* Consumes one answer of llvm-symbolizer: a "file:line:column" for each level, then a blank line.
 */
static char *next_expected_places(char ***lines)
{
    GString *text = g_string_new(NULL);
    for (; **lines && ***lines; ++*lines) {
        g_auto(GStrv) fields = g_strsplit(**lines, ":", 3);
        append_place(text, fields[0], g_ascii_strtoull(fields[1], NULL, 10));
    }
    *lines += **lines != NULL;
    return g_string_free(text, false);
}

static void check_against_llvm(const char *compile)
{
    shell("%s -o program", compile);
    g_auto(GStrv) addresses = shell_lines(
        "llvm-objdump -d -j .text --no-show-raw-insn program | grep -vE 'nop|int3|udf' |"
        " sed -nE 's/^ +([0-9a-f]+):.*/0x\\1/p' | sed -n '1,%dp' | tee addresses",
        MOST_ADDRESSES);
    g_auto(GStrv) answers = shell_lines("llvm-symbolizer --functions=none -e program < addresses");
    struct binary *binary = sample_open("program");
    size_t with_lines = 0;
    char **answer = answers;
    for (char **next = addresses; *next; next++) {
        uint64_t address = g_ascii_strtoull(*next, NULL, 16);
        g_autofree char *expected = next_expected_places(&answer);
        const struct source_position *position = binary_position_at(binary, address);
        if (!position && strcmp(expected, " :0") == 0)
            continue;
        with_lines += position && position->line != 0;
        g_autoptr(GString) actual = g_string_new(NULL);
        for (; position; position = position->inlined_at) {
            append_place(actual, position->file, position->line);
            if (!position->inlined_at)
                assert_ptr_equal(position->function, binary_range_at(binary, address)->function);
        }
        if (strcmp(actual->str, expected) != 0)
            fail_msg("%s, at %s:%s, not%s", compile, *next, actual->str, expected);
    }
    assert_true(with_lines > 50);
    assert_null(binary_missing_debug_file(binary));
    binary_close(binary);
}

static void c_matches_llvm(void **state)
{
    check_against_llvm("gcc -g -O0 -gdwarf-4" C_SOURCES);
    check_against_llvm("gcc -g -O3 -gz" C_SOURCES);
    check_against_llvm("gcc -g -O2 -flto" C_SOURCES);
    check_against_llvm("gcc -g -O2 -gdwarf64 -fno-dwarf2-cfi-asm -gno-as-loc-support" C_SOURCES);
    check_against_llvm("clang -g -O2 -flto -fuse-ld=lld" C_SOURCES);
    check_against_llvm("aarch64-linux-gnu-gcc -g -O2" C_SOURCES);
    /* Only GCC's unit is in .debug_aranges. */
    check_against_llvm("clang -g -O2 -c \"$S/main.c\"; gcc -g -O2 main.o \"$S/other.c\"");
}

static void other_languages_match_llvm(void **state)
{
    check_against_llvm("g++ -g -O2" CXX_SOURCE);
    check_against_llvm("clang++ -g -O2" CXX_SOURCE);
    check_against_llvm("gfortran -g -O2 \"$S/seed.f90\"");
    check_against_llvm("rustc -g -O \"$S/seed.rs\"");
}

static void discarded_code_claims_no_address(void **state)
{
    shell("gcc -g -O1 -ffunction-sections -Wl,--gc-sections \"$S/discarded.c\" -o program");
    struct binary *binary = sample_open("program");
    const struct code_range *range = binary_range_at(binary, sample_symbol("program", "main"));
    assert_string_equal(range->function->name, "main");
    uint32_t line = sample_line("discarded.c", "main");
    for (uint64_t address = range->start; address < range->end; address++)
        assert_int_equal(binary_position_at(binary, address)->line, line);
    binary_close(binary);
}

struct survey {
    struct binary *binary;
    GHashTable *functions; /* every source_function that some instruction is in */
};

static void survey_row(const struct line_row *row, void *context)
{
    struct survey *survey = context;
    for (uint64_t address = row->address; address < row->end; address++)
        for (const struct source_position *position = binary_position_at(survey->binary, address);
             position; position = position->inlined_at)
            g_hash_table_add(survey->functions, (void *)position->function);
}

/* Takes pairs of a glob and the number of distinct functions that match it, up to a null. */
static void check_functions(const char *compile, ...)
{
    shell("%s -o program", compile);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    struct survey survey = {sample_open("program"), functions};
    binary_visit_lines(survey.binary, 0, UINT64_MAX, survey_row, &survey);
    g_autoptr(GList) all = g_hash_table_get_keys(functions);

    va_list expected;
    va_start(expected, compile);
    for (const char *glob; (glob = va_arg(expected, const char *));) {
        int count = 0;
        for (const GList *item = all; item; item = item->next)
            count += g_pattern_match_simple(glob, ((struct source_function *)item->data)->name);
        if (count != va_arg(expected, int))
            fail_msg("%s: %d functions match %s", compile, count, glob);
    }
    va_end(expected);
    binary_close(survey.binary);
}

static void copies_fold_and_static_functions_stay_apart(void **state)
{
    check_functions("gcc -g -O2" C_SOURCES, "peek", 1, "half", 2, "*.*", 0, NULL);
    check_functions("gcc -g -O2 -flto" C_SOURCES, "peek", 1, "half", 2, "*.*", 0, NULL);
    check_functions("clang -g -O2" C_SOURCES, "peek", 1, "half", 2, NULL);
}

static void names_are_qualified(void **state)
{
    static const char *const compilers[] = {"g++ -g -O2" CXX_SOURCE, "g++ -g -O2 -flto" CXX_SOURCE,
                                            "clang++ -g -O2" CXX_SOURCE};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        check_functions(compilers[i], "grid::fill(int volatile*, int)", 1,
                        "grid::sum<long>(int const volatile*, int)", 1, "grid::sum<*", 2,
                        "grid::(anonymous namespace)::view::first*", 1, "main::*::operator()*", 1,
                        NULL);
    check_functions("gfortran -g \"$S/seed.f90\"", "grid::fill", 1, "seed", 1, "seed::total", 1,
                    NULL);
}

static void collect_row(const struct line_row *row, void *rows)
{
    g_ptr_array_add(
        rows, g_strdup_printf("%016" PRIx64 " %u %d", row->address, row->line, row->is_statement));
}

static void rows_match_llvm(void **state)
{
    shell("gcc -g -O2 -fno-reorder-functions -fno-reorder-blocks-and-partition" C_SOURCES
          " -o program");
    /* Rows at the address where their sequence ends describe no code. */
    g_auto(GStrv) expected = shell_lines(
        "llvm-dwarfdump --debug-line program | tac | awk '/end_sequence/ { end = $1 \"\" }"
        " /^0x/ && $1 \"\" != end { print substr($1, 3), $2, /is_stmt/ }' | tac | sort -s -k1,1");
    struct binary *binary = sample_open("program");
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    binary_visit_lines(binary, 0, UINT64_MAX, collect_row, rows);
    assert_int_equal(rows->len, g_strv_length(expected));
    for (size_t i = 0; i < rows->len; i++)
        assert_string_equal(rows->pdata[i], expected[i]);

    const struct code_range *range = binary_range_at(binary, sample_symbol("program", "sum"));
    size_t inside = 0;
    for (char **row = expected; *row; row++) {
        uint64_t address = g_ascii_strtoull(*row, NULL, 16);
        inside += address >= range->start && address < range->end;
    }
    g_ptr_array_set_size(rows, 0);
    binary_visit_lines(binary, range->start, range->end, collect_row, rows);
    assert_int_equal(rows->len, inside);
    binary_close(binary);
}

static void optimisation_is_recognised(void **state)
{
    static const struct {
        const char *compiler;
        bool is_optimised;
    } cases[] = {{"gcc", false},   {"gcc -O2 -O0", false}, {"gcc -O0 -Os", true},
                 {"clang", false}, {"clang -O1", true},    {"clang -O2 -gdwarf-4", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shell("%s -g" C_SOURCES " -o program", cases[i].compiler);
        struct binary *binary = sample_open("program");
        assert_int_equal(binary_is_optimised(binary, sample_symbol("program", "sum")),
                         cases[i].is_optimised);
        binary_close(binary);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_matches_llvm),
        cmocka_unit_test(other_languages_match_llvm),
        cmocka_unit_test(discarded_code_claims_no_address),
        cmocka_unit_test(copies_fold_and_static_functions_stay_apart),
        cmocka_unit_test(names_are_qualified),
        cmocka_unit_test(rows_match_llvm),
        cmocka_unit_test(optimisation_is_recognised),
    };
    return cmocka_run_group_tests(tests, sample_directory_enter, sample_directory_leave);
}
