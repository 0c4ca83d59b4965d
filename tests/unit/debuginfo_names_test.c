#include "support/sample_binary.h"

#include "debuginfo/binary_private.h"
#include "debuginfo/names.h"

#include <string.h>

static void check_table(const char *(*function)(const char *), const char *const table[][2],
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(function(table[i][0]), table[i][1]);
}

static void symbols_are_demangled(void **state)
{
    static const char *const table[][2] = {
        {"sum", "sum"},
        {"sum.constprop.0.isra.12.cold", "sum"},
        {"sum.lto_priv.1", "sum"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"__GI__exit", "_exit"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"main.part", "main.part"},
        {"runtime.memmove.abi0", "runtime.memmove"},
        {".cold", ".cold"},
        {"_ZN4grid3sumIlEET_PVKii.part.0", "grid::sum<long>(int const volatile*, int)"},
        {"_Z5applyIiEvPFiT_E", "apply<int>(int (*)(int))"},
        {"_ZN4seed4fill17h0123456789abcdefE.llvm.1234", "seed::fill"},
        {"_ZN4core4cell13Cell$LT$T$GT$3set17h614a0f2ecb51ac47E", "core::cell::Cell<T>::set"},
        {"_RNvCs1234_4seed4fill", "seed::fill"},
        {"__grid_MOD_fill", "grid::fill"},
        {"MAIN__", "MAIN"},
        {"_Znonsense", "_Znonsense"},
    };
    check_table(symbol_demangle, table, G_N_ELEMENTS(table));
}

static void names_are_shortened(void **state)
{
    static const char *const table[][2] = {
        {"__memcpy_avx_unaligned_erms", "memcpy"},
        {"__memset_chk_evex_unaligned", "memset_chk"},
        {"__isoc99_sscanf", "sscanf"},
        {"__strlen_asimd", "strlen"},
        {"__ieee754_exp_fma", "exp"},
        {"__libc_start_main", "__libc_start_main"},
        {"blur_avx2", "blur_avx2"},
        {"std::vector<int, std::allocator<int> >::push_back(int const&)", "std::vector::push_back"},
        {"std::__cxx11::list<int>::size() const", "std::list::size"},
        {"std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
        {"std::operator-<int*>(int*, int*)", "std::operator-"},
        {"std::less<int>::operator()(int, int) const &&", "std::less::operator()"},
        {"box<int>::operator->()", "box::operator->"},
        {"apply_operator<int>(int)", "apply_operator"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"a::(anonymous namespace)::text[abi:cxx11](int)", "a::text"},
        {"run(int) const::{lambda(int)#1}::operator()(int) const", "run::{lambda#1}::operator()"},
        {"alloc::vec::Vec<T,A>::push", "alloc::vec::Vec::push"},
        {"<alloc::vec::Vec<u8>>::push", "alloc::vec::Vec::push"},
        {"<alloc::vec::Vec<u8> as std::io::Write>::write_all", "alloc::vec::Vec::write_all"},
        {"core::mem::drop::<fn(u8) -> u8>::{closure#0}", "core::mem::drop::{closure#0}"},
        {"core::slice::<impl [T]>::fill", "core::slice::fill"},
        {"main.(*Grid).fill", "main.(*Grid).fill"},
        {"unclosed<(", "unclosed"},
        {"<", "<"},
    };
    check_table(name_shorten, table, G_N_ELEMENTS(table));
}

static void only_pieces_are_fragments(void **state)
{
    assert_true(symbol_split("sum.cold").is_fragment);
    assert_true(symbol_split("sum.part.0.isra.0").is_fragment);
    assert_false(symbol_split("sum.isra.0").is_fragment);
    assert_int_equal(symbol_split("sum.lto_priv.1.cold").original_length, strlen("sum.lto_priv.1"));
}

static void paths_are_normalised(void **state)
{
    assert_string_equal(path_normalise("/none/build", "../src/./a.c"), "/none/src/a.c");
    assert_string_equal(path_normalise("/none", "/no/bin/../lib/gcc/../../include//vector"),
                        "/no/include/vector");
    assert_string_equal(path_normalise("./string", "../sysdeps/a.S"), "sysdeps/a.S");
    assert_string_equal(path_normalise(NULL, "../../a.c"), "../../a.c");
}

static void a_parent_step_follows_a_symbolic_link(void **state)
{
    shell("mkdir -p usr/bin usr/include; touch usr/include/a.h; ln -s usr/bin bin");
    g_autofree char *here = g_get_current_dir();
    assert_true(g_str_has_suffix(path_normalise(here, "bin/../include/a.h"), "/usr/include/a.h"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_demangled),
        cmocka_unit_test(names_are_shortened),
        cmocka_unit_test(only_pieces_are_fragments),
        cmocka_unit_test(paths_are_normalised),
        cmocka_unit_test(a_parent_step_follows_a_symbolic_link),
    };
    return cmocka_run_group_tests(tests, sample_directory_enter, sample_directory_leave);
}
