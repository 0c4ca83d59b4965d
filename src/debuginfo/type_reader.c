#include "debuginfo/type_reader.h"

#include "base/numbers.h"
#include "base/text.h"
#include "debuginfo/die.h"
#include "debuginfo/scopes.h"

#include <string.h>

#define DEEPEST_TYPE 64
/* A larger union is in effect a buffer, and is read as one so that its offsets can be folded. */
#define LARGEST_UNION 4096
#define POINTER_SIZE 8

struct type_reader {
    GHashTable *catalogues; /* by binary */
    GHashTable *by_die;     /* the DIE's address in memory to its type, or to null */
    GHashTable *by_shape;   /* a description to the type; owns both */
    unsigned depth;
};

/* Targets are read only when asked for, since one pointer can lead to all of a program's types. */
struct pointer_type {
    struct type type;
    struct binary *binary;
    Dwarf_Die die;
};

static const struct type *read_type(struct type_reader *reader, struct binary *binary,
                                    Dwarf_Die *die);

struct type_reader *type_reader_create(void)
{
    struct type_reader *reader = g_new0(struct type_reader, 1);
    reader->catalogues = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)catalogue_destroy);
    reader->by_die = g_hash_table_new(NULL, NULL);
    reader->by_shape =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)type_destroy);
    return reader;
}

void type_reader_destroy(struct type_reader *reader)
{
    g_hash_table_unref(reader->catalogues);
    g_hash_table_unref(reader->by_die);
    g_hash_table_unref(reader->by_shape);
    g_free(reader);
}

const struct catalogue *type_reader_catalogue(struct type_reader *reader, struct binary *binary)
{
    if (!g_hash_table_contains(reader->catalogues, binary))
        g_hash_table_insert(reader->catalogues, binary, catalogue_create(binary));
    return g_hash_table_lookup(reader->catalogues, binary);
}

G_GNUC_PRINTF(1, 2) static const char *intern_printf(const char *format, ...)
{
    g_autofree char *text = FORMATTED_ARGUMENTS(format);
    return g_intern_string(text);
}

/* Takes over a new type, and returns it or its equal. `identity` tells apart what looks alike. */
static const struct type *intern(struct type_reader *reader, struct type *type,
                                 const void *identity)
{
    GString *shape = g_string_new(NULL);
    g_string_printf(shape, "%p %" G_GUINT64_FORMAT " %d %d %p %p", type->name, type->size,
                    type->kind, type->is_flexible, type->element, identity);
    for (guint i = 0; type->members && i < type->members->len; i++) {
        const struct member *member = &g_array_index(type->members, struct member, i);
        g_string_append_printf(shape, " %p %" G_GUINT64_FORMAT, member->name, member->offset);
    }
    struct type *known = g_hash_table_lookup(reader->by_shape, shape->str);
    if (known) {
        g_string_free(shape, true);
        type_destroy(type);
        return known;
    }
    type_complete(type);
    g_hash_table_insert(reader->by_shape, g_string_free(shape, false), type);
    return type;
}

static struct type *new_type(const char *name, enum type_kind kind, uint64_t size)
{
    struct type *type =
        g_malloc0(kind == TYPE_POINTER ? sizeof(struct pointer_type) : sizeof *type);
    *type = (struct type){.name = name, .kind = kind, .size = size};
    return type;
}

static const struct type *scalar_type(struct type_reader *reader, const char *name,
                                      enum type_kind kind, uint64_t size)
{
    return size ? intern(reader, new_type(name, kind, size), NULL) : NULL;
}

const struct type *type_char(struct type_reader *reader)
{
    return scalar_type(reader, g_intern_static_string("char"), TYPE_INTEGER, 1);
}

static const struct type *array_type(struct type_reader *reader, const char *name,
                                     const struct type *element, uint64_t size, bool is_flexible)
{
    struct type *type = new_type(name, TYPE_ARRAY, size);
    type->element = element;
    type->is_flexible = is_flexible;
    return intern(reader, type, NULL);
}

