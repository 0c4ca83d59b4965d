#include "debuginfo/types.h"

#include "base/numbers.h"

#define LONG_ARRAY_BYTES 512
#define LONG_ARRAY_ELEMENTS 4

static const struct member *member_at(GArray *members, size_t index)
{
    return &g_array_index(members, struct member, index);
}

static size_t member_count(const struct type *type)
{
    return type->members ? type->members->len : 0;
}

static bool is_long_array(const struct type *type)
{
    return type->kind == TYPE_ARRAY &&
           (type->is_flexible || (type->size > LONG_ARRAY_BYTES &&
                                  type->size >= LONG_ARRAY_ELEMENTS * type->element->size));
}

void type_complete(struct type *type)
{
    if (type->kind == TYPE_ARRAY) {
        type->leaf_count = type->element->leaf_count;
        type->has_long_array = is_long_array(type) || type->element->has_long_array;
        return;
    }
    type->leaf_count = type->kind != TYPE_STRUCT;
    for (size_t i = 0; i < member_count(type); i++) {
        struct member *member = &g_array_index(type->members, struct member, i);
        member->first_leaf = type->leaf_count;
        type->leaf_count += member->type->leaf_count;
        if (type->kind == TYPE_STRUCT) {
            type->has_long_array |= member->type->has_long_array;
            type->is_flexible = member->type->is_flexible && i + 1 == member_count(type);
        }
    }
}

void type_destroy(struct type *type)
{
    g_clear_pointer(&type->members, g_array_unref);
    g_clear_pointer(&type->bases, g_array_unref);
    g_clear_pointer(&type->leaves, g_array_unref);
    g_free(type);
}

static const char *join_path(const char *path, const char *name)
{
    if (!path || !name)
        return path ?: name;
    g_autofree char *joined = g_strconcat(path, ".", name, NULL);
    return g_intern_string(joined);
}

/* "i|f" for an anonymous union of those members. */
static const char *union_name(const struct type *type)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < member_count(type); i++)
        g_string_append_printf(name, "%s%s", i ? "|" : "",
                               member_at(type->members, i)->name ?: "...");
    return g_intern_string(name->str);
}

/* `further` is how far the last copy of the member lies behind the first. */
static void add_leaves(GArray *leaves, struct member member, const char *path, uint64_t further)
{
    const struct type *type = type_without_array(member.type);
    bool has_members = type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
    if (has_members && type != member.type) {
        further += member.size > type->size ? member.size - type->size : 0;
        member.size = type->size;
    }
    if (type->kind != TYPE_STRUCT) {
        const char *name = member.name ?: type->kind == TYPE_UNION ? union_name(type) : NULL;
        struct leaf leaf = {join_path(path, name), has_members ? type : member.type, member.offset,
                            member.size, further ? further + member.size : 0};
        g_array_append_val(leaves, leaf);
    }
    for (size_t i = 0; i < member_count(type); i++) {
        struct member inner = *member_at(type->members, i);
        inner.offset += member.offset;
        add_leaves(leaves, inner, join_path(path, member.name), further);
    }
}

const struct leaf *type_leaves(const struct type *type)
{
    if (!type->leaves) {
        ((struct type *)type)->leaves = g_array_new(false, false, sizeof(struct leaf));
        add_leaves(type->leaves, (struct member){.type = type, .size = type->size}, NULL, 0);
    }
    return &g_array_index(type->leaves, struct leaf, 0);
}

