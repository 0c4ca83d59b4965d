#include "analyses/data/inference.h"

#include "base/numbers.h"

#define MOST_CLUES 64
#define MOST_CLUES_OF_TYPE 6
#define LARGEST_HEADER 64
#define ARRAY_COUNT_BYTES 8
#define RESULT_WEIGHT 2
/* A type is in doubt if more than one part in so many of the clues speaks against it. */
#define TOLERANCE 8

struct weighed_clue {
    struct clue clue;
    uint32_t weight;
};

struct inquiry *inquiry_create(void)
{
    struct inquiry *inquiry = g_new0(struct inquiry, 1);
    inquiry->clues = g_array_new(false, false, sizeof(struct weighed_clue));
    return inquiry;
}

void inquiry_destroy(struct inquiry *inquiry)
{
    g_array_unref(inquiry->clues);
    g_free(inquiry);
}

void inquiry_add_size(struct inquiry *inquiry, uint64_t size)
{
    if (!size || size == inquiry->least_size)
        return;
    uint64_t least = MIN(inquiry->least_size ?: size, size);
    uint64_t greatest = MAX(inquiry->greatest_size, size);
    uint64_t step = greatest_common_divisor(distance_between(inquiry->least_size ?: size, size),
                                            inquiry->size_step);
    inquiry->has_news |= least != inquiry->least_size || greatest != inquiry->greatest_size ||
                         step != inquiry->size_step;
    inquiry->least_size = least;
    inquiry->greatest_size = greatest;
    inquiry->size_step = step;
}

void inquiry_add_stride(struct inquiry *inquiry, uint64_t stride)
{
    for (int i = 0; i < MOST_STRIDES && inquiry->strides[i] != stride; i++) {
        if (!inquiry->strides[i]) {
            inquiry->strides[i] = stride;
            inquiry->has_news = true;
            return;
        }
    }
}

static struct weighed_clue *clue_at(const struct inquiry *inquiry, guint index)
{
    return &g_array_index(inquiry->clues, struct weighed_clue, index);
}

void inquiry_add_clue(struct inquiry *inquiry, struct clue clue)
{
    uint32_t weight = clue.kind == CLUE_RESULT ? RESULT_WEIGHT : 1;
    unsigned of_type = 0;
    for (guint i = 0; i < inquiry->clues->len; i++) {
        struct weighed_clue *known = clue_at(inquiry, i);
        if (known->clue.type != clue.type || known->clue.kind != clue.kind)
            continue;
        of_type++;
        if (known->clue.offset == clue.offset) {
            known->weight += weight;
            known->clue.holder = known->clue.holder ?: clue.holder;
            inquiry->has_news = true;
            return;
        }
    }
    if (inquiry->clues->len < MOST_CLUES && (of_type < MOST_CLUES_OF_TYPE || !clue.offset)) {
        g_array_append_vals(inquiry->clues, &(struct weighed_clue){clue, weight}, 1);
        inquiry->has_news = true;
    }
}

static bool has_members(const struct type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION || type->kind == TYPE_OPAQUE;
}

/* C's way to derive: the larger struct repeats the members of the smaller. */
static bool begins_with_members_of(const struct type *type, const struct type *header)
{
    if (type->kind != TYPE_STRUCT || header->kind != TYPE_STRUCT ||
        type->members->len < header->members->len)
        return false;
    for (guint i = 0; i < header->members->len; i++) {
        const struct member *a = &g_array_index(type->members, struct member, i);
        const struct member *b = &g_array_index(header->members, struct member, i);
        if (a->name != b->name || a->offset != b->offset || a->size != b->size)
            return false;
    }
    return true;
}

static bool extends(const struct type *type, const struct type *base)
{
    return type_holds(type, 0, base) || begins_with_members_of(type, base);
}

/* Whether a union has a member that is, or is a header of, the type. */
static bool offers(const struct type *choices, const struct type *type)
{
    for (guint i = 0; choices->kind == TYPE_UNION && i < choices->members->len; i++)
        if (extends(type, g_array_index(choices->members, struct member, i).type))
            return true;
    return false;
}

/* Whether a pointer to `other` may point at that offset of the type, by C's customs for deriving.
 */
static bool has_relative_at(const struct type *type, uint64_t offset, const struct type *other)
{
    if (type->kind == TYPE_ARRAY)
        return has_relative_at(type->element, offset % type->element->size, other);
    if (offset == 0 && (extends(type, other) || offers(other, type)))
        return true;
    for (guint i = 0; type->members && i < type->members->len; i++) {
        const struct member *member = &g_array_index(type->members, struct member, i);
        if (offset >= member->offset &&
            (offset - member->offset < member->size || member->type->is_flexible) &&
            has_relative_at(member->type, offset - member->offset, other))
            return true;
    }
    return false;
}

/* A rival is another type that would fit just as well. */
enum testimony {
    NEUTRAL,
    FOR,
    AGAINST,
    RIVAL
};

static enum testimony testify(struct clue clue, struct typing typing)
{
    const struct type *type = typing.type;
    if (clue.kind != CLUE_RESULT && clue.offset < typing.start)
        return clue.offset + clue.type->size > typing.start && has_members(clue.type) ? AGAINST
                                                                                      : NEUTRAL;
    uint64_t offset = clue.kind == CLUE_RESULT ? 0 : clue.offset - typing.start;
    if (typing.is_array)
        offset %= type->size;
    else if (offset >= type->size && !type->is_flexible)
        return NEUTRAL;
    if (clue.type == type && offset == 0)
        return FOR;
    /* Anything may be copied or hashed as bytes, and structs and bytes as words too. */
    if (type_is_byte(clue.type) || (type_is_byte(type) && !has_members(clue.type)) ||
        clue.kind == CLUE_INDEXED || (has_members(type) && !has_members(clue.type)) ||
        type_holds(type, offset, clue.type))
        return NEUTRAL;
    if (!has_members(type))
        return AGAINST;
    if (has_relative_at(type, offset, clue.type) ||
        (offset == 0 && !typing.is_array && extends(clue.type, type)))
        return NEUTRAL;
    return offset == 0 && clue.type->size == type->size ? RIVAL : AGAINST;
}