static bool is_c(Dwarf_Die *die)
{
    int language = die_language(die);
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

static bool is_aggregate(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_pointer(int tag)
{
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

static const char *name_of(struct binary *binary, Dwarf_Die *die, int depth);

static const char *name_of_target(struct binary *binary, Dwarf_Die *die, int depth)
{
    Dwarf_Die target, peeled;
    if (depth > DEEPEST_TYPE || !die_inherited_reference(die, DW_AT_type, &target))
        return g_intern_static_string("void");
    /* A class is better known by its own name than as some container's value_type. */
    if (!is_c(die) && dwarf_peel_type(&target, &peeled) == 0 && dwarf_diename(&peeled))
        target = peeled;
    return name_of(binary, &target, depth + 1);
}

static const char *name_of(struct binary *binary, Dwarf_Die *die, int depth)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_base_type || (is_pointer(tag) && dwarf_diename(die)))
        return g_intern_string(dwarf_diename(die) ?: "?");
    if (is_pointer(tag)) {
        const char *target = name_of_target(binary, die, depth);
        return intern_printf("%s%s%c", target, g_str_has_suffix(target, "*") ? "" : " ",
                             tag == DW_TAG_pointer_type ? '*' : '&');
    }
    if (is_aggregate(tag) || tag == DW_TAG_enumeration_type) {
        const char *keyword = tag == DW_TAG_union_type         ? "union"
                              : tag == DW_TAG_enumeration_type ? "enum"
                                                               : "struct";
        if (!dwarf_diename(die))
            return intern_printf("%s {...}", keyword);
        if (is_c(die))
            return intern_printf("%s %s", keyword, dwarf_diename(die));
    }
    if (tag == DW_TAG_subroutine_type)
        return g_intern_static_string("function");
    if (tag == DW_TAG_array_type)
        return intern_printf("%s[]", name_of_target(binary, die, depth));
    if (dwarf_diename(die))
        return is_c(die) ? g_intern_string(dwarf_diename(die)) : binary_qualified_name(binary, die);
    return name_of_target(binary, die, depth);
}

static const struct type *read_pointer(struct type_reader *reader, struct binary *binary,
                                       Dwarf_Die *die)
{
    struct pointer_type *pointer =
        (struct pointer_type *)new_type(name_of(binary, die, 0), TYPE_POINTER, POINTER_SIZE);
    pointer->binary = binary;
    pointer->die = *die;
    /* Two units may each have their own type of one name. */
    return intern(reader, &pointer->type, die->addr);
}

static const struct type *read_base_type(struct type_reader *reader, Dwarf_Die *die,
                                         const char *name)
{
    uint64_t encoding = DW_ATE_signed;
    die_number(die, DW_AT_encoding, &encoding);
    bool is_real = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    return scalar_type(reader, name, is_real ? TYPE_REAL : TYPE_INTEGER,
                       MAX(dwarf_bytesize(die), 0));
}

static const struct type *read_array(struct type_reader *reader, struct binary *binary,
                                     Dwarf_Die *die)
{
    const struct type *inner = type_of(reader, binary, die);
    if (!inner || !inner->size || !inner->leaf_count)
        return NULL;
    /* At the address of a Fortran allocatable array is its descriptor, which starts with a pointer.
     */
    if (dwarf_hasattr(die, DW_AT_data_location))
        return read_pointer(reader, binary, die);
    const struct type *element = type_without_array(inner);
    Dwarf_Word size;
    if (dwarf_aggregate_size(die, &size) != 0 || size >= (UINT64_C(1) << 48) ||
        size < element->size)
        return array_type(reader, intern_printf("%s[]", element->name), element, 0, true);
    size -= size % element->size;
    const char *name =
        intern_printf("%s[%" G_GUINT64_FORMAT "]", element->name, size / element->size);
    return array_type(reader, name, element, size, false);
}

static void append_shifted(GArray *members, GArray *inner, uint64_t offset)
{
    for (guint i = 0; inner && i < inner->len; i++) {
        struct member member = g_array_index(inner, struct member, i);
        member.offset += offset;
        g_array_append_val(members, member);
    }
}

/* Narrows a bit-field to the bytes that hold its bits. Both architectures are little-endian. */
static void place_bit_field(Dwarf_Die *die, struct member *member)
{
    uint64_t bits, first = member->offset * 8;
    if (!die_number(die, DW_AT_bit_size, &bits))
        return;
    Dwarf_Attribute attribute;
    Dwarf_Sword from_top;
    if (dwarf_formsdata(dwarf_attr(die, DW_AT_bit_offset, &attribute), &from_top) == 0)
        first += (dwarf_bytesize(die) > 0 ? (uint64_t)dwarf_bytesize(die) : member->size) * 8 -
                 from_top - bits;
    else
        die_number(die, DW_AT_data_bit_offset, &first);
    member->offset = first / 8;
    member->size = (first + bits + 7) / 8 - member->offset;
}

static void add_member(struct type_reader *reader, struct binary *binary, struct type *type,
                       Dwarf_Die *die)
{
    struct member member = {g_intern_string(dwarf_diename(die)), type_of(reader, binary, die), 0, 0,
                            0};
    /* A static member is only declared here, and a virtual base is found at run time. */
    if (dwarf_hasattr(die, DW_AT_declaration) ||
        (dwarf_hasattr(die, DW_AT_data_member_location) &&
         !die_number(die, DW_AT_data_member_location, &member.offset)) ||
        member.offset > type->size)
        return;
    if (!member.type) {
        const char *name = name_of_target(binary, die, 0);
        member.type = scalar_type(reader, name, TYPE_OPAQUE, type->size - member.offset);
    }
    if (!member.type)
        return;
    member.size = member.type->size;
    place_bit_field(die, &member);
    if (dwarf_tag(die) == DW_TAG_inheritance) {
        g_array_append_val(type->bases, member);
        member.name = member.type->kind == TYPE_STRUCT ? NULL : member.type->name;
    }
    if (!member.name && member.type->kind == TYPE_STRUCT && type->kind == TYPE_STRUCT)
        append_shifted(type->members, member.type->members, member.offset);
    else if (member.type->leaf_count && member.offset + member.size <= type->size)
        g_array_append_val(type->members, member);
}

static int compare_members(const void *a, const void *b)
{
    const struct member *first = a, *second = b;
    return compare_unsigned(first->offset, second->offset);
}

/* Joins bit-fields that share a byte, and ends any other member where the next one begins. */
static void make_disjoint(GArray *members)
{
    g_array_sort(members, compare_members);
    for (guint i = 1; i < members->len;) {
        struct member *member = &g_array_index(members, struct member, i), *before = member - 1;
        if (before->offset + before->size <= member->offset) {
            i++;
        } else if (before->type->kind == TYPE_INTEGER && member->type->kind == TYPE_INTEGER) {
            before->name = intern_printf("%s|%s", before->name ?: "", member->name ?: "");
            before->size = MAX(before->size, member->offset + member->size - before->offset);
            g_array_remove_index(members, i);
        } else {
            before->size = member->offset - before->offset;
        }
    }
}

/* Before C99, a flexible array was written with one element. */
static void open_last_array(struct type_reader *reader, GArray *members)
{
    struct member *last = &g_array_index(members, struct member, members->len - 1);
    const struct type *array = last->type;
    if (array->kind == TYPE_ARRAY && array->size == array->element->size)
        last->type = array_type(reader, array->name, array->element, array->size, true);
}

static const struct type *read_aggregate(struct type_reader *reader, struct binary *binary,
                                         Dwarf_Die *die, const char *name)
{
    Dwarf_Die child;
    if (die_inherited_reference(die, DW_AT_signature, &child))
        return read_aggregate(reader, binary, &child, name);
    if (dwarf_hasattr(die, DW_AT_declaration)) {
        bool is_defined =
            dwarf_diename(die) &&
            catalogue_find_type(type_reader_catalogue(reader, binary), binary,
                                binary_qualified_name(binary, die), dwarf_diename(die), &child);
        return is_defined && is_aggregate(dwarf_tag(&child)) ? read_type(reader, binary, &child)
                                                             : NULL;
    }
    uint64_t size;
    if (!die_number(die, DW_AT_byte_size, &size) || size == 0)
        return NULL;
    bool is_union = dwarf_tag(die) == DW_TAG_union_type;
    if (is_union && size > LARGEST_UNION)
        return array_type(reader, name, type_char(reader), size, false);
    struct type *type = new_type(name, is_union ? TYPE_UNION : TYPE_STRUCT, size);
    type->members = g_array_new(false, false, sizeof(struct member));
    type->bases = g_array_new(false, false, sizeof(struct member));
    FOR_EACH_CHILD (die, &child) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variant_part) { /* a Rust enum */
            type_destroy(type);
            return scalar_type(reader, name, TYPE_OPAQUE, size);
        }
        if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
            add_member(reader, binary, type, &child);
    }
    if (!is_union && type->members->len) {
        make_disjoint(type->members);
        if (type->members->len > 1)
            open_last_array(reader, type->members);
    }
    return intern(reader, type, NULL);
}

