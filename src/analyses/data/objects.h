/* What accesses are charged to: variables, mappings and the heap blocks of one call stack, and the
 * members of their types. Ids are dense, start at 1, and are the ids that the profile gets. */
#pragma once

#include "base/tally.h"
#include "debuginfo/spans.h"
#include "debuginfo/types.h"
#include "profile/writer.h"

enum object_kind {
    OBJECT_UNKNOWN,
    OBJECT_GLOBAL,
    OBJECT_THREAD_LOCAL,
    OBJECT_STACK,
    OBJECT_HEAP,
    OBJECT_MAPPING,
};

/* How the bytes of an object are read. */
struct typing {
    const struct type *type; /* or null */
    uint32_t start;          /* of the type, after a header that an allocator keeps in the block */
    bool is_array;           /* of `type`, with no bound */
};

static inline bool typing_equal(struct typing a, struct typing b)
{
    return a.type == b.type && a.start == b.start && a.is_array == b.is_array;
}

struct object {
    uint32_t id;
    enum object_kind kind;
    const char *name; /* interned, like all text here */
    struct typing typing;
    uint64_t size;     /* of a variable; else 0 */
    uint32_t function; /* whose variable it is, or 0 */
    uint32_t site;     /* the place that allocated or mapped it, or 0 */
    const char *call_stack, *defined_in;
    /* Where a static or thread-local variable lies, in the addresses of its file. */
    struct loading *loading;
    uint64_t address;
    bool is_inferred;  /* it is on the heap, and the user did not give its type */
    bool is_new_array; /* its blocks come from operator new[] */
};

/* A byte of an object. */
struct spot {
    struct object *object;
    uint64_t offset; /* or NO_OFFSET */
};

#define NO_OFFSET UINT64_MAX

/* The bytes around some address that belong to the same object as the one at the address. */
struct extent {
    struct spot spot;
    uint64_t before, after; /* `after` counts the byte itself */
};

/* So many bytes at the start of a heap block, or of a variable of no type, keep their offsets. */
#define RAW_BYTES 256

struct objects {
    GPtrArray *all;
    GHashTable *interned;
    GArray *fields; /* by id */
    GPtrArray *types;
    struct tally type_ids, raw_field_ids;
};

void objects_init(struct objects *objects);
void objects_deinit(struct objects *objects);

struct object *objects_add(struct objects *objects, struct object object);
/* For any but heap objects: adds the object unless there is an equal one. */
struct object *objects_intern(struct objects *objects, struct object object);

static inline struct object *objects_get(const struct objects *objects, uint32_t id)
{
    return objects->all->pdata[id];
}

/* The part of an access that falls in one member. */
struct share {
    uint32_t field; /* or 0 */
    bool is_raw;    /* the field is a mere offset */
    uint64_t length;
};

/* For `size` bytes from the spot on, by the object's present type. */
struct share objects_share(struct objects *objects, struct spot spot, uint64_t size);
/* Null for a raw offset, and for a type without members. */
const char *objects_field_name(const struct objects *objects, uint32_t field);

/* Fills the tables types, fields and objects. */
void objects_save(struct objects *objects, struct profile_writer *writer);
