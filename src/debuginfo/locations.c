#include "debuginfo/locations.h"

#include <dwarf.h>

/* Reads the operation that an expression starts with. */
static bool read_base(Dwarf_Attribute *attribute, Dwarf_Op *operation, struct storage *storage)
{
    unsigned atom = operation->atom;
    Dwarf_Attribute indexed;
    storage->offset = (int64_t)operation->number;
    storage->base = 0;
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
        storage->kind = STORAGE_REGISTER;
        storage->base = atom - DW_OP_reg0;
        storage->offset = 0;
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        storage->kind = STORAGE_MEMORY;
        storage->base = atom - DW_OP_breg0;
    } else if (atom == DW_OP_fbreg) {
        storage->kind = STORAGE_FRAME;
    } else if (atom == DW_OP_call_frame_cfa) {
        storage->kind = STORAGE_CFA;
    } else if (atom == DW_OP_addr) {
        storage->kind = STORAGE_STATIC;
    } else if (atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index) {
        storage->kind = STORAGE_STATIC;
        return dwarf_getlocation_attr(attribute, operation, &indexed) == 0 &&
               dwarf_formaddr(&indexed, (Dwarf_Addr *)&storage->offset) == 0;
    } else {
        return false;
    }
    return true;
}

static bool read_piece(Dwarf_Attribute *attribute, Dwarf_Op *operations, size_t count,
                       struct storage *storage)
{
    if (count == 0 || count > 2)
        return false;
    unsigned second = count == 2 ? operations[1].atom : DW_OP_nop;
    if (second == DW_OP_form_tls_address || second == DW_OP_GNU_push_tls_address) {
        storage->kind = STORAGE_THREAD;
        storage->offset = (int64_t)operations->number;
        return operations->atom == DW_OP_const8u || operations->atom == DW_OP_const4u;
    }
    if (!read_base(attribute, operations, storage))
        return false;
    if (second == DW_OP_plus_uconst)
        storage->offset += (int64_t)operations[1].number;
    else if (second == DW_OP_stack_value && storage->kind == STORAGE_MEMORY)
        storage->kind = STORAGE_REGISTER;
    else
        return second == DW_OP_nop;
    return true;
}

void die_read_storage(Dwarf_Die *die, unsigned attribute_name, GArray *storage)
{
    g_array_set_size(storage, 0);
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, attribute_name, &attribute))
        return;
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &start, &end,
                                                        &operations, &count)) > 0;) {
        struct storage piece = {.start = start, .end = end};
        for (size_t first = 0, last; first < count; first = last + 1) {
            for (last = first; last < count && operations[last].atom != DW_OP_piece;)
                last++;
            piece.piece_offset += piece.piece_size;
            piece.piece_size = last < count ? operations[last].number : 0;
            if (read_piece(&attribute, operations + first, last - first, &piece))
                g_array_append_val(storage, piece);
        }
    }
}