/* The least size of an object, which in C may stop short of a last array. */
static uint64_t least_size_of(const struct type *type)
{
    if (!type->is_flexible || !type->members)
        return type->size;
    return g_array_index(type->members, struct member, type->members->len - 1).offset;
}

static bool divides_blocks(const struct inquiry *inquiry, const struct type *type, uint64_t start)
{
    return (inquiry->least_size - start) % type->size == 0 && inquiry->size_step % type->size == 0;
}

/* Blocks that would hold several structs may also hold one, with other data after it. */
static bool is_repeated(const struct inquiry *inquiry, const struct type *type, uint64_t start)
{
    for (int i = 0; i < MOST_STRIDES; i++)
        if (inquiry->strides[i] && inquiry->strides[i] % type->size == 0)
            return true;
    bool is_result = false, has_other_data = false;
    for (guint i = 0; i < inquiry->clues->len; i++) {
        struct clue clue = clue_at(inquiry, i)->clue;
        bool is_beyond = clue.kind != CLUE_RESULT && clue.offset >= start + type->size;
        if (clue.type == type && is_beyond && (clue.offset - start) % type->size == 0)
            return true;
        is_result |= clue.type == type && clue.kind == CLUE_RESULT;
        has_other_data |= is_beyond
                              ? !type_holds(type, (clue.offset - start) % type->size, clue.type)
                              : clue.type->size > type->size;
    }
    return inquiry->may_have_count || (is_result && !has_other_data);
}

struct candidate {
    struct typing typing;
    bool fills_blocks;
    uint64_t support;
    bool is_confirmed; /* the blocks were both received and used as this type */
};

/* The support is 0 if the type does not fit or is in doubt. */
static struct candidate examine(const struct inquiry *inquiry, struct clue proposal, uint64_t start)
{
    const struct type *type = proposal.type;
    struct candidate candidate = {.typing = {type, start, false}};
    if (start > LARGEST_HEADER || inquiry->least_size < start + least_size_of(type) ||
        (start && !has_members(type)))
        return candidate;
    candidate.typing.is_array = !type->is_flexible && inquiry->greatest_size > start + type->size &&
                                divides_blocks(inquiry, type, start) &&
                                (!has_members(type) || is_repeated(inquiry, type, start));
    candidate.fills_blocks = candidate.typing.is_array || type->is_flexible ||
                             inquiry->greatest_size == start + type->size;
    if (!candidate.fills_blocks && (start || !has_members(type) || proposal.kind == CLUE_INDEXED))
        return candidate;

    uint64_t weights[RIVAL + 1] = {0};
    bool is_received = false, is_used = false;
    for (guint i = 0; i < inquiry->clues->len; i++) {
        const struct weighed_clue *known = clue_at(inquiry, i);
        enum testimony testimony = testify(known->clue, candidate.typing);
        weights[testimony] += known->weight;
        *(known->clue.kind == CLUE_RESULT ? &is_received : &is_used) |= testimony == FOR;
    }
    candidate.is_confirmed = is_received && is_used;
    /* One stray clue comes from code that the optimiser shared between two types. */
    uint64_t against = weights[AGAINST] + weights[RIVAL];
    if (weights[RIVAL] <= 1 && against * TOLERANCE <= weights[FOR] + against)
        candidate.support = weights[FOR];
    return candidate;
}

static bool is_better(struct candidate a, struct candidate b)
{
    const struct type *first = a.typing.type, *second = b.typing.type;
    if (!a.support || !b.support)
        return a.support;
    if (has_members(first) != has_members(second))
        return has_members(first);
    if (!has_members(first) && a.is_confirmed != b.is_confirmed)
        return a.is_confirmed;
    if (a.fills_blocks != b.fills_blocks)
        return a.fills_blocks;
    if (first->size != second->size)
        return first->size > second->size;
    if (has_members(first) && extends(first, second) != extends(second, first))
        return extends(first, second);
    return a.support > b.support;
}

struct typing inquiry_conclude(struct inquiry *inquiry)
{
    inquiry->has_news = false;
    struct candidate best = {0};
    for (guint i = 0; i < inquiry->clues->len; i++) {
        struct clue clue = clue_at(inquiry, i)->clue;
        /* The pointer was at the first object, or at a later one of an array. */
        uint64_t starts[] = {clue.offset % clue.type->size, clue.offset, ARRAY_COUNT_BYTES};
        for (int k = 0; k < 2 + inquiry->may_have_count; k++) {
            struct candidate candidate = examine(inquiry, clue, starts[k]);
            best = is_better(candidate, best) ? candidate : best;
        }
    }
    return best.typing;
}

const char *inquiry_name(const struct inquiry *inquiry, const struct type *type)
{
    /* A temporary can share its stack slot with a variable that has nothing to do with it. */
    for (guint i = 0; i < inquiry->clues->len; i++) {
        struct clue clue = clue_at(inquiry, i)->clue;
        if (clue.holder && (!type || (has_members(type) == has_members(clue.type) &&
                                      has_relative_at(type, 0, clue.type))))
            return clue.holder;
    }
    return NULL;
}

struct typing inquiry_apply(const struct inquiry *inquiry, const struct type *type)
{
    return (struct typing){type, 0,
                           type && !type->is_flexible && inquiry->greatest_size >= 2 * type->size};
}
