/* The names that work is charged to: binaries, functions and places, and which of them are the
 * user's own code. Ids are dense, start at 1, and are the ids that the profile gets. */
#pragma once

#include "debuginfo/binary.h"
#include "engine/ownership.h"
#include "profile/writer.h"

/* One loading of a binary. It outlives its mapping, since places and blocks refer to it. */
struct module {
    struct binary *binary; /* null for generated code, and for a file that cannot be read */
    const char *path;
    uint64_t bias;
    uint32_t id; /* shared by all loadings of one file */
    bool is_program;
    enum verdict verdict;
};

struct function {
    struct module *module; /* null for a writer that is no code */
    const struct source_function *source;
};

struct place {
    struct module *module;
    const struct source_position *position;
    const char *via; /* interned, or null */
    uint32_t function;
    uint32_t host;       /* the function that holds the machine code */
    uint32_t inlined_at; /* or 0 */
    uint32_t charged;    /* itself if own; the own line that inlined it, with a via; or 0 */
};

struct places;

/* Borrows the patterns. */
struct places *places_create(const struct ownership *ownership);
void places_destroy(struct places *places);

/* Takes ownership of nothing; the module belongs to the table. */
struct module *places_add_module(struct places *places, const char *path, struct binary *binary,
                                 uint64_t bias, bool is_program);

uint32_t places_intern(struct places *places, struct module *module,
                       const struct source_position *position);
/* The true place of the instruction at an address of the running program. */
uint32_t places_at(struct places *places, struct module *module, uint64_t address);
uint32_t places_with_via(struct places *places, uint32_t place, const char *via);
/* A writer that is no code, such as "[zero page]". */
uint32_t places_named(struct places *places, const char *name);
uint32_t places_function(struct places *places, struct module *module,
                         const struct source_function *source);

/* Results stay valid only until the next place or function is added. */
const struct place *places_get(const struct places *places, uint32_t id);
const struct function *places_get_function(const struct places *places, uint32_t id);
uint32_t places_count(const struct places *places); /* one more than the highest id */
uint32_t places_function_count(const struct places *places);

/* A null position asks about the module as a whole. */
bool places_is_own(struct places *places, struct module *module,
                   const struct source_position *position);

/* Fills the tables binaries, files, functions and places. */
void places_save(struct places *places, struct profile_writer *writer, bool with_source);

/* An actor is the place charged with an access, and whether the access is local. */
static inline uint32_t actor_make(uint32_t place, bool is_local)
{
    return place << 1 | is_local;
}

static inline uint32_t actor_place(uint32_t actor)
{
    return actor >> 1;
}

static inline bool actor_is_local(uint32_t actor)
{
    return actor & 1;
}