static const struct type *read_typedef(struct type_reader *reader, struct binary *binary,
                                       Dwarf_Die *die)
{
    Dwarf_Die target;
    if (!die_inherited_reference(die, DW_AT_type, &target))
        return NULL;
    if (is_aggregate(dwarf_tag(&target)) && !dwarf_diename(&target)) {
        const struct type *type = read_aggregate(reader, binary, &target, name_of(binary, die, 0));
        g_hash_table_insert(reader->by_die, target.addr, (void *)type);
        return type;
    }
    const struct type *type = read_type(reader, binary, &target);
    if (!type || (type->kind != TYPE_INTEGER && type->kind != TYPE_REAL))
        return type;
    /* A typedef in a class is a name such as value_type, which says less than what it stands for.
     */
    Dwarf_Die container;
    if (!is_c(die) && die_container(binary, die, &container) &&
        dwarf_tag(&container) != DW_TAG_namespace)
        return type;
    return scalar_type(reader, name_of(binary, die, 0), type->kind, type->size);
}

static const struct type *read_new_type(struct type_reader *reader, struct binary *binary,
                                        Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    if (is_aggregate(tag))
        return read_aggregate(reader, binary, die, name_of(binary, die, 0));
    if (is_pointer(tag))
        return read_pointer(reader, binary, die);
    switch (tag) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        return read_base_type(reader, die, name_of(binary, die, 0));
    case DW_TAG_array_type:
        return read_array(reader, binary, die);
    case DW_TAG_typedef:
        return read_typedef(reader, binary, die);
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return type_of(reader, binary, die);
    default:
        return scalar_type(reader, name_of(binary, die, 0), TYPE_OPAQUE,
                           MAX(dwarf_bytesize(die), 0));
    }
}

