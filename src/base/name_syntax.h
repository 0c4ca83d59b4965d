/* Takes apart demangled C++ and Rust names. Brackets need not balance. `c` points at a character
 * within `name`, and a `char *` result is a new string. */
#pragma once

#include <stddef.h>

/* The length of "operator<<" or the like at `c`, whose sign opens no bracket; otherwise 0. */
size_t name_operator_length(const char *name, const char *c);

/* Steps over one character, one operator's name, or one bracketed group with all inside it. */
const char *name_skip_piece(const char *name, const char *c);

/* "ns::f<int>" for "void ns::f<int>(char) const". */
char *name_without_parameters(const char *name);

/* Replaces each outermost <...> of a name with `filler`. */
char *name_without_templates(const char *name, const char *filler);
