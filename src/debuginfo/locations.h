/* DWARF locations, reduced to the forms that can be followed without the program's registers. */
#pragma once

#include "debuginfo/binary_private.h"

enum storage_kind {
    STORAGE_STATIC,   /* at the address `offset` */
    STORAGE_THREAD,   /* at `offset` in the binary's thread-local block */
    STORAGE_FRAME,    /* at `offset` from the function's frame base */
    STORAGE_MEMORY,   /* at `offset` from the address in register `base` */
    STORAGE_REGISTER, /* nowhere in memory: its value is that of register `base`, plus `offset` */
    STORAGE_CFA,      /* at the canonical frame address */
};

/* Where a variable, or a piece of one, is while the program is in [start, end). */
struct storage {
    enum storage_kind kind;
    unsigned base;
    int64_t offset;
    uint64_t piece_offset, piece_size; /* the size is 0 if it is the whole variable */
    uint64_t start, end;               /* 0 and UINT64_MAX if there is no location list */
};

/* Replaces the array's contents with a struct storage for each usable part of the attribute. */
void die_read_storage(Dwarf_Die *die, unsigned attribute_name, GArray *storage);
