/* Symbols and paths as text: nothing here reads a file's contents. Returned strings are interned.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What the suffixes of a symbol such as "sum.lto_priv.1.isra.0.cold@VERSION" say. */
struct symbol_parts {
    size_t name_length;     /* of "sum" */
    size_t original_length; /* of "sum.lto_priv.1", the function that this is a clone of */
    bool is_clone;
    bool is_fragment; /* a .cold or .part piece, which continues a call instead of starting one */
};

struct symbol_parts symbol_split(const char *symbol);
/* Without its version and suffixes, and still mangled. */
const char *symbol_base_name(const char *symbol);
/* By the rules of C++ or Rust. */
bool symbol_is_mangled(const char *symbol);

/* See source_function_short_name. */
const char *name_shorten(const char *name);

/* `path` as seen from `directory`, which may be null or relative, without "." and "..". */
const char *path_normalise(const char *directory, const char *path);
