#include "debuginfo/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

struct unwind {
    Dwarf_CFI *eh_frame; /* or null */
    GArray *spans;       /* struct span; null until they are asked for */
    /* Questions come in order of address, so the last answer usually holds for the next. */
    struct span answered;
    bool uses_frame_pointer;
};

static struct unwind *get_unwind(struct binary *binary)
{
    if (!binary->unwind) {
        binary->unwind = g_new0(struct unwind, 1);
        binary->unwind->eh_frame = dwarf_getcfi_elf(binary->file->elf);
    }
    return binary->unwind;
}

void unwind_destroy(struct unwind *unwind)
{
    dwarf_cfi_end(unwind->eh_frame);
    g_clear_pointer(&unwind->spans, g_array_unref);
    g_free(unwind);
}

Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(get_unwind(binary)->eh_frame, address, &frame) == 0 ||
        dwarf_cfi_addrframe(dwarf_getcfi(binary_dwarf(binary)), address, &frame) == 0)
        return frame;
    return NULL;
}

static bool is_based_on(Dwarf_Frame *frame, unsigned base)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return false;
    /* The second form starts the expression of a function that realigns its stack. */
    return (operations->atom == DW_OP_bregx && operations->number == base) ||
           operations->atom == DW_OP_breg0 + base;
}

bool binary_uses_frame_pointer(struct binary *binary, uint64_t address)
{
    struct unwind *unwind = get_unwind(binary);
    if (address < unwind->answered.start || address >= unwind->answered.end) {
        g_autofree Dwarf_Frame *frame = binary_frame_at(binary, address);
        if (!frame)
            return false;
        unwind->answered.start = address;
        dwarf_frame_info(frame, NULL, &unwind->answered.end, NULL);
        unwind->uses_frame_pointer = is_based_on(frame, binary_frame_register(binary));
    }
    return unwind->uses_frame_pointer;
}

static uint64_t read_encoded(struct cursor *cursor, unsigned encoding)
{
    bool is_signed = encoding & DW_EH_PE_signed;
    unsigned format = encoding & 7;
    if (format == DW_EH_PE_uleb128)
        return cursor_leb128(cursor, is_signed);
    size_t size = format == DW_EH_PE_udata2 ? 2 : format == DW_EH_PE_udata4 ? 4 : 8;
    uint64_t value = cursor_unsigned(cursor, size);
    return is_signed && size < 8 ? sign_extend(value, 8 * size) : value;
}

/* How the entries that share this common entry write their addresses. */
static unsigned address_encoding(const Dwarf_CIE *common)
{
    if (!common->augmentation_data)
        return DW_EH_PE_absptr;
    struct cursor data = {common->augmentation_data,
                          common->augmentation_data + common->augmentation_data_size};
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_unsigned(&data, 1);
        if (*letter == 'P')
            read_encoded(&data, cursor_unsigned(&data, 1));
        else if (*letter == 'L')
            cursor_take(&data, 1);
    }
    return DW_EH_PE_absptr;
}

/* libdw splits the section into entries, but has no call for the code that an entry covers. */
static void read_spans(const struct binary *binary, const struct section *section, GArray *spans)
{
    const unsigned char *identity = (unsigned char *)elf_getident(binary->file->elf, NULL);
    Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!data)
        return;
    Dwarf_CFI_Entry entry, common;
    for (Dwarf_Off offset = 0, next, unused;
         dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(identity, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        unsigned encoding = address_encoding(&common.cie);
        struct cursor fields = {entry.fde.start, entry.fde.end};
        struct span span = {.start = read_encoded(&fields, encoding)};
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            span.start += section->header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf);
        span.end = span.start + read_encoded(&fields, encoding);
        if (binary_has_code_at(binary, span.start))
            g_array_append_val(spans, span);
    }
    spans_sort(spans);
}

GArray *unwind_spans(struct binary *binary)
{
    struct unwind *unwind = get_unwind(binary);
    if (!unwind->spans) {
        unwind->spans = g_array_new(false, false, sizeof(struct span));
        struct section section;
        if (elf_file_section_named(binary->file, ".eh_frame", &section))
            read_spans(binary, &section, unwind->spans);
    }
    return unwind->spans;
}
