#include "analyses/data/clues.h"

#include <string.h>

#define POINTER_SIZE 8
#define RESULT_REGISTER 0 /* rax or x0 */
#define SMALLEST_VECTOR 16

/* A site's address is `distance` bytes into an object of this type, plus any index. */
struct lead {
    const struct type *type;
    int64_t distance;
    bool is_indexed;
    const char *holder; /* or null */
};

/* The code after a call. */
struct receiver {
    uint32_t store; /* the site that first stores the result, or 0 */
    struct spot destination;
    GPtrArray *waiting; /* the objects to tell when that site is seen */
};

static void receiver_destroy(void *receiver)
{
    g_ptr_array_unref(((struct receiver *)receiver)->waiting);
    g_free(receiver);
}

void clues_init(struct clues *clues, struct frames *frames)
{
    *clues = (struct clues){
        .frames = frames,
        .loadings = frames->memory->loadings,
        .leads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .receivers = g_hash_table_new_full(NULL, NULL, NULL, receiver_destroy),
    };
}

void clues_deinit(struct clues *clues)
{
    g_hash_table_unref(clues->leads);
    g_hash_table_unref(clues->receivers);
}

static const struct site *site_of(const struct clues *clues, uint32_t id)
{
    return code_site(clues->frames->code, id);
}

static const struct block *block_of(const struct clues *clues, uint32_t site)
{
    return code_block(clues->frames->code, site_of(clues, site)->block);
}

bool clues_can_read(struct clues *clues, uint32_t site)
{
    const struct loading *loading =
        site ? loadings_of(clues->loadings, block_of(clues, site)->module) : NULL;
    return loading && loading->variables->uses_dwarf;
}

uint32_t clues_pointer_site(const struct clues *clues, uint32_t site)
{
    struct origin origin = site_of(clues, site)->form.pointer;
    uint32_t load = block_of(clues, site)->first_site + origin.number;
    return origin.kind == ORIGIN_LOAD && load < site ? load : 0;
}

/* ---- Pointers in memory ---- */

/* The standard libraries' own names mean nothing to their users. */
static bool is_reserved(const char *name)
{
    return !name || strstr(name, "__") || strstr(name, "_M_") || g_str_equal(name, "this") ||
           g_str_equal(name, "self");
}

static const char *join_names(const char *holder, const char *joint, const char *member)
{
    if (is_reserved(holder) || is_reserved(member))
        return !is_reserved(holder) ? holder : is_reserved(member) ? NULL : member;
    g_autofree char *name = g_strconcat(holder, joint, member, NULL);
    return g_intern_string(name);
}

/* The pointer that lies at an offset of a type, if there is one. */
static struct referent pointer_in(struct clues *clues, struct typing typing, uint64_t offset,
                                  const char *holder, const char *joint)
{
    struct hit hit = type_locate(typing.type, typing.is_array, offset, POINTER_SIZE);
    const struct type *target = type_target(clues->loadings->reader, hit.scalar);
    if (!target)
        return (struct referent){0};
    const char *member = type_leaves(type_without_array(typing.type))[hit.leaf].name;
    return (struct referent){target, 0, join_names(holder, joint, member)};
}

static struct referent pointer_at(struct clues *clues, struct spot spot)
{
    const struct object *object = spot.object;
    if (!object || !object->typing.type || spot.offset == NO_OFFSET ||
        spot.offset < object->typing.start)
        return (struct referent){0};
    return pointer_in(clues, object->typing, spot.offset - object->typing.start,
                      object->kind == OBJECT_HEAP ? NULL : object->name, ".");
}

static const GArray *leads_of(struct clues *clues, uint32_t id);

/* The pointer that a site reads or writes, as far as its code alone tells. */
static struct referent pointer_of_site(struct clues *clues, uint32_t site)
{
    if (actor_is_local(site_of(clues, site)->actor))
        return pointer_at(clues, frames_find_local(clues->frames, site, 0).spot);
    const GArray *leads = leads_of(clues, site);
    struct referent pointer = {0};
    for (guint i = 0; i < leads->len && !pointer.type; i++) {
        const struct lead *lead = &g_array_index(leads, struct lead, i);
        if (lead->distance >= 0 &&
            ((uint64_t)lead->distance < lead->type->size || !lead->type->members))
            pointer = pointer_in(clues, (struct typing){lead->type, 0, true}, lead->distance,
                                 lead->type->members ? lead->holder : NULL, "->");
    }
    return pointer;
}

/* ---- Accesses ---- */

static struct lead lead_from(struct referent referent, int64_t displacement, bool is_indexed)
{
    return (struct lead){referent.type, displacement - referent.offset, is_indexed,
                         referent.holder};
}

static void add_register_leads(GArray *leads, const struct code_point *point, uint64_t instruction,
                               struct origin origin)
{
    g_autoptr(GArray) referents = g_array_new(false, false, sizeof(struct referent));
    routine_referents(point->loading->variables, point->routine, origin.number, instruction,
                      referents);
    for (guint i = 0; i < referents->len; i++) {
        struct lead lead =
            lead_from(g_array_index(referents, struct referent, i), origin.offset, origin.indexed);
        g_array_append_val(leads, lead);
    }
}

