/* What a binary tells without DWARF: symbols, unwind tables, stubs and segments. */
#include "support/sample_binary.h"

#include <dlfcn.h>
#include <string.h>

#define SOURCES C_SOURCES " -o program"

static uint64_t hex(const char *text)
{
    return g_ascii_strtoull(text, NULL, 16);
}

static void clones_fold_into_their_own_static_function(void **state)
{
    shell("gcc -O2" SOURCES);
    /* The table lists the symbols of main.c, then those of other.c. */
    g_auto(GStrv) symbols = shell_lines("nm -p program | grep ' half'");
    struct binary *binary = sample_open("program");
    assert_false(binary_has_lines(binary));
    const struct source_function *functions[2] = {0};
    size_t count = g_strv_length(symbols);
    for (size_t i = 0; i < count; i++) {
        const struct code_range *range = binary_range_at(binary, hex(symbols[i]));
        const struct source_function **expected = &functions[i >= count / 2];
        *expected = *expected ?: range->function;
        assert_ptr_equal(range->function, *expected);
        assert_string_equal(range->function->name, "half");
        assert_int_equal(range->is_entry, !strstr(symbols[i], ".cold"));
    }
    assert_non_null(functions[0]);
    assert_ptr_not_equal(functions[0], functions[1]);
    binary_close(binary);
}

static void a_clone_of_a_label_stands_for_itself(void **state)
{
    shell("gcc \"$S/inner_label.s\" -o program");
    struct binary *binary = sample_open("program");
    const struct code_range *range =
        binary_range_at(binary, sample_symbol("program", "inner.cold"));
    assert_string_equal(range->function->name, "inner");
    binary_close(binary);
}

static void stripped_functions_keep_their_bounds(void **state)
{
    static const char *const compilers[] = {"gcc", "gcc -static", "aarch64-linux-gnu-gcc"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        shell("%s -O2" SOURCES "; %s -O2 -s" SOURCES ".stripped", compilers[i], compilers[i]);
        g_auto(GStrv) symbols = shell_lines("nm -S program | grep -E ' (fill|sum|peek_twice)$'");
        assert_int_equal(g_strv_length(symbols), 3);
        struct binary *binary = sample_open("program.stripped");
        for (char **symbol = symbols; *symbol; symbol++) {
            uint64_t start = hex(*symbol), end = start + hex(strchr(*symbol, ' '));
            const struct code_range *range = binary_range_at(binary, end - 1);
            assert_int_equal(range->start, start);
            assert_int_equal(range->end, end);
            assert_null(range->function->name);
            assert_int_equal(range->function->entry, start);
            assert_ptr_equal(binary_position_at(binary, start)->function, range->function);
        }
        assert_null(binary_range_at(binary, 0));
        binary_close(binary);
    }
}

/* The source says which functions main calls, and in which order; objdump says where it calls. */
static void check_imports(const char *compiler, bool has_stubs)
{
    shell("%s -O0 -fno-stack-protector -U_FORTIFY_SOURCE" SOURCES, compiler);
    g_auto(GStrv) targets =
        shell_lines("llvm-objdump --disassemble-symbols=main --no-show-raw-insn program |"
                    " sed -nE 's/.*\\s(callq|bl)\\s.*(0x[0-9a-f]+)( <.*)?$/\\2/p'");
    struct binary *binary = sample_open("program");
    g_autoptr(GString) names = g_string_new(NULL);
    for (char **target = targets; *target; target++) {
        const char *name = binary_import_at(binary, hex(*target));
        if (!name)
            continue;
        g_string_append_printf(names, "%s ", name);
        if (has_stubs) {
            const struct code_range *range = binary_range_at(binary, hex(*target));
            g_autofree char *stub_name = g_strconcat(name, "@plt", NULL);
            assert_true(range->is_stub);
            assert_int_equal(range->start, hex(*target));
            assert_string_equal(range->function->name, stub_name);
        }
    }
    const char *expected = strstr(compiler, "-static") ? "memcpy " : "atol malloc memcpy printf ";
    if (strcmp(names->str, expected) != 0)
        fail_msg("%s: main imports %s", compiler, names->str);
    binary_close(binary);
}

