/* Separate, missing, stale and damaged debug files. */
#include "support/sample_binary.h"

#include <elf.h>
#include <string.h>

#define COMPILE "gcc -g -O2" C_SOURCES
#define SEPARATE                                                                                   \
    "cp whole program; objcopy --only-keep-debug --compress-debug-sections program program.debug;" \
    " strip program; objcopy --add-gnu-debuglink=program.debug program"
#define DAMAGED_COPIES 300

static void collect_position(struct binary *binary, uint64_t address, GString *text)
{
    for (const struct source_position *position = binary_position_at(binary, address); position;
         position = position->inlined_at)
        g_string_append_printf(text, "%s %s:%u ", position->function->name, position->file,
                               position->line);
}

/* The file must describe the code of "whole" as that does itself. */
static void assert_complete(const char *path, const struct debug_search *search)
{
    struct binary *whole = sample_open("whole"), *binary = binary_open(path, search, NULL);
    const struct code_range *range = binary_range_at(whole, sample_symbol("whole", "peek_twice"));
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autoptr(GString) actual = g_string_new(NULL);
    for (uint64_t address = range->start; address < range->end; address++) {
        collect_position(whole, address, expected);
        collect_position(binary, address, actual);
    }
    assert_non_null(strstr(expected->str, "/peek.h:"));
    assert_string_equal(actual->str, expected->str);
    assert_null(binary_missing_debug_file(binary));
    binary_close(binary);
    binary_close(whole);
}

static void assert_message(const char *glob, bool has_lines)
{
    struct binary *binary = sample_open("program");
    const char *message = binary_missing_debug_file(binary);
    assert_non_null(message);
    if (!g_pattern_match_simple(glob, message))
        fail_msg("the message is: %s", message);
    assert_int_equal(binary_has_lines(binary), has_lines);
    binary_close(binary);
}

static void a_debug_link_is_followed(void **state)
{
    shell(COMPILE " -Wl,--build-id=none -o whole; " SEPARATE);
    assert_complete("program", NULL);
    shell("mkdir .debug; mv program.debug .debug; mkdir links; ln -s ../program links");
    assert_complete("links/program", NULL);
    shell("mkdir store; mv .debug/program.debug store");
    assert_complete("program",
                    &(struct debug_search){.directories = (const char *[]){"store", NULL}});
    assert_message("*program.debug*not found*", false);
    shell("mkdir -p root/usr/bin root/usr/lib/debug/usr/bin; cp program root/usr/bin;"
          " mv store/program.debug root/usr/lib/debug/usr/bin");
    assert_complete("root/usr/bin/program", &(struct debug_search){.sysroot = "root"});
}

static void a_build_id_is_followed(void **state)
{
    shell(COMPILE " -Wl,--build-id=0xabcdef12 -o whole; strip whole -o program;"
                  " mkdir -p ids/.build-id/ab;"
                  " objcopy --only-keep-debug whole ids/.build-id/ab/cdef12.debug");
    assert_complete("program",
                    &(struct debug_search){.directories = (const char *[]){"ids", NULL}});
    struct binary *binary = sample_open("program");
    assert_string_equal(binary_build_id(binary), "abcdef12");
    binary_close(binary);
}

static void a_stale_debug_file_is_refused(void **state)
{
    static const char *const styles[] = {"none", "sha1"};
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        shell(COMPILE " -Wl,--build-id=%s -o whole; " SEPARATE, styles[i]);
        shell(COMPILE " -O0 -Wl,--build-id=%s -o program.debug", styles[i]);
        assert_message("*program.debug*another build*", false);
    }
}

static void a_dwz_file_is_attached(void **state)
{
    shell(COMPILE " -o whole; cp whole program; cp whole twin; dwz -m common.debug program twin");
    assert_complete("program", NULL);
    shell("rm common.debug");
    assert_message("*common.debug*not found*", false);
}

static void split_files_are_read(void **state)
{
    static const char *const compilers[] = {"gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4",
                                            "clang -gdwarf-5"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        shell("%s -O2" C_SOURCES " -o whole", compilers[i]);
        shell("%s -O2" C_SOURCES " -gsplit-dwarf -o program", compilers[i]);
        assert_complete("program", NULL);
    }
}

static void a_missing_split_file_leaves_the_lines(void **state)
{
    shell(COMPILE " -gsplit-dwarf -o program; rm ./*main.dwo");
    assert_message("*main.dwo*not found*", true);
    struct binary *binary = sample_open("program");
    const struct source_position *position =
        binary_position_at(binary, sample_symbol("program", "sum"));
    assert_string_equal(position->function->name, "sum");
    assert_in_range(position->line, sample_line("main.c", "fill"), sample_line("main.c", "sum"));
    binary_close(binary);
}

static void other_files_are_refused(void **state)
{
    shell("touch empty; echo text > text; mkfifo fifo");
    static const char *const paths[] = {"empty", "text", "fifo", "absent", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(binary_open(paths[i], NULL, &error));
        assert_non_null(strstr(error->message, paths[i]));
    }
}

static void check_row(const struct line_row *row, void *context)
{
    assert_true(row->address <= row->end);
}

static void ask_everything(struct binary *binary, uint64_t code_end)
{
    binary_visit_lines(binary, 0, UINT64_MAX, check_row, NULL);
    binary_missing_debug_file(binary);
    for (uint64_t address = 0; address < code_end; address += 4) {
        const struct code_range *range = binary_range_at(binary, address);
        assert_int_equal(binary_position_at(binary, address) != NULL, range != NULL);
        if (range) {
            assert_in_range(address, range->start, range->end - 1);
            binary_import_at(binary, address);
            binary_uses_frame_pointer(binary, address);
        }
    }
}

static void damaged_files_get_consistent_answers(void **state)
{
    shell(COMPILE " -pie -Wl,-z,noseparate-code -o whole");
    uint64_t code_end = sample_symbol("whole", "_fini");
    g_autofree char *original = NULL;
    size_t size;
    assert_true(g_file_get_contents("whole", &original, &size, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < DAMAGED_COPIES; i++) {
        g_autofree char *bytes = g_memdup2(original, size);
        for (int count = g_rand_int_range(random, 1, 60); count > 0; count--)
            bytes[g_rand_int_range(random, sizeof(Elf64_Ehdr), size)] = g_rand_int(random);
        size_t kept = i % 20 ? size : (size_t)g_rand_int_range(random, 0, size);
        assert_true(g_file_set_contents_full("program", bytes, kept, 0, 0600, NULL));
        struct binary *binary = binary_open("program", NULL, NULL);
        if (binary)
            ask_everything(binary, code_end);
        binary_close(binary);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_debug_link_is_followed),
        cmocka_unit_test(a_build_id_is_followed),
        cmocka_unit_test(a_stale_debug_file_is_refused),
        cmocka_unit_test(a_dwz_file_is_attached),
        cmocka_unit_test(split_files_are_read),
        cmocka_unit_test(a_missing_split_file_leaves_the_lines),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(damaged_files_get_consistent_answers),
    };
    return cmocka_run_group_tests(tests, sample_directory_enter, sample_directory_leave);
}
