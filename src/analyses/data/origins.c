#include "analyses/data/origins.h"

#include "base/glob.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define CALLERS 3
/* Bounds for a runtime that recurses. */
#define MOST_FRAMES 40
#define MOST_INNER_FRAMES 8

static struct places *places_of(const struct origin_search *search)
{
    return search->clues->loadings->process->places;
}

static struct level *level_at(const struct block_origin *origin, guint index)
{
    return &g_array_index(origin->levels, struct level, index);
}

static void add_levels(const struct origin_search *search, struct block_origin *origin,
                       uint32_t block, const struct instruction *instruction, uint32_t exit)
{
    struct level level = {instruction->place,
                          exit,
                          0,
                          origin->frames_read,
                          loadings_code_point(search->clues->loadings, block, instruction),
                          false};
    for (; level.place; level.inlinings++) {
        const struct place *place = places_get(places_of(search), level.place);
        level.is_own = place->charged == level.place;
        g_array_append_val(origin->levels, level);
        level.place = place->inlined_at;
    }
}

/* Reads frames until there is a level with that index. */
static bool reach_level(const struct origin_search *search, struct block_origin *origin,
                        guint index)
{
    const struct code *code = search->clues->frames->code;
    const struct frame_stack *stack = search->stack;
    while (index >= origin->levels->len && origin->frames_read <= MIN(stack->depth, MOST_FRAMES)) {
        uint32_t exit = stack->frames[stack->depth - origin->frames_read++].exit;
        if (exit)
            add_levels(search, origin, code_exit(code, exit)->block,
                       code_last_instruction(code, exit), exit);
    }
    return index < origin->levels->len;
}

static const struct source_function *function_of(const struct origin_search *search,
                                                 const struct level *level)
{
    return places_get(places_of(search), level->place)->position->function;
}

/* Whether the last part of the function's name has the word, in either case. */
static bool is_called(const struct source_function *function, const char *word)
{
    const char *name = source_function_short_name(function);
    return name && strcasestr(strrchr(name, ':') ?: name, word);
}

static bool read_signature(const struct level *level, struct signature *signature_ret)
{
    return level->point.loading &&
           signature_at(level->point.loading->variables, level->point.code.start, level->inlinings,
                        signature_ret);
}

/* Whether the function only passes on the block that it gets. */
static bool is_wrapper(const struct origin_search *search, const struct level *level)
{
    const struct source_function *function = function_of(search, level);
    for (guint i = 0; function->name && search->wrappers && i < search->wrappers->len; i++)
        if (glob_matches_name(search->wrappers->pdata[i], function->name))
            return true;
    bool sounds_so = is_called(function, "alloc") || is_called(function, "dup");
    struct signature signature;
    if (!level->is_own || !read_signature(level, &signature))
        return sounds_so;
    if (type_is_void_pointer(signature.result))
        return sounds_so || signature.takes_size || !level->exit;
    const struct type *target = type_target(search->clues->loadings->reader, signature.result);
    return sounds_so && target && type_is_byte(target);
}

static void find_site(const struct origin_search *search, struct block_origin *origin)
{
    origin->site = actor_place(search->actor);
    const struct source_function *wrapper = NULL;
    for (guint i = 0; reach_level(search, origin, i); i++) {
        const struct level *level = level_at(origin, i);
        if (!level->is_own)
            continue;
        if (wrapper)
            origin->site = places_with_via(places_of(search), level->place,
                                           source_function_short_name(wrapper));
        origin->first_caller = i + 1;
        if (!is_wrapper(search, level))
            return;
        wrapper = function_of(search, level);
    }
    origin->first_caller = origin->first_caller ?: origin->levels->len;
}

struct block_origin origin_find(const struct origin_search *search)
{
    const struct code *code = search->clues->frames->code;
    struct block_origin origin = {.levels = g_array_new(false, false, sizeof(struct level))};
    if (search->request_site) {
        const struct site *site = code_site(code, search->request_site);
        add_levels(search, &origin, site->block, code_instruction(code, site->instruction), 0);
    }
    find_site(search, &origin);