static void stubs_of_every_linker_are_named(void **state)
{
    static const char *const compilers[] = {
        "gcc",
        "gcc -static",
        "gcc -static-pie",
        "gcc -fuse-ld=gold",
        "gcc -fuse-ld=gold -static",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=lld -static",
        "gcc -fuse-ld=mold",
        "gcc -fuse-ld=mold -static",
        "aarch64-linux-gnu-gcc",
        "aarch64-linux-gnu-gcc -static",
        "aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti,-z,pac-plt 2>/dev/null",
#ifdef __x86_64__
        "gcc -fcf-protection -Wl,-z,ibtplt",
        "gcc -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt 2>/dev/null",
#endif
    };
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        check_imports(compilers[i], true);
#ifdef __x86_64__
    check_imports("gcc -fno-plt", false);
#endif
}

static void the_lazy_binding_code_is_a_stub(void **state)
{
    shell("gcc -Wl,-z,lazy" SOURCES);
    g_auto(GStrv) start = shell_lines("objdump -h program | awk '$2 == \".plt\" { print $4 }'");
    struct binary *binary = sample_open("program");
    assert_true(binary_range_at(binary, hex(start[0]))->is_stub);
    assert_null(binary_import_at(binary, hex(start[0])));
    binary_close(binary);
}

static void frame_pointers_are_seen(void **state)
{
    static const struct {
        const char *compiler;
        bool uses_frame_pointer;
    } cases[] = {
        {"clang -O0", true},
        {"clang -O0 -fomit-frame-pointer", false},
        {"clang -O0 -g -fno-asynchronous-unwind-tables -fno-unwind-tables", true},
        {"clang -O0 --target=aarch64-linux-gnu", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shell("%s" SOURCES, cases[i].compiler);
        struct binary *binary = sample_open("program");
        const struct code_range *range = binary_range_at(binary, sample_symbol("program", "main"));
        assert_false(binary_uses_frame_pointer(binary, range->start));
        assert_int_equal(binary_uses_frame_pointer(binary, (range->start + range->end) / 2),
                         cases[i].uses_frame_pointer);
        binary_close(binary);
    }
}

static void count_puts(const char *symbol, uint64_t address, void *count)
{
    *(int *)count += strcmp(symbol, "puts") == 0;
}

static void the_c_library_has_its_public_names(void **state)
{
    void *handle = dlopen("libc.so.6", RTLD_LAZY);
    Dl_info library;
    assert_true(dladdr(dlsym(handle, "puts"), &library));
    struct binary *binary = sample_open(library.dli_fname);

    /* Under QEMU, another process would see the emulator's mappings. */
    g_autofree char *maps = NULL;
    assert_true(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    assert_true(g_file_set_contents("maps", maps, -1, NULL));
    g_auto(GStrv) mapping = shell_lines("awk '/r-xp.*libc.so.6/ { print $1; print $3 }' maps");
    uint64_t bias = 0;
    assert_true(binary_bias(binary, hex(mapping[0]), hex(mapping[1]), &bias));
    assert_int_equal(bias, (uintptr_t)library.dli_fbase);

    static const char *const names[] = {"malloc", "free", "printf", "write", "puts", "raise"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        uint64_t address = (uintptr_t)dlsym(handle, names[i]) - bias;
        assert_string_equal(binary_range_at(binary, address)->function->name, names[i]);
    }
    uint64_t variant = (uintptr_t)dlsym(handle, "strlen") - bias;
    assert_string_equal(source_function_short_name(binary_range_at(binary, variant)->function),
                        "strlen");
    int count = 0;
    binary_visit_function_symbols(binary, count_puts, &count);
    assert_int_equal(count, 1);
    binary_close(binary);
    dlclose(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clones_fold_into_their_own_static_function),
        cmocka_unit_test(a_clone_of_a_label_stands_for_itself),
        cmocka_unit_test(stripped_functions_keep_their_bounds),
        cmocka_unit_test(stubs_of_every_linker_are_named),
        cmocka_unit_test(the_lazy_binding_code_is_a_stub),
        cmocka_unit_test(frame_pointers_are_seen),
        cmocka_unit_test(the_c_library_has_its_public_names),
    };
    return cmocka_run_group_tests(tests, sample_directory_enter, sample_directory_leave);
}