static const GArray *leads_of(struct clues *clues, uint32_t id)
{
    GArray *leads = g_hash_table_lookup(clues->leads, GUINT_TO_POINTER(id));
    if (leads)
        return leads;
    leads = g_array_new(false, false, sizeof(struct lead));
    g_hash_table_insert(clues->leads, GUINT_TO_POINTER(id), leads);
    const struct site *site = site_of(clues, id);
    const struct access_form *form = &site->form;
    struct code_point point = loadings_code_point(
        clues->loadings, site->block, code_instruction(clues->frames->code, site->instruction));
    if (!point.routine)
        return leads;

    struct origin base = {form->displacement, form->base_register,
                          .indexed = (form->flags & ACCESS_INDEXED) != 0};
    add_register_leads(leads, &point, point.code.start, base);
    if (form->pointer.kind == ORIGIN_REGISTER &&
        (!leads->len || form->pointer.number != base.number))
        add_register_leads(leads, &point,
                           block_of(clues, id)->form.address - point.loading->module->bias,
                           form->pointer);
    uint32_t load = clues_pointer_site(clues, id);
    struct referent loaded = load ? pointer_of_site(clues, load) : (struct referent){0};
    if (loaded.type) {
        struct lead lead = lead_from(loaded, form->pointer.offset, form->pointer.indexed);
        g_array_append_val(leads, lead);
    }
    return leads;
}

static void follow_lead(struct clues *clues, struct lead lead, struct spot spot, uint32_t size)
{
    const struct type *type = lead.type;
    struct clue clue = {CLUE_POINTER, type, .offset = spot.offset - lead.distance};
    if (lead.is_indexed && spot.object->is_new_array && type->members) {
        clue = (struct clue){CLUE_RESULT, .type = type};
    } else if (lead.is_indexed) {
        /* The index may have run over the objects, or over an array within one. */
        bool fits = size >= SMALLEST_VECTOR ||
                    type_locate(type, !type->is_flexible, spot.offset, size).scalar;
        if (!fits)
            return;
        clue.kind = CLUE_INDEXED;
        clue.offset = type->is_flexible ? 0 : spot.offset - spot.offset % type->size;
    }
    if ((int64_t)clue.offset >= 0)
        clues->found(clues->context, spot.object, clue);
}

static void take_result(struct clues *clues, struct object *object, struct referent pointer)
{
    struct clue clue = {CLUE_RESULT, pointer.type,
                        .holder = is_reserved(pointer.holder) ? NULL : pointer.holder};
    if (pointer.type)
        clues->found(clues->context, object, clue);
}

void clues_from_access(struct clues *clues, uint32_t site, struct spot spot, struct spot source)
{
    const struct access_form *form = &site_of(clues, site)->form;
    bool uses_result = form->pointer.kind == ORIGIN_REGISTER &&
                       form->pointer.number == RESULT_REGISTER &&
                       g_hash_table_contains(clues->receivers,
                                             GSIZE_TO_POINTER(block_of(clues, site)->form.address));
    const GArray *leads = leads_of(clues, site);
    for (guint i = 0; i < leads->len; i++) {
        struct lead lead = g_array_index(leads, struct lead, i);
        follow_lead(clues, lead, spot, form->size);
        if (uses_result && (uint64_t)lead.distance == spot.offset)
            take_result(clues, spot.object, (struct referent){lead.type, 0, lead.holder});
    }
    struct referent loaded = leads->len ? (struct referent){0} : pointer_at(clues, source);
    if (loaded.type)
        follow_lead(clues, lead_from(loaded, form->pointer.offset, form->pointer.indexed), spot,
                    form->size);
}

/* ---- Results ---- */

static struct receiver *receiver_at(struct clues *clues, uint64_t address)
{
    struct receiver *receiver = g_hash_table_lookup(clues->receivers, GSIZE_TO_POINTER(address));
    if (!receiver) {
        receiver = g_new0(struct receiver, 1);
        receiver->waiting = g_ptr_array_new();
        g_hash_table_insert(clues->receivers, GSIZE_TO_POINTER(address), receiver);
    }
    return receiver;
}

static void tell_waiting(struct clues *clues, struct receiver *receiver)
{
    if (!receiver->store || !receiver->waiting->len)
        return;
    struct referent pointer = pointer_at(clues, receiver->destination);
    if (!pointer.type || receiver->destination.object->kind == OBJECT_HEAP) {
        struct referent declared = pointer_of_site(clues, receiver->store);
        pointer = declared.type ? declared : pointer;
    }
    for (guint i = 0; i < receiver->waiting->len; i++)
        take_result(clues, receiver->waiting->pdata[i], pointer);
    g_ptr_array_set_size(receiver->waiting, 0);
}

void clues_from_store(struct clues *clues, uint32_t site, struct spot spot)
{
    /* The result of operator new[] may be moved past the count of elements. */
    struct origin value = site_of(clues, site)->form.value;
    if (value.kind != ORIGIN_REGISTER || value.number != RESULT_REGISTER || value.indexed ||
        (value.offset && value.offset != POINTER_SIZE) || !clues_can_read(clues, site))
        return;
    struct receiver *receiver = receiver_at(clues, block_of(clues, site)->form.address);
    /* A spill comes first where the compiler has no register to spare. */
    if (receiver->store || (spot.object->kind == OBJECT_STACK && !spot.object->typing.type))
        return;
    receiver->store = site;
    receiver->destination = spot;
    tell_waiting(clues, receiver);
}

void clues_from_call(struct clues *clues, uint32_t exit, struct object *object)
{
    const struct code *code = clues->frames->code;
    const struct instruction *call = code_last_instruction(code, exit);
    struct code_point point =
        loadings_code_point(clues->loadings, code_exit(code, exit)->block, call);
    if (!point.routine)
        return;
    g_autoptr(GArray) referents = g_array_new(false, false, sizeof(struct referent));
    routine_result_referents(point.loading->variables, point.routine, point.code.end, referents);
    for (guint i = 0; i < referents->len; i++)
        take_result(clues, object, g_array_index(referents, struct referent, i));
    struct receiver *receiver = receiver_at(clues, call->address + call->length);
    g_ptr_array_add(receiver->waiting, object);
    tell_waiting(clues, receiver);
}
