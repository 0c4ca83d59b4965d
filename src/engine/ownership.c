#include "engine/ownership.h"

#include "base/glob.h"

#include <fnmatch.h>
#include <glib.h>

/* clang-format off */
static const char *const runtime_binaries[] = {
    "*/ld-linux*", "*/ld-[0-9]*.so", "*/ld-musl-*", "*/libc.so*", "*/libc-[0-9]*.so", "*/libm.so*",
    "*/libm-[0-9]*.so", "*/libmvec.so*", "*/libpthread[.-]*", "*/libdl[.-]*", "*/librt[.-]*",
    "*/libutil.so*", "*/libresolv[.-]*", "*/libnss_*", "*/gconv/*.so",
    "*/libgcc_s.so*", "*/libatomic.so*", "*/libunwind.so*",
    "*/libstdc++.so*", "*/libc++.so*", "*/libc++abi.so*", "*/libstd-*.so",
    "*/libgfortran.so*", "*/libquadmath.so*", "*/libflang*", "*/libifcore*",
    "*/libgomp.so*", "*/libomp.so*", "*/libiomp5.so*",
    "*/libjemalloc.so*", "*/libtcmalloc*", "*/libmimalloc*", "*/libtbbmalloc*",
    "*/bandsaw/collector-*", /* which holds the code that returns from a signal handler */
    NULL,
};

static const char *const runtime_sources[] = {
    "/usr/include/*", "/usr/local/include/*", "/usr/*-linux-*/include/*", "*/sysroot/usr/include/*",
    "*/include/c++/*", "*/lib/gcc*/include/*", "*/lib/gcc*/include-fixed/*",
    "*/lib*/clang/*/include/*", "*/libgcc/*", "*/libstdc++-v3/*",
    "/rustc/*", "/rust/deps/*", "/cargo/registry/*", "/usr/src/rustc-*", "*/rustlib/src/*",
    NULL,
};
/* clang-format on */

static bool user_names(char *const *patterns, const char *path)
{
    for (; patterns && *patterns; patterns++)
        if (glob_matches_path(*patterns, path))
            return true;
    return false;
}

static bool names_all(char *const *patterns)
{
    return patterns && g_strv_contains((const char *const *)patterns, "all");
}

static enum verdict judge(const struct ownership *ownership, const char *const *runtime,
                          const char *path)
{
    if (user_names(ownership->not_own, path))
        return VERDICT_USER_RUNTIME;
    if (user_names(ownership->own, path))
        return VERDICT_USER_OWN;
    for (; *runtime; runtime++)
        if (fnmatch(*runtime, path, 0) == 0)
            return VERDICT_RUNTIME;
    return VERDICT_NONE;
}

enum verdict ownership_of_binary(const struct ownership *ownership, const char *path)
{
    enum verdict verdict = judge(ownership, runtime_binaries, path);
    if (verdict >= VERDICT_USER_OWN)
        return verdict;
    if (names_all(ownership->own))
        return VERDICT_USER_OWN;
    return names_all(ownership->not_own) ? VERDICT_USER_RUNTIME : verdict;
}

enum verdict ownership_of_source(const struct ownership *ownership, const char *path)
{
    return judge(ownership, runtime_sources, path);
}

bool ownership_is_own(enum verdict binary, enum verdict source)
{
    enum verdict verdict = source >= VERDICT_USER_OWN ? source : MAX(binary, source);
    return verdict == VERDICT_NONE || verdict == VERDICT_USER_OWN;
}

bool ownership_is_total(const struct ownership *ownership)
{
    return names_all(ownership->own) && !(ownership->not_own && *ownership->not_own);
}
