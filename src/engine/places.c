#include "engine/places.h"

#include "base/arrays.h"
#include "base/tally.h"

/* Code that nothing describes is told apart by its page. */
#define NAMELESS_SPAN 4096

/* A place that debug information does not supply. */
struct invention {
    struct source_function function;
    struct source_position position;
};

struct places {
    const struct ownership *ownership;
    GPtrArray *modules;
    GArray *places;
    GArray *functions;
    GPtrArray *inventions;
    uint32_t binary_count;
    struct tally place_ids;    /* by position */
    struct tally via_ids;      /* by place and the quark of the via */
    struct tally invented_ids; /* by module and span, or by the quark of a name */
    struct tally function_ids; /* by source function */
    struct tally verdicts;     /* by source file, plus 1 */
};

struct places *places_create(const struct ownership *ownership)
{
    struct places *places = g_new(struct places, 1);
    *places = (struct places){
        .ownership = ownership,
        .modules = g_ptr_array_new_with_free_func(g_free),
        .places = array_new_from_one(sizeof(struct place)),
        .functions = array_new_from_one(sizeof(struct function)),
        .inventions = g_ptr_array_new_with_free_func(g_free),
    };
    tally_init(&places->place_ids);
    tally_init(&places->via_ids);
    tally_init(&places->invented_ids);
    tally_init(&places->function_ids);
    tally_init(&places->verdicts);
    return places;
}

void places_destroy(struct places *places)
{
    g_ptr_array_unref(places->modules);
    g_array_unref(places->places);
    g_array_unref(places->functions);
    g_ptr_array_unref(places->inventions);
    tally_deinit(&places->place_ids);
    tally_deinit(&places->via_ids);
    tally_deinit(&places->invented_ids);
    tally_deinit(&places->function_ids);
    tally_deinit(&places->verdicts);
    g_free(places);
}

struct module *places_add_module(struct places *places, const char *path, struct binary *binary,
                                 uint64_t bias, bool is_program)
{
    struct module *module = g_new(struct module, 1);
    *module = (struct module){
        .binary = binary,
        .path = g_intern_string(path),
        .bias = bias,
        .is_program = is_program,
        .verdict = ownership_of_binary(places->ownership, path),
    };
    for (guint i = places->modules->len; i > 0 && !module->id; i--) {
        const struct module *earlier = places->modules->pdata[i - 1];
        if (earlier->binary == binary && earlier->path == module->path)
            module->id = earlier->id;
    }
    if (!module->id)
        module->id = ++places->binary_count;
    g_ptr_array_add(places->modules, module);
    return module;
}

static enum verdict verdict_on_source(struct places *places, const struct module *module,
                                      const struct source_position *position)
{
    if (position->file) {
        uint64_t *verdict = tally_at(&places->verdicts, (uintptr_t)position->file);
        if (!*verdict)
            *verdict = ownership_of_source(places->ownership, position->file) + 1;
        return *verdict - 1;
    }
    const char *name = position->function->name;
    bool is_stub = name && g_str_has_suffix(name, "@plt");
    bool is_linked_in = module->is_program && module->binary && binary_has_lines(module->binary);
    return is_stub || is_linked_in ? VERDICT_RUNTIME : VERDICT_NONE;
}

bool places_is_own(struct places *places, struct module *module,
                   const struct source_position *position)
{
    return module &&
           ownership_is_own(module->verdict,
                            position ? verdict_on_source(places, module, position) : VERDICT_NONE);
}

uint32_t places_function(struct places *places, struct module *module,
                         const struct source_function *source)
{
    uint64_t *id = tally_at(&places->function_ids, (uintptr_t)source);
    if (!*id) {
        *id = places->functions->len;
        g_array_append_vals(places->functions, &(struct function){module, source}, 1);
    }
    return *id;
}

static struct place *place_at(const struct places *places, uint32_t id)
{
    return &g_array_index(places->places, struct place, id);
}

static uint32_t add_place(struct places *places, struct place place)
{
    g_array_append_val(places->places, place);
    return places->places->len - 1;
}

uint32_t places_with_via(struct places *places, uint32_t place, const char *via)
{
    if (!via || place_at(places, place)->via)
        return place;
    GQuark quark = g_quark_from_string(via);
    uint64_t *id = tally_at(&places->via_ids, tally_pair(place, quark));
    if (!*id) {
        struct place copy = *place_at(places, place);
        copy.via = g_quark_to_string(quark);
        if (copy.charged == place)
            copy.charged = places->places->len;
        *id = add_place(places, copy);
    }
    return *id;
}

uint32_t places_intern(struct places *places, struct module *module,
                       const struct source_position *position)
{
    uint32_t id = *tally_at(&places->place_ids, (uintptr_t)position);
    if (id)
        return id;
    struct place place = {.module = module, .position = position};
    place.function = place.host = places_function(places, module, position->function);
    if (position->inlined_at) {
        place.inlined_at = places_intern(places, module, position->inlined_at);
        place.host = place_at(places, place.inlined_at)->host;
    }
    uint32_t caller = place_at(places, place.inlined_at)->charged;
    if (places_is_own(places, module, position))
        place.charged = places->places->len;
    else if (caller)
        place.charged =
            places_with_via(places, caller, source_function_short_name(position->function));
    id = add_place(places, place);
    *tally_at(&places->place_ids, (uintptr_t)position) = id;
    return id;
}

static uint32_t invent(struct places *places, uint64_t key, struct module *module,
                       struct source_function function)
{
    uint64_t *id = tally_at(&places->invented_ids, key);
    if (!*id) {
        struct invention *invention = g_new(struct invention, 1);
        *invention = (struct invention){function, {.function = &invention->function}};
        g_ptr_array_add(places->inventions, invention);
        *id = places_intern(places, module, &invention->position);
    }
    return *id;
}

uint32_t places_named(struct places *places, const char *name)
{
    GQuark quark = g_quark_from_string(name);
    return invent(places, quark, NULL, (struct source_function){.name = g_quark_to_string(quark)});
}

uint32_t places_at(struct places *places, struct module *module, uint64_t address)
{
    if (module->path[0] == '[')
        return invent(places, tally_pair(module->id, 0), module,
                      (struct source_function){.name = module->path});
    uint64_t offset = address - module->bias;
    const struct source_position *position =
        module->binary ? binary_position_at(module->binary, offset) : NULL;
    if (position)
        return places_intern(places, module, position);
    return invent(places, tally_pair(module->id, offset / NAMELESS_SPAN), module,
                  (struct source_function){.entry = offset - offset % NAMELESS_SPAN});
}

const struct place *places_get(const struct places *places, uint32_t id)
{
    return place_at(places, id);
}

const struct function *places_get_function(const struct places *places, uint32_t id)
{
    return &g_array_index(places->functions, struct function, id);
}

uint32_t places_count(const struct places *places)
{
    return places->places->len;
}

uint32_t places_function_count(const struct places *places)
{
    return places->functions->len;
}