/* The index of the first member of a struct that ends after the offset. */
static size_t member_rank(const struct type *type, uint64_t offset)
{
    size_t low = 0, high = member_count(type) - type->is_flexible;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct member *member = member_at(type->members, middle);
        if (member->offset + member->size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct hit locate(const struct type *type, uint64_t offset, uint64_t size);

static struct hit locate_in_array(const struct type *element, uint64_t offset, uint64_t size)
{
    struct hit hit = locate(element, offset % element->size, size);
    hit.length = element->members ? MIN(hit.length, element->size - offset % element->size) : size;
    return hit;
}

static struct hit locate_in_struct(const struct type *type, uint64_t offset, uint64_t size)
{
    size_t rank = member_rank(type, offset);
    if (rank == member_count(type))
        return (struct hit){NO_LEAF, size, NULL};
    const struct member *member = member_at(type->members, rank);
    if (offset < member->offset)
        return (struct hit){NO_LEAF, MIN(size, member->offset - offset), NULL};
    struct hit hit = locate(member->type, offset - member->offset, size);
    if (hit.leaf != NO_LEAF)
        hit.leaf += member->first_leaf;
    if (!type->is_flexible || rank + 1 < member_count(type))
        hit.length = MIN(hit.length, member->offset + member->size - offset);
    return hit;
}

static struct hit locate_in_union(const struct type *type, uint64_t offset, uint64_t size)
{
    struct hit covering = {0}, exact = {0};
    unsigned covering_count = 0, exact_count = 0;
    for (size_t i = 0; i < member_count(type); i++) {
        const struct member *member = member_at(type->members, i);
        if (offset >= member->size)
            continue;
        struct hit hit = locate(member->type, offset, size);
        if (hit.leaf == NO_LEAF)
            continue;
        hit.leaf += member->first_leaf;
        hit.length = MIN(hit.length, member->size - offset);
        covering = hit;
        covering_count++;
        if (hit.scalar) {
            exact = hit;
            exact_count++;
        }
    }
    if (exact_count == 1 || covering_count == 1)
        return exact_count ? exact : covering;
    return (struct hit){0, size, NULL};
}

/* The caller cuts the length to the end of the type. */
static struct hit locate(const struct type *type, uint64_t offset, uint64_t size)
{
    switch (type->kind) {
    case TYPE_ARRAY:
        return locate_in_array(type->element, offset, size);
    case TYPE_STRUCT:
        return locate_in_struct(type, offset, size);
    case TYPE_UNION:
        return locate_in_union(type, offset, size);
    default:
        return (struct hit){0, size, offset == 0 && size == type->size ? type : NULL};
    }
}

struct hit type_locate(const struct type *type, bool is_array, uint64_t offset, uint64_t size)
{
    if (is_array)
        return locate_in_array(type, offset, size);
    if (offset >= type->size && !type->is_flexible)
        return (struct hit){NO_LEAF, size, NULL};
    struct hit hit = locate(type, offset, size);
    if (!type->is_flexible)
        hit.length = MIN(hit.length, type->size - offset);
    return hit;
}

static bool any_holds(GArray *members, uint64_t offset, const struct type *inner)
{
    for (size_t i = 0; members && i < members->len; i++) {
        const struct member *member = member_at(members, i);
        if (offset >= member->offset && type_holds(member->type, offset - member->offset, inner))
            return true;
    }
    return false;
}

bool type_holds(const struct type *outer, uint64_t offset, const struct type *inner)
{
    if (!outer->is_flexible && (offset >= outer->size || inner->size > outer->size - offset))
        return false;
    if (outer == inner && offset == 0)
        return true;
    switch (outer->kind) {
    case TYPE_OPAQUE:
        return true;
    case TYPE_ARRAY:
        return type_is_byte(outer->element) ||
               type_holds(outer->element, offset % outer->element->size, inner);
    case TYPE_STRUCT:
    case TYPE_UNION:
        return any_holds(outer->bases, offset, inner) || any_holds(outer->members, offset, inner);
    default:
        return outer->kind == inner->kind && outer->size == inner->size;
    }
}

/* Bytes that are not folded. */
static struct stretch plain_stretch(uint64_t start, uint64_t end, uint64_t offset)
{
    return (struct stretch){start, end - start, offset - start, end - offset};
}

static struct stretch stretch_of(const struct type *type, uint64_t offset, bool may_run_on);

/* The elements in the last LONGEST_ACCESS bytes stay apart: an access may run on from them. */
static struct stretch stretch_of_array(const struct type *element, uint64_t size, uint64_t offset)
{
    uint64_t tail = round_up(LONGEST_ACCESS, element->size);
    uint64_t folded = size - MIN(size, tail), phase = offset % element->size;
    if (element->has_long_array) {
        struct stretch stretch = stretch_of(element, phase, false);
        stretch.start += offset < folded ? 0 : offset - phase;
        return stretch;
    }
    if (offset >= folded)
        return plain_stretch(folded, size, offset);
    return (struct stretch){0, element->size, phase, folded - offset};
}

static struct stretch stretch_of_struct(const struct type *type, uint64_t offset, bool may_run_on)
{
    uint64_t start = 0;
    for (size_t i = 0; i < member_count(type); i++) {
        const struct member *member = member_at(type->members, i);
        if (!member->type->has_long_array)
            continue;
        if (offset < member->offset)
            return plain_stretch(start, member->offset, offset);
        bool runs_on = may_run_on && type->is_flexible && i + 1 == member_count(type);
        start = member->offset + member->size;
        if (offset < start || runs_on) {
            struct stretch stretch = stretch_of(member->type, offset - member->offset, runs_on);
            stretch.start += member->offset;
            if (!runs_on)
                stretch.length = MIN(stretch.length, start - offset);
            return stretch;
        }
    }
    return plain_stretch(start, type->size, offset);
}

static struct stretch stretch_of(const struct type *type, uint64_t offset, bool may_run_on)
{
    if (!type->has_long_array)
        return plain_stretch(0, type->size, offset);
    if (type->kind == TYPE_STRUCT)
        return stretch_of_struct(type, offset, may_run_on);
    return stretch_of_array(type->element, may_run_on ? UINT64_MAX : type->size, offset);
}

struct stretch type_stretch(const struct type *type, bool is_array, uint64_t offset)
{
    if (is_array)
        return stretch_of_array(type, UINT64_MAX, offset);
    if (offset >= type->size && !type->is_flexible)
        return (struct stretch){type->size, 1, 0, UINT64_MAX - offset};
    return stretch_of(type, offset, type->is_flexible);
}
