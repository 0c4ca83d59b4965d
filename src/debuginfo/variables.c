#include "debuginfo/variables.h"

#include "debuginfo/binary_state.h"
#include "debuginfo/die.h"
#include "debuginfo/routines.h"
#include "debuginfo/scopes.h"

static void read_segments(struct variables *variables)
{
    Elf *elf = binary_elf(variables->binary);
    variables->segments = g_array_new(false, false, sizeof(struct span));
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            struct span span = {segment.p_vaddr, segment.p_vaddr + segment.p_memsz};
            g_array_append_val(variables->segments, span);
        } else if (segment.p_type == PT_TLS) {
            variables->thread_size = segment.p_memsz;
            variables->thread_alignment = MAX(segment.p_align, 1);
        }
    }
}

struct variables *variables_create(struct binary *binary, struct type_reader *reader,
                                   bool uses_dwarf)
{
    struct variables *variables = g_new0(struct variables, 1);
    variables->binary = binary;
    variables->reader = reader;
    variables->uses_dwarf = uses_dwarf;
    variables->routines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)routine_destroy);
    read_segments(variables);
    return variables;
}

void variables_destroy(struct variables *variables)
{
    g_clear_pointer(&variables->globals, g_array_unref);
    g_clear_pointer(&variables->thread_globals, g_array_unref);
    g_clear_pointer(&variables->sections, g_array_unref);
    g_array_unref(variables->segments);
    g_hash_table_unref(variables->routines);
    g_free(variables);
}

static void add_from_dwarf(struct variables *variables, struct static_variable *variable)
{
    const struct storage *storage = &variable->storage;
    Dwarf_Word size = storage->piece_size;
    Dwarf_Die type = {0};
    if (!size && (!die_inherited_reference(&variable->die, DW_AT_type, &type) ||
                  dwarf_aggregate_size(&type, &size) != 0))
        size = 0;
    if (!size && type.addr && dwarf_hasattr(&type, DW_AT_data_location))
        size = sizeof(uint64_t); /* see read_array() */
    /* A variable that the linker discarded has the address 0. */
    if (storage->kind == STORAGE_STATIC && storage->offset <= 0)
        return;
    struct global global = {
        {storage->offset, storage->offset + size}, storage->piece_offset, NULL, variable->die};
    if (size && dwarf_diename(&variable->die))
        g_array_append_val(storage->kind == STORAGE_THREAD ? variables->thread_globals
                                                           : variables->globals,
                           global);
}

static void add_from_symbol(const char *name, const GElf_Sym *symbol, void *context)
{
    struct variables *variables = context;
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if ((type != STT_OBJECT && type != STT_TLS) || symbol->st_size == 0)
        return;
    struct global global = {{symbol->st_value, symbol->st_value + symbol->st_size}, .symbol = name};
    if (variables->uses_dwarf && (type == STT_TLS || GELF_ST_BIND(symbol->st_info) != STB_LOCAL)) {
        const Dwarf_Die *die = g_hash_table_lookup(
            type_reader_catalogue(variables->reader, variables->binary)->unlocated, name);
        global.die = die ? *die : global.die;
    }
    g_array_append_val(type == STT_TLS ? variables->thread_globals : variables->globals, global);
}

static void read_sections(struct variables *variables)
{
    variables->sections = g_array_new(false, false, sizeof(struct section_span));
    for (struct section section = {0}; elf_file_next_section(variables->binary->file, &section);) {
        const GElf_Shdr *header = &section.header;
        struct section_span span = {{header->sh_addr, header->sh_addr + header->sh_size},
                                    section.name};
        if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
            g_array_append_val(variables->sections, span);
    }
    spans_sort(variables->sections);
}

GArray *variables_globals(struct variables *variables, bool of_thread)
{
    if (!variables->globals) {
        variables->globals = g_array_new(false, false, sizeof(struct global));
        variables->thread_globals = g_array_new(false, false, sizeof(struct global));
        GArray *described =
            variables->uses_dwarf
                ? type_reader_catalogue(variables->reader, variables->binary)->variables
                : NULL;
        for (guint i = 0; described && i < described->len; i++)
            add_from_dwarf(variables, &g_array_index(described, struct static_variable, i));
        binary_visit_symbols(variables->binary, add_from_symbol, variables);
        spans_sort(variables->globals);
        spans_sort(variables->thread_globals);
        read_sections(variables);
    }
    return of_thread ? variables->thread_globals : variables->globals;
}

struct variable variable_describe(struct variables *variables, Dwarf_Die *die)
{
    struct variable variable = {.name = g_intern_string(dwarf_diename(die)),
                                .type = type_of(variables->reader, variables->binary, die)};
    if (variable.type && !variable.type->leaf_count)
        variable.type = NULL;
    return variable;
}

struct variable global_describe(struct variables *variables, struct global *global)
{
    if (!global->die.addr)
        return (struct variable){.name = symbol_demangle(global->symbol)};
    struct variable variable = variable_describe(variables, &global->die);
    variable.file = binary_declared_file(variables->binary, &global->die);
    Dwarf_Die declaration = die_declaration(&global->die), container;
    if (die_container(variables->binary, &declaration, &container) &&
        dwarf_tag(&container) == DW_TAG_subprogram)
        variable.function = binary_function_of_die(variables->binary, &container);
    else
        variable.name = binary_qualified_name(variables->binary, &global->die);
    return variable;
}
