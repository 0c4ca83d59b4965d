#include "analyses/transfer/routines.h"

#include "base/arrays.h"
#include "engine/heap.h"

#include <string.h>

/* Beside the values of enum routine_kind, in by_function. */
#define NAMELESS (ROUTINE_COPY + 1)

static void choose_stack(struct routines *routines, guint number)
{
    array_reach(routines->stacks, number);
    routines->current = &g_array_index(routines->stacks, struct routine_stack, number);
}

void routines_init(struct routines *routines, struct process *process)
{
    *routines = (struct routines){
        .process = process,
        .by_function = g_array_new(false, true, 1),
        .by_site = array_new_from_one(1),
        .stacks = g_array_new(false, true, sizeof(struct routine_stack)),
    };
    tally_init(&routines->by_exit);
    choose_stack(routines, 0);
}

void routines_deinit(struct routines *routines)
{
    g_array_unref(routines->by_function);
    g_array_unref(routines->by_site);
    g_array_unref(routines->stacks);
    tally_deinit(&routines->by_exit);
}

static const uint8_t *sites_that_move(struct routines *routines)
{
    const struct code *code = &routines->process->code;
    guint known = routines->by_site->len;
    if (known < code->sites->len)
        g_array_set_size(routines->by_site, code->sites->len);
    uint8_t *by_site = (uint8_t *)routines->by_site->data;
    for (guint id = MAX(known, 2); id < code->sites->len; id++) {
        const struct site *site = code_site(code, id), *before = site - 1;
        if ((site->form.flags & ACCESS_STRING) && site->instruction == before->instruction &&
            ((site->form.flags ^ before->form.flags) & ACCESS_WRITE))
            by_site[id] = by_site[id - 1] = true;
    }
    return by_site;
}

void routines_mark_moves(struct routines *routines, const struct batch *batch, uint32_t *agents,
                         uint32_t flag)
{
    const uint8_t *moves = sites_that_move(routines);
    const uint32_t *sites = batch->site;
#pragma GCC unroll 8
    for (size_t i = 0, count = batch->access_count; i < count; i++)
        if (__builtin_expect(moves[sites[i]], 0))
            agents[i] |= flag;
}

static enum routine_kind routine_named(const char *name)
{
    static const char *const copies[] = {"memcpy",   "memmove", "mempcpy", "memccpy", "bcopy",
                                         "strcpy",   "strncpy", "stpcpy",  "stpncpy", "strlcpy",
                                         "strcat",   "strncat", "strlcat", "wmemcpy", "wmemmove",
                                         "wmempcpy", "wcscpy",  "wcsncpy", "wcpcpy",  "wcpncpy",
                                         "wcslcpy",  "wcscat",  "wcsncat", "wcslcat", NULL};
    static const char *const fills[] = {"memset", "wmemset", "bzero", "explicit_bzero", NULL};
    if (!name)
        return ROUTINE_NONE;
    if (g_str_has_prefix(name, "__"))
        name += g_str_has_prefix(name, "__libc_") ? strlen("__libc_") : strlen("__");
    g_autofree char *stem =
        g_strndup(name, strlen(name) - (g_str_has_suffix(name, "_chk") ? strlen("_chk") : 0));
    return g_strv_contains(copies, stem)  ? ROUTINE_COPY
           : g_strv_contains(fills, stem) ? ROUTINE_FILL
           : heap_is_allocator(stem)      ? ROUTINE_ALLOCATOR
                                          : ROUTINE_NONE;
}

COLD static unsigned learn_function(struct routines *routines, uint32_t function)
{
    const struct source_function *source =
        places_get_function(routines->process->places, function)->source;
    unsigned routine = !source || !source->name ? NAMELESS
                       : source->symbol && heap_is_allocator(source->symbol)
                           ? ROUTINE_ALLOCATOR
                           : routine_named(source_function_short_name(source));
    array_reach(routines->by_function, function);
    routines->by_function->data[function] = (char)(routine + 1);
    return routine;
}

