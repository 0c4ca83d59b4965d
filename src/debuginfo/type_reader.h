/* Builds types from DWARF, and owns them. Binaries must outlive the reader. */
#pragma once

#include "debuginfo/catalogue.h"
#include "debuginfo/types.h"

struct type_reader;

struct type_reader *type_reader_create(void);
void type_reader_destroy(struct type_reader *reader);

/* Made on first use. */
const struct catalogue *type_reader_catalogue(struct type_reader *reader, struct binary *binary);

/* The type that a DIE's DW_AT_type names. Null for void, and if its size is unknown. */
const struct type *type_of(struct type_reader *reader, struct binary *binary, Dwarf_Die *die);

/* By a name such as "struct node", "geometry::mesh" or "double"; or null. */
const struct type *type_named(struct type_reader *reader, struct binary *binary, const char *name);

/* What a pointer points to, without array bounds. Null if that is unknown, or for no pointer. */
const struct type *type_target(struct type_reader *reader, const struct type *pointer);

const struct type *type_char(struct type_reader *reader);

bool type_is_void_pointer(const struct type *type);