    GByteArray *identity = g_byte_array_new();
    g_byte_array_append(identity, (const guint8 *)&origin.site, sizeof origin.site);
    guint end = 0;
    for (unsigned callers = 0; callers < CALLERS && reach_level(search, &origin, end); end++) {
        const struct level *level = level_at(&origin, end);
        bool is_caller = end >= origin.first_caller;
        /* One line, or one function without lines, may allocate several things. */
        uint64_t step[] = {level->is_own ? level->place : 0, level->point.code.start};
        if (is_caller ? level->is_own : level->frames_read <= MOST_INNER_FRAMES)
            g_byte_array_append(identity, (const guint8 *)step, sizeof step);
        callers += is_caller && level->is_own;
    }
    g_array_set_size(origin.levels, end);
    origin.identity = g_byte_array_free_to_bytes(identity);
    return origin;
}

void origin_deinit(struct block_origin *origin)
{
    g_array_unref(origin->levels);
    g_bytes_unref(origin->identity);
}

/* A new string, or null without a line. */
static char *describe_line(const struct source_position *position)
{
    return position->file && position->line
               ? g_strdup_printf("%s:%" PRIu32, path_base_name(position->file), position->line)
               : NULL;
}

static char *describe_function(const struct place *place)
{
    const struct source_function *function = place->position->function;
    if (function->name || !place->module)
        return g_strdup(source_function_short_name(function));
    return g_strdup_printf("%s+0x%" PRIx64, path_base_name(place->module->path), function->entry);
}

const char *origin_describe_callers(const struct block_origin *origin, struct places *places)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = origin->first_caller; i < origin->levels->len; i++) {
        if (!level_at(origin, i)->is_own)
            continue;
        const struct place *place = places_get(places, level_at(origin, i)->place);
        g_autofree char *function = describe_function(place);
        g_autofree char *line = describe_line(place->position);
        g_string_append_printf(text, "%s%s%s%s", text->len ? "\n" : "", function, line ? " " : "",
                               line ?: "");
    }
    return text->len ? g_intern_string(text->str) : NULL;
}

char *origin_describe_site(const struct block_origin *origin, struct places *places)
{
    if (!origin->site)
        return g_strdup("?");
    const struct place *place = places_get(places, origin->site);
    return describe_line(place->position) ?: describe_function(place);
}

/* Functions of the runtime, which has no debug information here, whose own blocks are text. */
static bool allocates_text(const struct source_function *function)
{
    static const char *const beginnings[] = {
        "std::__cxx11::basic_string<char,",
        "std::__1::basic_string<char,",
        "std::string::",
        "std::basic_filebuf<char,",
        "_IO_file_doallocate",
        "strdup",
        "strndup",
        "getdelim",
    };
    for (size_t i = 0; function->name && i < G_N_ELEMENTS(beginnings); i++)
        if (g_str_has_prefix(function->name, beginnings[i]))
            return true;
    return false;
}

/* What std::allocator<T>::allocate returns, or what a Rust container is a container of. */
static const struct type *element_type(const struct origin_search *search,
                                       const struct block_origin *origin)
{
    for (guint i = 0; i < origin->first_caller; i++) {
        const struct level *level = level_at(origin, i);
        struct signature signature;
        if (i == 0 && !level->is_own && allocates_text(function_of(search, level)))
            return type_char(search->clues->loadings->reader);
        if (level->is_own || !read_signature(level, &signature))
            continue;
        const struct type *type = signature.element;
        if (!type && signature.takes_size && is_called(function_of(search, level), "allocate"))
            type = type_target(search->clues->loadings->reader, signature.result);
        if (type && type->leaf_count)
            return type;
    }
    return NULL;
}

void origin_find_clues(const struct origin_search *search, const struct block_origin *origin,
                       struct object *object)
{
    struct clues *clues = search->clues;
    const struct type *type = element_type(search, origin);
    /* The block is the result of each call up to that of a function which keeps it. */
    uint32_t call = 0;
    for (guint i = 0; i < origin->levels->len; i++) {
        const struct level *level = level_at(origin, i);
        struct signature signature;
        if (level->exit && code_exit(clues->frames->code, level->exit)->form.kind != EXIT_CALL) {
            if (!type && level->is_own && read_signature(level, &signature))
                type = type_target(clues->loadings->reader, signature.result);
            continue;
        }
        call = level->exit;
        if (!is_wrapper(search, level))
            break;
    }
    if (type)
        clues->found(clues->context, object, (struct clue){CLUE_RESULT, .type = type});
    if (call)
        clues_from_call(clues, call, object);
}
