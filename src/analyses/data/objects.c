#include "analyses/data/objects.h"

#include "base/arrays.h"

struct field {
    uint32_t type; /* 0 for a raw offset */
    struct leaf leaf;
};

static const char *const kind_names[] = {
    [OBJECT_UNKNOWN] = "unknown", [OBJECT_GLOBAL] = "global", [OBJECT_THREAD_LOCAL] = "tls",
    [OBJECT_STACK] = "stack",     [OBJECT_HEAP] = "heap",     [OBJECT_MAPPING] = "mapping",
};

static guint hash_object(const void *key)
{
    const struct object *object = key;
    return g_direct_hash(object->name) + 31 * object->function + 961 * object->site +
           object->address;
}

static gboolean equal_objects(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    return a->kind == b->kind && a->name == b->name && a->typing.type == b->typing.type &&
           a->function == b->function && a->site == b->site && a->loading == b->loading &&
           a->address == b->address;
}

void objects_init(struct objects *objects)
{
    objects->all = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(objects->all, NULL);
    objects->interned = g_hash_table_new(hash_object, equal_objects);
    objects->fields = array_new_from_one(sizeof(struct field));
    objects->types = g_ptr_array_new();
    g_ptr_array_add(objects->types, NULL);
    tally_init(&objects->type_ids);
    tally_init(&objects->raw_field_ids);
}

void objects_deinit(struct objects *objects)
{
    g_hash_table_unref(objects->interned);
    g_ptr_array_unref(objects->all);
    g_array_unref(objects->fields);
    g_ptr_array_unref(objects->types);
    tally_deinit(&objects->type_ids);
    tally_deinit(&objects->raw_field_ids);
}

struct object *objects_add(struct objects *objects, struct object object)
{
    object.id = objects->all->len;
    g_ptr_array_add(objects->all, g_memdup2(&object, sizeof object));
    return objects_get(objects, object.id);
}

struct object *objects_intern(struct objects *objects, struct object object)
{
    object.name = g_intern_string(object.name);
    struct object *known = g_hash_table_lookup(objects->interned, &object);
    if (!known)
        g_hash_table_add(objects->interned, known = objects_add(objects, object));
    return known;
}

/* A pair of the type's id and that of its first field; the others follow in the order of leaves. */
static uint64_t type_ids(struct objects *objects, const struct type *type)
{
    type = type_without_array(type);
    uint64_t *ids = tally_at(&objects->type_ids, (uintptr_t)type);
    if (!*ids) {
        *ids = tally_pair(objects->types->len, objects->fields->len);
        for (uint32_t i = 0; i < type->leaf_count; i++) {
            struct field field = {objects->types->len, type_leaves(type)[i]};
            g_array_append_val(objects->fields, field);
        }
        g_ptr_array_add(objects->types, (void *)type);
    }
    return *ids;
}

static struct share raw_share(struct objects *objects, uint64_t offset, uint64_t size)
{
    if (offset >= RAW_BYTES)
        return (struct share){.length = size};
    uint64_t *id = tally_at(&objects->raw_field_ids, tally_pair(size, offset));
    if (!*id) {
        *id = objects->fields->len;
        struct field field = {.leaf = {.offset = offset, .size = size}};
        g_array_append_val(objects->fields, field);
    }
    return (struct share){*id, true, size};
}

struct share objects_share(struct objects *objects, struct spot spot, uint64_t size)
{
    struct typing typing = spot.object->typing;
    if (!typing.type)
        return raw_share(objects, spot.offset, size);
    if (spot.offset == NO_OFFSET)
        return (struct share){.length = size};
    if (spot.offset < typing.start)
        return (struct share){.length = MIN(size, typing.start - spot.offset)};
    struct hit hit = type_locate(typing.type, typing.is_array, spot.offset - typing.start, size);
    uint32_t field = hit.leaf == NO_LEAF ? 0 : (uint32_t)type_ids(objects, typing.type) + hit.leaf;
    return (struct share){field, false, hit.length};
}

const char *objects_field_name(const struct objects *objects, uint32_t field)
{
    return g_array_index(objects->fields, struct field, field).leaf.name;
}

static void save_object(struct objects *objects, const struct object *object,
                        struct profile_writer *writer)
{
    const struct type *type = object->typing.type;
    profile_insert(writer, "objects", sql_integer(object->id), sql_text(kind_names[object->kind]),
                   sql_text(object->name), sql_nonzero(type ? type_ids(objects, type) >> 32 : 0),
                   sql_integer(object->typing.is_array || (type && type->kind == TYPE_ARRAY)),
                   sql_integer(type && object->is_inferred), sql_nonzero(object->function),
                   sql_nonzero(object->site), sql_text(object->call_stack),
                   sql_text(object->defined_in));
}

void objects_save(struct objects *objects, struct profile_writer *writer)
{
    for (guint id = 1; id < objects->all->len; id++)
        save_object(objects, objects_get(objects, id), writer);
    for (guint id = 1; id < objects->types->len; id++) {
        const struct type *type = objects->types->pdata[id];
        profile_insert(writer, "types", sql_integer(id), sql_text(type->name),
                       sql_integer(type->size));
    }
    for (guint id = 1; id < objects->fields->len; id++) {
        const struct field *field = &g_array_index(objects->fields, struct field, id);
        const struct leaf *leaf = &field->leaf;
        profile_insert(writer, "fields", sql_integer(id), sql_nonzero(field->type),
                       sql_text(leaf->name), sql_text(leaf->type ? leaf->type->name : NULL),
                       sql_integer(leaf->offset), sql_integer(leaf->size),
                       sql_nonzero(leaf->extent));
    }
}
