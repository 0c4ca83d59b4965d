#include "debuginfo/imports.h"

#include "debuginfo/names.h"
#include "debuginfo/symbols.h"

#include <string.h>

struct slot {
    struct span span;
    const char *target; /* null for an ifunc whose symbol was stripped */
};

struct imports {
    GArray *slots; /* struct slot */
    GArray *stubs; /* struct stub */
};

/* If a stub starts at the cursor, steps past its jump or load and returns the slot that it reads.
 * The cursor is at `address`. Returns 0 for other code. */
typedef uint64_t stub_decoder(struct cursor *code, uint64_t address);

struct plt_format {
    unsigned jump_slot, global_data, ifunc; /* types of relocation */
    unsigned stub_alignment, longest_stub;
    stub_decoder *decode;
};

static bool accept_bytes(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    bool matches = cursor_left(code) >= size && memcmp(code->next, bytes, size) == 0;
    if (matches)
        cursor_take(code, size);
    return matches;
}

static uint64_t decode_x86_64(struct cursor *code, uint64_t address)
{
    const uint8_t *start = code->next;
    accept_bytes(code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (accept_bytes(code, "\x41\xbb"))     /* mov $index, %r11d, from mold */
        cursor_take(code, 4);
    accept_bytes(code, "\xf2");          /* bnd */
    if (!accept_bytes(code, "\xff\x25")) /* jmp *offset(%rip) */
        return 0;
    uint64_t offset = sign_extend(cursor_unsigned(code, 4), 32);
    return address + (code->next - start) + offset;
}

static uint64_t decode_aarch64(struct cursor *code, uint64_t address)
{
    if (accept_bytes(code, "\x5f\x24\x03\xd5")) /* bti c */
        address += 4;
    uint64_t adrp = cursor_unsigned(code, 4), load = cursor_unsigned(code, 4);
    /* adrp x16, page; ldr x17, [x16, offset] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
    return ((address >> 12) + pages) * 4096 + (load >> 10 & 0xfff) * 8;
}

static const struct plt_format x86_64 = {
    R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, 8, 16, decode_x86_64,
};
static const struct plt_format aarch64 = {
    R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, 4, 24, decode_aarch64,
};

/* Null if the symbol is a variable. */
static const char *function_symbol(Elf *elf, size_t table_index, size_t index)
{
    Elf_Scn *table = elf_getscn(elf, table_index);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol) ||
        GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void read_slots(struct binary *binary, const struct plt_format *format,
                       const struct section *section)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        unsigned type = GELF_R_TYPE(relocation.r_info);
        struct slot slot = {.span = {relocation.r_offset, relocation.r_offset + sizeof(uint64_t)}};
        if (type == format->ifunc) {
            const struct symbol *resolver = symbol_starting_at(binary, relocation.r_addend);
            slot.target = resolver ? resolver->name : NULL;
        } else if (type == format->jump_slot || type == format->global_data) {
            slot.target = function_symbol(binary->file->elf, section->header.sh_link,
                                          GELF_R_SYM(relocation.r_info));
        } else {
            continue;
        }
        g_array_append_val(binary->imports->slots, slot);
    }
}

/* Adds the stub that was open, as far as `end`, and a nameless one for what is left over. */
static void close_stub(GArray *stubs, struct stub stub, uint64_t end)
{
    stub.span.end = MIN(stub.span.end, end);
    struct stub rest = {.span = {stub.span.end, end}};
    g_array_append_val(stubs, stub);
    g_array_append_val(stubs, rest);
}

/* Entry sizes differ by linker and option and are often not recorded, so this tries every place
 * where a stub could start, and believes those that lead to a relocated slot. */
static void read_stubs(struct imports *imports, const struct plt_format *format,
                       const struct section *section)
{
    const struct cursor bytes = section_bytes(section);
    const uint64_t base = section->header.sh_addr, size = cursor_left(&bytes);
    const uint64_t step = format->stub_alignment;
    struct stub open = {.span = {base, base}};
    for (uint64_t offset = 0; offset < size; offset += step) {
        struct cursor code = {bytes.next + offset, bytes.end};
        uint64_t address = base + offset;
        uint64_t slot_address = format->decode(&code, address);
        const struct slot *slot = slot_address ? spans_find(imports->slots, slot_address) : NULL;
        if (!slot)
            continue;
        close_stub(imports->stubs, open, address);
        open = (struct stub){{address, address + format->longest_stub}, slot->target};
        offset = (code.next - bytes.next - 1) / step * step;
    }
    close_stub(imports->stubs, open, base + size);
}

static struct imports *get_imports(struct binary *binary)
{
    static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt", NULL};
    if (binary->imports)
        return binary->imports;
    struct imports *imports = binary->imports = g_new0(struct imports, 1);
    imports->slots = g_array_new(false, false, sizeof(struct slot));
    imports->stubs = g_array_new(false, false, sizeof(struct stub));
    const struct plt_format *format = binary->file->machine == EM_AARCH64 ? &aarch64 : &x86_64;

    for (struct section section = {0}; elf_file_next_section(binary->file, &section);)
        if (section.header.sh_type == SHT_RELA && section.header.sh_flags & SHF_ALLOC)
            read_slots(binary, format, &section);
    spans_sort(imports->slots);
    for (struct section section = {0}; elf_file_next_section(binary->file, &section);)
        if (g_strv_contains(stub_sections, section.name))
            read_stubs(imports, format, &section);
    spans_sort(imports->stubs);
    return imports;
}

void imports_destroy(struct imports *imports)
{
    g_array_unref(imports->slots);
    g_array_unref(imports->stubs);
    g_free(imports);
}

const struct stub *stub_at(struct binary *binary, uint64_t address)
{
    return spans_find(get_imports(binary)->stubs, address);
}

const char *binary_import_at(struct binary *binary, uint64_t address)
{
    const struct stub *stub = stub_at(binary, address);
    const struct slot *slot = spans_find(binary->imports->slots, address);
    const char *target = stub ? stub->target : slot ? slot->target : NULL;
    return target ? name_shorten(symbol_demangle(target)) : NULL;
}