static const struct type *read_type(struct type_reader *reader, struct binary *binary,
                                    Dwarf_Die *die)
{
    void *known;
    if (g_hash_table_lookup_extended(reader->by_die, die->addr, NULL, &known))
        return known;
    if (reader->depth > DEEPEST_TYPE)
        return NULL;
    /* In a damaged file a type may contain itself. */
    g_hash_table_insert(reader->by_die, die->addr, NULL);
    reader->depth++;
    const struct type *type = read_new_type(reader, binary, die);
    reader->depth--;
    g_hash_table_insert(reader->by_die, die->addr, (void *)type);
    return type;
}

const struct type *type_of(struct type_reader *reader, struct binary *binary, Dwarf_Die *die)
{
    Dwarf_Die target;
    return die_inherited_reference(die, DW_AT_type, &target) ? read_type(reader, binary, &target)
                                                             : NULL;
}

const struct type *type_named(struct type_reader *reader, struct binary *binary, const char *name)
{
    static const char *const keywords[] = {"struct ", "union ", "class "};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name, keywords[i]))
            name += strlen(keywords[i]);
    const char *scope_end = g_strrstr_len(name, (gssize)strcspn(name, "<"), "::");
    Dwarf_Die die;
    if (!catalogue_find_type(type_reader_catalogue(reader, binary), binary, g_intern_string(name),
                             scope_end ? scope_end + 2 : name, &die))
        return NULL;
    return type_without_array(read_type(reader, binary, &die));
}

const struct type *type_target(struct type_reader *reader, const struct type *pointer)
{
    if (!pointer || pointer->kind != TYPE_POINTER)
        return NULL;
    struct pointer_type *full = (struct pointer_type *)pointer;
    const struct type *target = type_without_array(type_of(reader, full->binary, &full->die));
    return target && target->leaf_count ? target : NULL;
}

bool type_is_void_pointer(const struct type *type)
{
    if (!type || type->kind != TYPE_POINTER)
        return false;
    Dwarf_Die target;
    return !die_inherited_reference(&((struct pointer_type *)type)->die, DW_AT_type, &target) ||
           dwarf_peel_type(&target, &target) == 1;
}
