#include "debuginfo/binary_state.h"

#include "debuginfo/functions.h"
#include "debuginfo/imports.h"
#include "debuginfo/regions.h"
#include "debuginfo/symbols.h"
#include "debuginfo/units.h"
#include "debuginfo/unwind.h"

#define LARGEST_PAGE_SIZE 65536

static GArray *read_code_spans(const struct elf_file *file)
{
    GArray *code = g_array_new(false, false, sizeof(struct span));
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        struct span span = {section.header.sh_addr,
                            section.header.sh_addr + section.header.sh_size};
        if (section.header.sh_flags & SHF_EXECINSTR)
            g_array_append_val(code, span);
    }
    spans_sort(code);
    return code;
}

struct binary *binary_open(const char *path, const struct debug_search *search, GError **error)
{
    struct elf_file *file = elf_file_open(path, error);
    if (!file)
        return NULL;
    struct binary *binary = g_new0(struct binary, 1);
    binary->file = file;
    binary->debug_files = debug_files_create(file, search);
    binary->code = read_code_spans(file);
    return binary;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    g_clear_pointer(&binary->regions, regions_destroy);
    g_clear_pointer(&binary->functions, functions_destroy);
    g_clear_pointer(&binary->units, units_destroy);
    g_clear_pointer(&binary->unwind, unwind_destroy);
    g_clear_pointer(&binary->imports, imports_destroy);
    g_clear_pointer(&binary->symbols, symbols_destroy);
    g_array_unref(binary->code);
    debug_files_destroy(binary->debug_files);
    elf_file_close(binary->file);
    g_free(binary);
}

const char *binary_build_id(const struct binary *binary)
{
    return g_intern_string(binary->file->build_id);
}

Elf *binary_elf(const struct binary *binary)
{
    return binary->file->elf;
}

unsigned binary_machine(const struct binary *binary)
{
    return binary->file->machine;
}

Dwarf *binary_dwarf(struct binary *binary)
{
    return debug_files_dwarf(binary->debug_files);
}

const char *binary_missing_debug_file(struct binary *binary)
{
    units_check_split_files(binary);
    return g_intern_string(debug_files_problem(binary->debug_files));
}

bool binary_bias(const struct binary *binary, uint64_t address, uint64_t file_offset,
                 uint64_t *bias_ret)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->file->elf, i, &segment); i++) {
        /* A mapping starts at a page boundary, which may lie before the segment. */
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            file_offset + LARGEST_PAGE_SIZE > segment.p_offset &&
            file_offset < segment.p_offset + segment.p_filesz) {
            *bias_ret = address - file_offset - (segment.p_vaddr - segment.p_offset);
            return true;
        }
    }
    return false;
}
