#include "debuginfo/names.h"

#include "base/name_syntax.h"
#include "debuginfo/binary_private.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

static const char *intern_prefix(const char *text, size_t length)
{
    g_autofree char *prefix = g_strndup(text, length);
    return g_intern_string(prefix);
}

struct suffix {
    const char *text; /* one that ends in a dot is followed by a number */
    bool is_clone, is_fragment;
};

static const struct suffix suffixes[] = {
    {".cold", true, true},
    {".cold.", true, true},
    {".part.", true, true},
    {".isra.", true, false},
    {".constprop.", true, false},
    {".specialized.", true, false},
    {".localalias", true, false},
    {".localalias.", true, false},
    /* These keep static functions of one name apart. */
    {".lto_priv.", false, false},
    {".llvm.", false, false},
    {".__uniq.", false, false},
    /* Go's mark of a calling convention. */
    {".abi0", false, false},
};

/* Takes a known suffix off `*length`. */
static const struct suffix *remove_suffix(const char *symbol, size_t *length)
{
    size_t before_number = *length;
    while (before_number > 0 && g_ascii_isdigit(symbol[before_number - 1]))
        before_number--;
    for (const struct suffix *suffix = suffixes; suffix < suffixes + G_N_ELEMENTS(suffixes);
         suffix++) {
        size_t size = strlen(suffix->text);
        size_t end = suffix->text[size - 1] == '.' ? before_number : *length;
        if (end > size && memcmp(symbol + end - size, suffix->text, size) == 0) {
            *length = end - size;
            return suffix;
        }
    }
    return NULL;
}

struct symbol_parts symbol_split(const char *symbol)
{
    size_t length = strcspn(symbol, "@");
    struct symbol_parts parts = {.name_length = length, .original_length = length};
    if (!memchr(symbol, '.', length))
        return parts;
    for (const struct suffix *suffix; (suffix = remove_suffix(symbol, &parts.name_length));) {
        if (suffix->is_clone)
            parts.original_length = parts.name_length;
        parts.is_clone |= suffix->is_clone;
        parts.is_fragment |= suffix->is_fragment;
    }
    return parts;
}

const char *symbol_base_name(const char *symbol)
{
    return intern_prefix(symbol, symbol_split(symbol).name_length);
}

bool symbol_is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

/* gfortran writes `total` of module `grid` as __grid_MOD_total, and the main program as MAIN__. */
static char *fortran_demangle(const char *symbol)
{
    if (strcmp(symbol, "MAIN__") == 0)
        return g_strdup("MAIN");
    const char *mark = g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!mark)
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)(mark - symbol - 2), symbol + 2,
                           mark + strlen("_MOD_"));
}

const char *symbol_demangle(const char *symbol)
{
    const char *base = symbol_base_name(symbol);
    /* Rust goes first, because its older mangling is valid C++ too. A template's return type is
     * dropped so that every name starts with what the programmer would search for. */
    g_autofree char *name = rust_demangle(base, DMGL_NO_OPTS);
    if (!name)
        name = cplus_demangle_v3(base, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    if (!name)
        name = fortran_demangle(base);
    if (name)
        return g_intern_string(name);
    /* glibc's prefix for calls within itself. */
    return g_str_has_prefix(base, "__GI_") ? g_intern_string(base + strlen("__GI_")) : base;
}

/* glibc calls the variants of an ifunc __NAME_PROCESSOR or __NAME_PROCESSOR_DETAILS. */
static const char *remove_variant(const char *name)
{
    static const char *const processors[] = {
        "sse2",  "ssse3",   "sse4",    "sse41", "sse42",  "avx",    "avx2",     "avx512",
        "evex",  "evex512", "erms",    "fma",   "fma3",   "fma4",   "generic",  "simd",
        "asimd", "nosimd",  "sve",     "mte",   "mops",   "falkor", "thunderx", "thunderx2",
        "a64fx", "emag",    "kunpeng", "zva64", "oryon1", NULL};
    if (!g_str_has_prefix(name, "__"))
        return NULL;
    g_auto(GStrv) words = g_strsplit(name + 2, "_", -1);
    for (size_t i = 0; words[i]; i++) {
        if (i > 0 && g_strv_contains(processors, words[i])) {
            char *processor = g_steal_pointer(&words[i]);
            g_autofree char *stem = g_strjoinv("_", words + (strcmp(words[0], "ieee754") == 0));
            words[i] = processor;
            return g_intern_string(stem);
        }
    }
    return NULL;
}

static bool skip_any(const char **text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (g_str_has_prefix(*text, *prefixes)) {
            *text += strlen(*prefixes);
            return true;
        }
    }
    return false;
}

const char *name_shorten(const char *name)
{
    static const char *const noise[] = {"__cxx11::", "__1::", "(anonymous namespace)::", NULL};
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &", NULL};
    /* What glibc's headers turn a call of scanf or strtol into. */
    skip_any(&name, (const char *const[]){"__isoc99_", "__isoc23_", NULL});
    const char *stem = remove_variant(name);
    if (stem)
        return stem;

    g_autoptr(GString) result = g_string_new(NULL);
    /* Rust's "<Type as Trait>::method" becomes "Type::method". */
    const char *after_type = *name == '<' ? name_skip_piece(name, name) : NULL;
    for (const char *next = name + strspn(name, "<"); *next;) {
        size_t length = name_operator_length(name, next);
        if (skip_any(&next, noise))
            continue;
        if (after_type && (*next == '>' || g_str_has_prefix(next, " as "))) {
            next = MAX(after_type, next + 1);
            after_type = NULL;
        } else if (g_str_has_prefix(next, "::<") || g_str_has_prefix(next, " <")) {
            next = name_skip_piece(name, strchr(next, '<'));
        } else if (*next == '<' || g_str_has_prefix(next, "[abi:") ||
                   (*next == '(' && result->len > 0 && next[-1] != '.' /* Go's receiver */)) {
            next = name_skip_piece(name, next);
            while (skip_any(&next, qualifiers))
                continue;
        } else {
            g_string_append_len(result, next, (gssize)(length ?: 1));
            next += length ?: 1;
        }
    }
    return g_intern_string(result->len > 0 ? result->str : name);
}

const char *source_function_short_name(const struct source_function *function)
{
    return function->name ? name_shorten(function->name) : NULL;
}

static char *remove_dots(const char *path)
{
    if (g_path_is_absolute(path))
        return g_canonicalize_filename(path, NULL);
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **step = steps; *step; step++) {
        if (strcmp(*step, "..") == 0 && kept->len > 0 &&
            strcmp(kept->pdata[kept->len - 1], "..") != 0)
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (**step && strcmp(*step, ".") != 0)
            g_ptr_array_add(kept, *step);
    }
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (char **)kept->pdata);
}

const char *path_normalise(const char *directory, const char *path)
{
    g_autofree char *joined =
        directory && !g_path_is_absolute(path) ? g_build_filename(directory, path, NULL) : NULL;
    const char *full = joined ?: path;
    g_autofree char *plain = remove_dots(full);
    /* After a symbolic link, as in /bin/../include, only the file system knows where ".." leads. */
    if (g_path_is_absolute(full) && strstr(full, "/../") &&
        !g_file_test(plain, G_FILE_TEST_EXISTS)) {
        g_autofree char *real = realpath(full, NULL);
        if (real)
            return g_intern_string(real);
    }
    return g_intern_string(plain);
}
