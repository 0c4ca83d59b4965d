#include "debuginfo/units.h"

#include "debuginfo/die.h"
#include "debuginfo/names.h"
#include "debuginfo/scopes.h"

#include <string.h>

struct units {
    GPtrArray *all; /* owns the units; the compilation units come first */
    size_t compiled_count;
    GHashTable *by_handle; /* Dwarf_CU → unit, for both halves of a split one */
    GArray *spans;         /* struct unit_span */
};

static void unit_destroy(void *pointer)
{
    struct unit *unit = pointer;
    g_free(unit->paths);
    g_clear_pointer(&unit->rows, g_array_unref);
    g_clear_pointer(&unit->outline, outline_destroy);
    g_free(unit);
}

static struct unit *add_unit(struct units *units, const Dwarf_Die *die)
{
    struct unit *unit = g_new0(struct unit, 1);
    unit->skeleton = unit->die = *die;
    g_ptr_array_add(units->all, unit);
    g_hash_table_insert(units->by_handle, die->cu, unit);
    return unit;
}

void append_die_spans(const struct binary *binary, Dwarf_Die *die, struct span *element,
                      GArray *spans)
{
    Dwarf_Addr base;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(die, next, &base, &element->start, &element->end)) > 0;)
        if (element->start < element->end && binary_has_code_at(binary, element->start))
            g_array_append_vals(spans, element, 1);
}

static struct units *get_units(struct binary *binary)
{
    if (binary->units)
        return binary->units;
    struct units *units = binary->units = g_new0(struct units, 1);
    units->all = g_ptr_array_new_with_free_func(unit_destroy);
    units->by_handle = g_hash_table_new(NULL, NULL);
    units->spans = g_array_new(false, false, sizeof(struct unit_span));

    Dwarf *dwarf = binary_dwarf(binary);
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(dwarf, handle, &handle, NULL, &type, &die, NULL) == 0;) {
        if (type == DW_UT_compile || type == DW_UT_skeleton) {
            struct unit_span element = {.unit = add_unit(units, &die)};
            append_die_spans(binary, &die, &element.span, units->spans);
        }
    }
    units->compiled_count = units->all->len;
    spans_sort(units->spans);
    return units;
}

void units_destroy(struct units *units)
{
    g_ptr_array_unref(units->all);
    g_hash_table_unref(units->by_handle);
    g_array_unref(units->spans);
    g_free(units);
}

GArray *units_spans(struct binary *binary)
{
    return get_units(binary)->spans;
}

struct unit *unit_at(struct binary *binary, uint64_t address)
{
    const struct unit_span *found = spans_find(units_spans(binary), address);
    return found ? found->unit : NULL;
}

struct unit *unit_of(struct binary *binary, Dwarf_CU *handle)
{
    struct units *units = get_units(binary);
    struct unit *unit = g_hash_table_lookup(units->by_handle, handle);
    if (unit)
        return unit;
    Dwarf_Die die = {0};
    dwarf_cu_die(handle, &die, NULL, NULL, NULL, NULL, NULL, NULL);
    return add_unit(units, &die);
}

static const char *split_file(struct unit *unit)
{
    return die_string(&unit->skeleton, DW_AT_dwo_name)
               ?: die_string(&unit->skeleton, DW_AT_GNU_dwo_name);
}

Dwarf_Die *unit_die(struct binary *binary, struct unit *unit)
{
    if (unit->is_resolved)
        return &unit->die;
    unit->is_resolved = true;
    const char *name = split_file(unit);
    if (!name)
        return &unit->die;

    Dwarf_Die split = {0};
    dwarf_cu_info(unit->skeleton.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (split.addr) {
        unit->die = split;
        g_hash_table_insert(binary->units->by_handle, split.cu, unit);
    } else {
        debug_files_note_problem(
            binary->debug_files, "The debug file %s of %s was not found, or is from another build.",
            path_normalise(die_string(&unit->skeleton, DW_AT_comp_dir), name), binary->file->path);
    }
    return &unit->die;
}

void units_check_split_files(struct binary *binary)
{
    for (size_t i = 0; i < binary_unit_count(binary) && !debug_files_problem(binary->debug_files);
         i++)
        unit_die(binary, binary->units->all->pdata[i]);
}

const char *unit_file(struct unit *unit, uint64_t index)
{
    if (!unit->files) {
        size_t count;
        if (dwarf_getsrcfiles(&unit->skeleton, &unit->files, &count) != 0)
            return NULL;
        unit->paths = g_new0(const char *, count);
    }
    const char *path = dwarf_filesrc(unit->files, index, NULL, NULL);
    if (path && !unit->paths[index]) {
        /* This is what libdw calls file 0 before DWARF 5, where that number means none. */
        if (strcmp(path, "???") == 0)
            return NULL;
        /* libdw has already put the compilation directory before the files that are directly in
         * it. That shows only when the directory is relative, as in reproducible builds. */
        const char *directory = die_string(&unit->skeleton, DW_AT_comp_dir);
        if (directory && g_str_has_prefix(path, directory) && path[strlen(directory)] == '/')
            directory = NULL;
        unit->paths[index] = path_normalise(directory, path);
    }
    return path ? unit->paths[index] : NULL;
}

const char *binary_declared_file(struct binary *binary, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0)
        return NULL;
    return unit_file(unit_of(binary, attribute.cu), index);
}

bool binary_has_lines(struct binary *binary)
{
    return units_spans(binary)->len > 0;
}

size_t binary_unit_count(struct binary *binary)
{
    return get_units(binary)->compiled_count;
}

bool binary_unit(struct binary *binary, size_t index, Dwarf_Die *unit_ret)
{
    if (index >= binary_unit_count(binary))
        return false;
    *unit_ret = *unit_die(binary, binary->units->all->pdata[index]);
    return true;
}

bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit_ret)
{
    struct unit *unit = unit_at(binary, address);
    if (unit)
        *unit_ret = *unit_die(binary, unit);
    return unit != NULL;
}
