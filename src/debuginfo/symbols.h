/* Functions by the symbol table: the binary's own, else its debug file's, else the dynamic one. */
#pragma once

#include "debuginfo/binary_state.h"

/* The spans of a binary's symbols are disjoint. Each has the most public of its aliases. */
struct symbol {
    struct span span;
    const char *name; /* as in the table: mangled, with suffixes; not interned */
    uint32_t object;  /* numbers the object files, for static functions; 0 for others */
    uint8_t type, binding;
};

void symbols_destroy(struct symbols *symbols);

/* Of struct symbol. */
GArray *symbols_spans(struct binary *binary);
/* The symbol that starts exactly there, or null. */
const struct symbol *symbol_starting_at(struct binary *binary, uint64_t address);
/* The symbol that stands for all clones and pieces of this one's function. */
const struct symbol *symbol_original(struct binary *binary, const struct symbol *symbol);
/* "malloc" for "__libc_malloc". Null unless the name is a reserved alias of a better one. */
const char *symbol_public_alias(struct binary *binary, const char *name);
