#include "engine/mappings.h"

#include "base/ranges.h"
#include "base/text.h"

/* What a range was mapped from; it is kept as the range's value. */
union source {
    struct {
        GQuark path;
        uint16_t kind;
        uint16_t is_shared;
    };
    uint64_t value;
};

struct mappings {
    struct places *places;
    struct dispatch *dispatch;
    struct binaries *binaries;
    struct ranges *sources;
    struct ranges *code; /* to modules */
    GPtrArray *loaded;   /* modules */
    struct module *generated;
    bool has_program;
};

struct mappings *mappings_create(struct places *places, struct dispatch *dispatch,
                                 struct binaries *binaries)
{
    struct mappings *mappings = g_new(struct mappings, 1);
    *mappings = (struct mappings){
        .places = places,
        .dispatch = dispatch,
        .binaries = binaries,
        .sources = ranges_create(),
        .code = ranges_create(),
        .loaded = g_ptr_array_new(),
        .generated = places_add_module(places, "[generated code]", NULL, 0, false),
    };
    return mappings;
}

void mappings_destroy(struct mappings *mappings)
{
    ranges_destroy(mappings->sources);
    ranges_destroy(mappings->code);
    g_ptr_array_unref(mappings->loaded);
    g_free(mappings);
}

static struct module *module_of(const struct range *range)
{
    return (struct module *)range->value; /* NOLINT(performance-no-int-to-ptr) */
}

struct module *mappings_module_at(struct mappings *mappings, uint64_t address)
{
    const struct range *range = ranges_at(mappings->code, address);
    return range ? module_of(range) : mappings->generated;
}

/* A loader maps a library's data over the end of its first mapping, so only the start counts. */
static void unload_code(struct mappings *mappings, uint64_t start, uint64_t end)
{
    for (const struct range *range = ranges_from(mappings->code, start);
         range && range->start < end; range = ranges_from(mappings->code, range->end))
        if (range->start >= start && g_ptr_array_remove(mappings->loaded, module_of(range)))
            dispatch_change(mappings->dispatch, (struct change){.kind = CHANGE_UNLOAD,
                                                                .address = range->start,
                                                                .size = range->end - range->start,
                                                                .module = module_of(range)});
    ranges_clear(mappings->code, start, end);
}

static struct module *load_code(struct mappings *mappings, const struct map_event *event)
{
    struct binary *binary = binaries_open(mappings->binaries, event->path);
    uint64_t bias = event->address - event->file_offset;
    if (binary && !binary_bias(binary, event->address, event->file_offset, &bias))
        binary = NULL;
    for (guint i = 0; i < mappings->loaded->len; i++) {
        struct module *module = mappings->loaded->pdata[i];
        if (module->binary == binary && module->bias == bias)
            return module;
    }
    bool is_program =
        !mappings->has_program && !g_str_has_prefix(path_base_name(event->path), "ld-linux");
    mappings->has_program |= is_program;
    struct module *module =
        places_add_module(mappings->places, event->path, binary, bias, is_program);
    g_ptr_array_add(mappings->loaded, module);
    dispatch_change(mappings->dispatch, (struct change){.kind = CHANGE_LOAD,
                                                        .address = event->address,
                                                        .size = event->size,
                                                        .module = module});
    return module;
}

static uint32_t first_writer(struct places *places, union source source)
{
    if (source.is_shared)
        return places_named(places, "[shared mapping]");
    if (source.kind == MAPPING_ARGUMENTS)
        return places_named(places, "[arguments and environment]");
    if (!source.path)
        return places_named(places, "[zero page]");
    g_autofree char *name = g_strdup_printf("[%s]", path_base_name(g_quark_to_string(source.path)));
    return places_named(places, name);
}

static void announce(struct mappings *mappings, union source source, struct change change)
{
    change.kind = CHANGE_MAP;
    change.actor = actor_make(first_writer(mappings->places, source), false);
    change.mapping = source.kind;
    change.is_shared = source.is_shared;
    change.path = g_quark_to_string(source.path);
    dispatch_change(mappings->dispatch, change);
}

static union source source_of(const struct mappings *mappings, const struct map_event *event)
{
    const struct range *below = ranges_at(mappings->sources, event->address - 1);
    if (event->flags & MAPPING_EXTENSION && below)
        return (union source){.value = below->value};
    return (union source){
        .path = event->kind == MAPPING_FILE ? g_quark_from_string(event->path) : 0,
        .kind = event->kind,
        .is_shared = event->flags & MAPPING_SHARED,
    };
}

struct module *mappings_map(struct mappings *mappings, const struct map_event *event,
                            uint32_t cause)
{
    uint64_t end = event->address + event->size;
    if (!(event->flags & MAPPING_REPROTECTED)) {
        union source source = source_of(mappings, event);
        unload_code(mappings, event->address, end);
        ranges_set(mappings->sources, event->address, end, source.value);
        announce(mappings, source,
                 (struct change){.address = event->address, .size = event->size, .cause = cause});
    } else if (ranges_at(mappings->code, event->address)) {
        return NULL;
    }
    if (!(event->flags & MAPPING_EXECUTABLE))
        return NULL;
    struct module *module = load_code(mappings, event);
    ranges_set(mappings->code, event->address, end, (uintptr_t)module);
    return module;
}

void mappings_unmap(struct mappings *mappings, struct range_event range, uint32_t cause)
{
    unload_code(mappings, range.address, range.address + range.size);
    ranges_clear(mappings->sources, range.address, range.address + range.size);
    dispatch_change(mappings->dispatch, (struct change){.kind = CHANGE_UNMAP,
                                                        .address = range.address,
                                                        .size = range.size,
                                                        .cause = cause});
}

void mappings_discard(struct mappings *mappings, struct range_event range, uint32_t cause)
{
    uint64_t end = range.address + range.size;
    for (const struct range *part = ranges_from(mappings->sources, range.address);
         part && part->start < end; part = ranges_from(mappings->sources, part->end)) {
        union source source = {.value = part->value};
        if (source.kind == MAPPING_ARGUMENTS)
            source.kind = MAPPING_STACK;
        uint64_t start = MAX(part->start, range.address);
        if (!source.is_shared)
            announce(mappings, source,
                     (struct change){.address = start,
                                     .size = MIN(part->end, end) - start,
                                     .cause = cause,
                                     .is_discard = true});
    }
}

void mappings_move(struct mappings *mappings, struct move_event move, uint32_t cause)
{
    unload_code(mappings, move.to, move.to + move.size);
    ranges_copy(mappings->sources, move.to, move.from, move.size);
    dispatch_change(mappings->dispatch, (struct change){.kind = CHANGE_MOVE,
                                                        .address = move.to,
                                                        .size = move.size,
                                                        .source = move.from,
                                                        .cause = cause});
}
