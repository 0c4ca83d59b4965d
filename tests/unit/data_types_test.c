/* Invented types: the folding of their arrays into cells, and their inference from clues. */
#include "analyses/data/cells.h"
#include "analyses/data/inference.h"
#include "support/scene.h"

static GPtrArray *types;

static struct type *new_type(enum type_kind kind, uint64_t size)
{
    struct type *type = g_new0(struct type, 1);
    *type = (struct type){.name = "t", .kind = kind, .size = size};
    g_ptr_array_add(types, type);
    return type;
}

static const struct type *scalar(enum type_kind kind, uint64_t size)
{
    struct type *type = new_type(kind, size);
    type_complete(type);
    return type;
}

static const struct type *array(const struct type *element, uint64_t count)
{
    struct type *type = new_type(TYPE_ARRAY, element->size * count);
    type->element = element;
    type->is_flexible = !count;
    type_complete(type);
    return type;
}

static void add_member(struct type *type, const char *name, const struct type *inner, uint64_t gap)
{
    if (!type->members)
        type->members = g_array_new(false, false, sizeof(struct member));
    struct member member = {g_intern_string(name), inner, type->size + gap, inner->size, 0};
    g_array_append_val(type->members, member);
    type->size += gap + inner->size;
    type_complete(type);
}

static const struct type *pair(const char *first, const struct type *a, const char *second,
                               const struct type *b)
{
    struct type *type = new_type(TYPE_STRUCT, 0);
    add_member(type, first, a, 0);
    add_member(type, second, b, 0);
    return type;
}

static const struct type *random_type(GRand *random, int depth)
{
    if (depth == 0)
        return scalar(TYPE_INTEGER, 1 << g_rand_int_range(random, 0, 4));
    struct type *type = new_type(TYPE_STRUCT, 0);
    for (int members = g_rand_int_range(random, 1, 4); members > 0; members--) {
        const struct type *inner = random_type(random, g_rand_int_range(random, 0, depth));
        if (g_rand_boolean(random))
            inner = array(inner, g_rand_int_range(random, 2, 3 + 2000 / (int)inner->size));
        add_member(type, "m", inner, g_rand_int_range(random, 0, 2) * 3);
    }
    return type;
}

/* The model: writes the number of its leaf on every byte of a member. */
static void label(const struct type *type, uint32_t first_leaf, uint32_t *bytes)
{
    if (type->kind == TYPE_ARRAY) {
        for (uint64_t offset = 0; offset < type->size; offset += type->element->size)
            label(type->element, first_leaf, bytes + offset);
    } else if (type->kind == TYPE_STRUCT) {
        for (guint i = 0; i < type->members->len; i++) {
            const struct member *member = &g_array_index(type->members, struct member, i);
            label(member->type, first_leaf, bytes + member->offset);
            first_leaf += member->type->leaf_count;
        }
    } else {
        for (uint64_t i = 0; i < type->size; i++)
            bytes[i] = first_leaf;
    }
}

/* Follows an access of 32 bytes from every offset. The type's fields are the first, from 1. */
static void check_folding(const struct type *type, uint64_t count, uint64_t misalignment)
{
    uint64_t size = type->size * count;
    g_autofree uint32_t *expected = g_new0(uint32_t, size);
    for (uint64_t i = 0; i < count; i++)
        label(type, 1, expected + i * type->size);
    struct objects objects;
    struct cells cells;
    objects_init(&objects);
    cells_init(&cells, &objects);
    struct object *object = objects_add(
        &objects, (struct object){.kind = OBJECT_GLOBAL, .typing = {type, 0, count > 1}});
    g_autofree uint32_t *entries = g_new(uint32_t, size / GRANULE + 1);
    cells_paint(&cells, (struct spot){object, misalignment}, entries, size / GRANULE + 1);
    for (uint64_t offset = misalignment; offset + 32 <= size; offset++) {
        uint64_t address = offset - misalignment;
        struct spot spot = cells_spot(&cells, entry_location(entries[address / GRANULE], address));
        for (uint64_t done = 0; done < 32;) {
            struct share share =
                objects_share(&objects, (struct spot){object, spot.offset + done}, 32 - done);
            if (share.field != expected[offset + done] ||
                share.field != expected[offset + done + share.length - 1])
                fail_msg("byte %d of the access at %d", (int)done, (int)offset);
            done += share.length;
        }
    }
    cells_deinit(&cells);
    objects_deinit(&objects);
}