/* Without its symbols, the C library's memcpy has only the name that callers ask for. */
static enum routine_kind routine_imported(struct routines *routines, uint32_t function,
                                          uint32_t exit_id)
{
    uint64_t *known = tally_at(&routines->by_exit, exit_id);
    if (!*known) {
        const struct code *code = &routines->process->code;
        const struct exit *exit = code_exit(code, exit_id);
        const struct block *block = code_block(code, exit->block);
        /* A call either goes to a stub or, as its last read, takes its target from the GOT. */
        struct operand slot = exit->form.target;
        for (uint32_t i = 0; exit->form.target.word && i < exit->form.accesses; i++)
            if (!(code_site(code, block->first_site + i)->form.flags & ACCESS_WRITE))
                slot = code_site(code, block->first_site + i)->form.address;
        const struct module *module = block->module;
        *known =
            1 + routine_named(module && module->binary && !slot.word
                                  ? binary_import_at(module->binary, slot.offset - module->bias)
                                  : NULL);
    }
    if (*known - 1 != ROUTINE_NONE)
        routines->by_function->data[function] = (char)*known;
    return *known - 1;
}

HOT_INLINE enum routine_kind routine_entered(struct routines *routines, const struct mark *mark)
{
    const GArray *known = routines->by_function;
    unsigned routine = mark->function < known->len && known->data[mark->function]
                           ? known->data[mark->function] - 1U
                           : learn_function(routines, mark->function);
    return routine != NAMELESS ? routine
           : mark->exit        ? routine_imported(routines, mark->function, mark->exit)
                               : ROUTINE_NONE;
}

const struct mark *routines_skip(struct routines *routines, const struct mark *mark,
                                 const struct mark *end)
{
    if (routines_current(routines) != ROUTINE_NONE)
        return mark;
    while (mark < end && mark->kind != MARK_STACK && mark->kind != MARK_RELEASE &&
           (mark->kind != MARK_ENTER || routine_entered(routines, mark) == ROUTINE_NONE))
        mark++;
    return mark;
}

void routines_follow(struct routines *routines, const struct mark *mark)
{
    struct routine_stack *stack = routines->current;
    if (mark->kind == MARK_STACK) {
        choose_stack(routines, mark->address);
    } else if (mark->kind == MARK_LEAVE) {
        stack->allocator_depth -= stack->allocator_depth > 0;
        stack->bulk_depth -= stack->bulk_depth > 0;
    } else if (mark->kind == MARK_ENTER) {
        enum routine_kind routine = routine_entered(routines, mark);
        stack->allocator_depth += stack->allocator_depth || routine == ROUTINE_ALLOCATOR;
        if (stack->bulk_depth) {
            stack->bulk_depth++;
        } else if (routine == ROUTINE_COPY || routine == ROUTINE_FILL) {
            stack->bulk_depth = 1;
            stack->bulk = routine;
            stack->stretch_count = 0;
        }
    }
}

uint32_t routines_write(struct routines *routines, uint64_t address, uint32_t size,
                        bool *is_again_ret)
{
    struct routine_stack *stack = routines->current;
    struct written_stretch *stretches = stack->stretches, *below = NULL, *above = NULL;
    uint64_t end = address + size;
    for (struct written_stretch *stretch = stretches; stretch < stretches + stack->stretch_count;
         stretch++) {
        if (stretch->start <= address && address < stretch->end) {
            *is_again_ret = true;
            return MIN(end, stretch->end) - address;
        }
        if (stretch->end == address) {
            below = stretch;
        } else if (address < stretch->start && stretch->start <= end) {
            above = stretch;
            end = stretch->start;
        }
    }
    if (below && above) {
        below->end = above->end;
        *above = stretches[--stack->stretch_count];
    } else if (below) {
        below->end = end;
    } else if (above) {
        above->start = address;
    } else {
        stack->stretch_count -= stack->stretch_count == CALL_STRETCHES;
        stretches[stack->stretch_count++] = (struct written_stretch){address, end};
    }
    *is_again_ret = false;
    return end - address;
}
