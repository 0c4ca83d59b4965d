#include "debuginfo/functions.h"

#include "base/intern.h"
#include "debuginfo/die.h"
#include "debuginfo/lines.h"
#include "debuginfo/names.h"
#include "debuginfo/scopes.h"

#include <string.h>

/* Stops the walk outwards through containers where a damaged file makes it circular. */
#define MOST_CONTAINERS 64

struct functions {
    GHashTable *all;    /* a set that owns its source_functions */
    GHashTable *by_die; /* a DIE's address in memory → one of those */
};

static unsigned hash_function(const void *pointer)
{
    const struct source_function *function = pointer;
    return ((uintptr_t)function->name * 31 + (uintptr_t)function->file) * 31 + function->line +
           function->entry;
}

static int functions_equal(const void *left, const void *right)
{
    const struct source_function *a = left, *b = right;
    return a->name == b->name && a->file == b->file && a->line == b->line && a->entry == b->entry;
}

static struct functions *get_functions(struct binary *binary)
{
    if (!binary->functions) {
        binary->functions = g_new0(struct functions, 1);
        binary->functions->all =
            g_hash_table_new_full(hash_function, functions_equal, g_free, NULL);
        binary->functions->by_die = g_hash_table_new(NULL, NULL);
    }
    return binary->functions;
}

void functions_destroy(struct functions *functions)
{
    g_hash_table_unref(functions->all);
    g_hash_table_unref(functions->by_die);
    g_free(functions);
}

const struct source_function *function_intern(struct binary *binary,
                                              const struct source_function *function)
{
    return intern_copy(get_functions(binary)->all, function, sizeof *function);
}

static void name_by_symbol(struct source_function *function, const char *symbol)
{
    function->symbol = symbol_base_name(symbol);
    function->name = symbol_demangle(symbol);
}

static void locate_by_entry(struct binary *binary, struct source_function *function, uint64_t entry)
{
    struct unit *unit = unit_at(binary, entry);
    if (!unit || !unit_line_at(binary, unit, entry, &function->file, &function->line))
        function->entry = entry;
}

const struct source_function *function_of_symbol(struct binary *binary, const struct symbol *symbol)
{
    const struct symbol *original = symbol_original(binary, symbol);
    struct source_function function = {0};
    name_by_symbol(&function, original->name);
    locate_by_entry(binary, &function, original->span.start);
    return function_intern(binary, &function);
}

/* GCC names a lambda's type, if at all, like "<lambda(int)>"; its destructor is "~<lambda>". */
static bool is_lambda(Dwarf_Die *type)
{
    Dwarf_Die member;
    FOR_EACH_CHILD (type, &member) {
        const char *name = dwarf_diename(&member);
        if (name && (g_str_has_prefix(name, "operator()") || strstr(name, "<lambda>")))
            return true;
    }
    return false;
}

static const char *container_name(Dwarf_Die *container)
{
    const char *name = dwarf_diename(container);
    if (name)
        return name;
    if (dwarf_tag(container) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return is_lambda(container) ? "{lambda}" : "{unnamed type}";
}

static bool step_outwards(struct binary *binary, Dwarf_Die *die)
{
    Dwarf_Die declaration = die_declaration(die);
    return die_container(binary, &declaration, die);
}

const char *binary_qualified_name(struct binary *binary, Dwarf_Die *die)
{
    const char *own = dwarf_diename(die);
    /* What GCC outlines for OpenMP, such as "main._omp_fn.0", already says where it is from. */
    if (!own || strstr(own, "._omp_"))
        return g_intern_string(own);
    g_autoptr(GString) name = g_string_new(own);
    Dwarf_Die container = *die;
    for (int i = 0; i < MOST_CONTAINERS && step_outwards(binary, &container); i++) {
        g_string_prepend(name, "::");
        g_string_prepend(name, container_name(&container));
    }
    return g_intern_string(name->str);
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = die_inherited_string(die, DW_AT_linkage_name);
    return name ?: die_inherited_string(die, DW_AT_MIPS_linkage_name);
}

static void name_by_die(struct binary *binary, struct source_function *function, Dwarf_Die *die,
                        uint64_t entry)
{
    const char *linkage = linkage_name(die), *plain = dwarf_diename(die);
    const struct symbol *symbol = symbol_starting_at(binary, entry);
    /* GCC gives internal C++ functions no linkage name, but their symbols have the parameters. The
     * symbol is another function's if the two were merged for having the same code. */
    if (!linkage && symbol && (!plain || symbol_is_mangled(symbol->name))) {
        g_autofree char *stem = plain ? g_strndup(plain, strcspn(plain, "<")) : NULL;
        if (!stem || strstr(symbol_demangle(symbol->name), stem))
            linkage = symbol->name;
    }
    const char *known_as = linkage ?: plain;
    if (!known_as)
        return;
    const char *alias = symbol_public_alias(binary, known_as);
    if (alias || !plain || symbol_is_mangled(known_as)) {
        name_by_symbol(function, alias ?: known_as);
        if (!plain || !symbol_is_mangled(function->name))
            return;
    }
    function->symbol = g_intern_string(known_as);
    function->name = binary_qualified_name(binary, die);
}

/* Lambdas and implicit members have no place of their own, but their type does. */
static void locate_by_die(struct binary *binary, struct source_function *function, Dwarf_Die *die)
{
    Dwarf_Die place = *die;
    for (int i = 0; i < MOST_CONTAINERS; i++) {
        function->file = binary_declared_file(binary, &place);
        if (function->file) {
            Dwarf_Attribute attribute;
            Dwarf_Word line = 0;
            dwarf_formudata(dwarf_attr_integrate(&place, DW_AT_decl_line, &attribute), &line);
            function->line = line;
            return;
        }
        if (!step_outwards(binary, &place) || dwarf_tag(&place) == DW_TAG_namespace)
            return;
    }
}

const struct source_function *binary_function_of_die(struct binary *binary, Dwarf_Die *die)
{
    Dwarf_Die origin;
    if (!die_reference(die, DW_AT_abstract_origin, &origin))
        origin = *die;
    GHashTable *by_die = get_functions(binary)->by_die;
    const struct source_function *interned = g_hash_table_lookup(by_die, origin.addr);
    if (interned)
        return interned;

    struct source_function function = {0};
    uint64_t entry = die_function_entry(binary, die);
    name_by_die(binary, &function, &origin, entry);
    locate_by_die(binary, &function, &origin);
    if (!function.file)
        locate_by_entry(binary, &function, entry);
    interned = function_intern(binary, &function);
    g_hash_table_insert(by_die, origin.addr, (void *)interned);
    return interned;
}