static void folding_keeps_every_byte_in_its_member(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 80; i++)
        check_folding(random_type(random, 3), i % 3 ? 1 : 3, i % 4 ? 0 : i / 4 % GRANULE);
}

#define RESULT(type) ((struct clue){CLUE_RESULT, type, 0, NULL})
#define POINTER(type, offset) ((struct clue){CLUE_POINTER, type, offset, NULL})

/* Each clue is met twice. */
static struct typing conclude(uint64_t size, uint64_t other_size, const struct clue *clues)
{
    struct inquiry *inquiry = inquiry_create();
    inquiry_add_size(inquiry, size);
    inquiry_add_size(inquiry, other_size);
    for (; clues->type; clues++) {
        inquiry_add_clue(inquiry, *clues);
        inquiry_add_clue(inquiry, *clues);
    }
    struct typing typing = inquiry_conclude(inquiry);
    inquiry_destroy(inquiry);
    return typing;
}

#define INFERS(type, start, is_array, size, other_size, ...)                                       \
    assert_true(typing_equal(conclude(size, other_size, (struct clue[]){__VA_ARGS__, {0}}),        \
                             (struct typing){type, start, is_array}))

static void types_follow_from_clues_and_sizes(void **state)
{
    const struct type *byte = scalar(TYPE_INTEGER, 1), *word = scalar(TYPE_INTEGER, 8);
    const struct type *real = scalar(TYPE_REAL, 8);
    const struct type *base = pair("a", word, "b", word), *derived = pair("base", base, "c", real);
    const struct type *message = pair("length", word, "text", array(byte, 0));

    INFERS(base, 0, false, 16, 16, RESULT(base));
    INFERS(base, 0, true, 160, 48, RESULT(base));
    INFERS(real, 0, true, 80, 800, POINTER(real, 16), POINTER(byte, 0));
    INFERS(derived, 0, false, 24, 24, POINTER(base, 0), POINTER(derived, 0), POINTER(real, 16));
    INFERS(message, 0, false, 9, 1000, RESULT(message), POINTER(byte, 8));
    /* A header with other data after it, and a struct after an allocator's header. */
    INFERS(base, 0, false, 48, 48, RESULT(base), POINTER(real, 16));
    INFERS(derived, 8, false, 32, 32, RESULT(derived), POINTER(word, 0), POINTER(derived, 8));
}

static void doubt_leaves_no_type(void **state)
{
    const struct type *word = scalar(TYPE_INTEGER, 8), *real = scalar(TYPE_REAL, 8);
    const struct type *one = pair("a", word, "b", word), *other = pair("x", real, "y", real);

    INFERS(NULL, 0, false, 16, 16, POINTER(one, 0), POINTER(other, 0));
    INFERS(NULL, 0, false, 80, 80, POINTER(word, 0), POINTER(real, 8));
    INFERS(NULL, 0, false, 8, 16, RESULT(one));
    INFERS(NULL, 0, false, 20, 20, RESULT(word));
}

static void a_name_needs_a_pointer_of_a_fitting_type(void **state)
{
    const struct type *byte = scalar(TYPE_INTEGER, 1), *word = scalar(TYPE_INTEGER, 8);
    const struct type *base = pair("a", word, "b", word), *derived = pair("base", base, "c", word);
    struct inquiry *inquiry = inquiry_create();
    inquiry_add_clue(inquiry, (struct clue){CLUE_RESULT, byte, 0, "text"});
    assert_null(inquiry_name(inquiry, derived));
    inquiry_add_clue(inquiry, (struct clue){CLUE_RESULT, base, 0, "shape"});
    assert_string_equal(inquiry_name(inquiry, derived), "shape");
    inquiry_destroy(inquiry);
}

int main(void)
{
    g_autoptr(GPtrArray) all = types = g_ptr_array_new_with_free_func((GDestroyNotify)type_destroy);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_every_byte_in_its_member),
        cmocka_unit_test(types_follow_from_clues_and_sizes),
        cmocka_unit_test(doubt_leaves_no_type),
        cmocka_unit_test(a_name_needs_a_pointer_of_a_fitting_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
