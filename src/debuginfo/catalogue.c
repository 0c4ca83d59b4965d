#include "debuginfo/catalogue.h"

#include "debuginfo/die.h"

static bool has_single_location(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    return dwarf_formblock(dwarf_attr(die, DW_AT_location, &attribute), &block) == 0 &&
           block.length > 0 && block.data[0] != DW_OP_fbreg;
}

static void add_variable(struct catalogue *catalogue, Dwarf_Die *die, bool in_function,
                         GArray *scratch)
{
    if (has_single_location(die)) {
        die_read_storage(die, DW_AT_location, scratch);
        for (guint i = 0; i < scratch->len; i++) {
            struct static_variable variable = {*die, g_array_index(scratch, struct storage, i)};
            if (variable.storage.kind == STORAGE_THREAD || variable.storage.kind == STORAGE_STATIC)
                g_array_append_val(catalogue->variables, variable);
        }
    } else if (!in_function && !dwarf_hasattr(die, DW_AT_const_value)) {
        const char *symbol = die_inherited_string(die, DW_AT_linkage_name) ?: dwarf_diename(die);
        if (symbol && (!dwarf_hasattr(die, DW_AT_declaration) ||
                       !g_hash_table_contains(catalogue->unlocated, symbol)))
            g_hash_table_insert(catalogue->unlocated, (char *)symbol, g_memdup2(die, sizeof *die));
    }
}

static void add_type(struct catalogue *catalogue, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name || dwarf_hasattr(die, DW_AT_declaration))
        return;
    GArray *definitions = g_hash_table_lookup(catalogue->types, name);
    if (!definitions) {
        definitions = g_array_new(false, false, sizeof(Dwarf_Die));
        g_hash_table_insert(catalogue->types, (char *)name, definitions);
    }
    g_array_append_val(definitions, *die);
}

static void add_children(struct catalogue *catalogue, Dwarf_Die *parent, bool in_function,
                         GArray *scratch, int depth)
{
    if (depth > DEEPEST_NESTING)
        return;
    Dwarf_Die die;
    FOR_EACH_CHILD (parent, &die) {
        switch (dwarf_tag(&die)) {
        case DW_TAG_variable:
            add_variable(catalogue, &die, in_function, scratch);
            break;
        case DW_TAG_base_type:
        case DW_TAG_typedef:
            add_type(catalogue, &die);
            break;
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
            add_type(catalogue, &die);
            add_children(catalogue, &die, true, scratch, depth + 1);
            break;
        case DW_TAG_subprogram:
        case DW_TAG_lexical_block:
            if (!dwarf_hasattr(&die, DW_AT_declaration))
                add_children(catalogue, &die, true, scratch, depth + 1);
            break;
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_common_block:
            add_children(catalogue, &die, in_function, scratch, depth + 1);
            break;
        default:
            break;
        }
    }
}

struct catalogue *catalogue_create(struct binary *binary)
{
    struct catalogue *catalogue = g_new(struct catalogue, 1);
    catalogue->variables = g_array_new(false, false, sizeof(struct static_variable));
    catalogue->unlocated = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    catalogue->types =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) scratch = g_array_new(false, false, sizeof(struct storage));
    Dwarf_Die unit;
    for (size_t i = 0; i < binary_unit_count(binary); i++)
        if (binary_unit(binary, i, &unit))
            add_children(catalogue, &unit, false, scratch, 0);
    return catalogue;
}

void catalogue_destroy(struct catalogue *catalogue)
{
    g_array_unref(catalogue->variables);
    g_hash_table_unref(catalogue->unlocated);
    g_hash_table_unref(catalogue->types);
    g_free(catalogue);
}

bool catalogue_find_type(const struct catalogue *catalogue, struct binary *binary, const char *name,
                         const char *last_name, Dwarf_Die *die_ret)
{
    GArray *definitions = g_hash_table_lookup(catalogue->types, last_name);
    bool found = false;
    for (guint i = 0; definitions && i < definitions->len; i++) {
        Dwarf_Die *die = &g_array_index(definitions, Dwarf_Die, i);
        if (binary_qualified_name(binary, die) != name)
            continue;
        *die_ret = *die;
        found = true;
        /* A typedef of the same name may only lead back to a declaration. */
        if (dwarf_tag(die) != DW_TAG_typedef)
            break;
    }
    return found;
}
