/* The shape of data: types, their members, and which member lies at an offset.
 *
 * Types are interned across units and binaries, so equal types are equal pointers. Qualifiers are
 * dropped, a typedef only lends its name to a scalar or an unnamed struct, the members of bases
 * and of anonymous structs count as the outer type's own, and an array has one dimension. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum type_kind {
    TYPE_OPAQUE, /* no members are known */
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
};

/* Bit-fields that share a byte are one member, named "a|b". */
struct member {
    const char *name; /* null for an anonymous union */
    const struct type *type;
    uint64_t offset, size;
    uint32_t first_leaf;
};

struct type {
    const char *name;
    uint64_t size;
    enum type_kind kind;
    bool is_flexible;    /* it is, or ends in, an array that runs on past `size` */
    bool has_long_array; /* it is, or holds, one that type_stretch() folds */
    uint32_t leaf_count;
    const struct type *element; /* of an array */
    GArray *members;            /* struct member; a struct's are disjoint and in order */
    GArray *bases;              /* struct member */
    GArray *leaves;             /* see type_leaves() */
};

/* A member that has no members itself, or a union, which comes before its own leaves. */
struct leaf {
    const char *name; /* the path without indices; null if the type itself is the leaf */
    const struct type *type;
    uint64_t offset, size;
    uint64_t extent; /* inside an array of structs, to the end of the last copy; else 0 */
};

/* No access is folded wrongly by type_stretch() unless it is longer than this. */
#define LONGEST_ACCESS 64

/* Sets what follows from the kind, size, element and members. */
void type_complete(struct type *type);
void type_destroy(struct type *type);

static inline const struct type *type_without_array(const struct type *type)
{
    return type && type->kind == TYPE_ARRAY ? type->element : type;
}

/* Whether it is char or the like, which stands for any data. */
static inline bool type_is_byte(const struct type *type)
{
    return type->size == 1 && type->kind == TYPE_INTEGER;
}

/* An array of leaf_count leaves, built on first use. */
const struct leaf *type_leaves(const struct type *type);

#define NO_LEAF UINT32_MAX

struct hit {
    uint32_t leaf;   /* NO_LEAF in padding, or past the end */
    uint64_t length; /* how many of the bytes asked for it takes; at least 1 */
    /* The scalar that is exactly the bytes asked for, or null. */
    const struct type *scalar;
};

/* The leaf at which `size` bytes at `offset` begin, in one object or an array of them. In a union
 * that is the only member which fits them exactly, or else the union. */
struct hit type_locate(const struct type *type, bool is_array, uint64_t offset, uint64_t size);

/* Whether an object of type `inner` can begin at that offset of `outer`. */
bool type_holds(const struct type *outer, uint64_t offset, const struct type *inner);

/* For `length` bytes on from some offset, byte k has the same leaf as the byte at offset
 * start + (phase + k) % period. That folds long arrays onto their first element. */
struct stretch {
    uint64_t start, period, phase, length;
};

struct stretch type_stretch(const struct type *type, bool is_array, uint64_t offset);
