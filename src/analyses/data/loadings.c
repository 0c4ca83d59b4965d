#include "analyses/data/loadings.h"

#include "base/numbers.h"
#include "base/text.h"

#define AARCH64_CONTROL_BLOCK 16

void loadings_init(struct loadings *loadings, struct process *process, struct objects *objects)
{
    *loadings = (struct loadings){
        .process = process,
        .objects = objects,
        .reader = type_reader_create(),
        .all = g_ptr_array_new_with_free_func(g_free),
        .by_module = g_hash_table_new(NULL, NULL),
        .by_binary = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)variables_destroy),
    };
}

void loadings_deinit(struct loadings *loadings)
{
    g_hash_table_unref(loadings->by_binary);
    g_hash_table_unref(loadings->by_module);
    g_ptr_array_unref(loadings->all);
    type_reader_destroy(loadings->reader);
}

struct loading *loadings_of(struct loadings *loadings, struct module *module)
{
    if (!module || !module->binary)
        return NULL;
    struct loading *loading = g_hash_table_lookup(loadings->by_module, module);
    if (loading)
        return loading;
    loading = g_new0(struct loading, 1);
    loading->module = module;
    loading->variables = g_hash_table_lookup(loadings->by_binary, module->binary);
    if (!loading->variables) {
        bool uses_dwarf = places_is_own(loadings->process->places, module, NULL) &&
                          binary_has_lines(module->binary);
        loading->variables = variables_create(module->binary, loadings->reader, uses_dwarf);
        loadings->has_dwarf |= uses_dwarf;
        g_hash_table_insert(loadings->by_binary, module->binary, loading->variables);
    }
    g_ptr_array_add(loadings->all, loading);
    g_hash_table_insert(loadings->by_module, module, loading);
    return loading;
}

/* Blocks follow each other away from the thread pointer: downwards on x86-64, and upwards on
 * AArch64. glibc puts a block into the largest gap that alignment has left, if it fits. */
struct thread_layout {
    bool is_downward;
    uint64_t end;
    struct span gap;
};

/* The distances from the thread pointer that a block takes if it comes after `distance`. */
static struct span block_after(const struct thread_layout *layout, uint64_t distance,
                               const struct variables *variables)
{
    uint64_t size = variables->thread_size, alignment = variables->thread_alignment;
    uint64_t start = layout->is_downward ? round_up(distance + size, alignment) - size
                                         : round_up(distance, alignment);
    return (struct span){start, start + size};
}

static void place_thread_block(struct thread_layout *layout, struct loading *loading)
{
    if (!loading->variables->thread_size)
        return;
    struct span block = block_after(layout, layout->gap.start, loading->variables);
    if (block.end <= layout->gap.end) {
        layout->gap.start = block.end;
    } else {
        block = block_after(layout, layout->end, loading->variables);
        if (block.start - layout->end > layout->gap.end - layout->gap.start)
            layout->gap = (struct span){layout->end, block.start};
        layout->end = block.end;
    }
    loading->has_thread_offset = true;
    loading->thread_offset = layout->is_downward ? -(int64_t)block.end : (int64_t)block.start;
}

void loadings_place_thread_blocks(struct loadings *loadings)
{
    bool is_downward = loadings->process->architecture == ARCHITECTURE_X86_64;
    struct thread_layout layout = {.is_downward = is_downward,
                                   .end = is_downward ? 0 : AARCH64_CONTROL_BLOCK};
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < loadings->all->len; i++) {
            struct loading *loading = loadings->all->pdata[i];
            if (loading->module->is_program == (pass == 0))
                place_thread_block(&layout, loading);
        }
}

static struct extent extent_in(struct span span, uint64_t address, struct spot spot)
{
    return (struct extent){spot, address - span.start, span.end - address};
}

/* Constants, tables of the linker, and the variables of a stripped binary. */
static struct extent find_unnamed(struct loadings *loadings, struct loading *loading,
                                  bool of_thread, uint64_t address)
{
    struct span span = {0, UINT64_MAX};
    spans_exclude(variables_globals(loading->variables, of_thread), address, &span);
    const char *part = of_thread ? "thread data" : "headers";
    if (!of_thread) {
        const struct section_span *section = spans_find(loading->variables->sections, address);
        if (section) {
            part = section->name;
            span = (struct span){MAX(span.start, section->span.start),
                                 MIN(span.end, section->span.end)};
        } else {
            spans_exclude(loading->variables->sections, address, &span);
        }
    }
    g_autofree char *name =
        g_strdup_printf("[%s of %s]", part, path_base_name(loading->module->path));
    struct object object = {.kind = of_thread ? OBJECT_THREAD_LOCAL : OBJECT_GLOBAL, .name = name};
    return extent_in(span, address,
                     (struct spot){objects_intern(loadings->objects, object), NO_OFFSET});
}

struct extent loadings_find(struct loadings *loadings, struct loading *loading, bool of_thread,
                            uint64_t address)
{
    struct global *global = spans_find(variables_globals(loading->variables, of_thread), address);
    if (!global)
        return find_unnamed(loadings, loading, of_thread, address);
    struct variable variable = global_describe(loading->variables, global);
    struct object object = {
        .kind = of_thread ? OBJECT_THREAD_LOCAL : OBJECT_GLOBAL,
        .name = variable.name,
        .typing = {.type = variable.type},
        .size = global->piece_offset + global->span.end - global->span.start,
        .defined_in = variable.file ?: loading->module->path,
        .loading = loading,
        .address = global->span.start - global->piece_offset,
    };
    if (variable.function)
        object.function =
            places_function(loadings->process->places, loading->module, variable.function);
    return extent_in(
        global->span, address,
        (struct spot){objects_intern(loadings->objects, object), address - object.address});
}

struct code_point loadings_code_point(struct loadings *loadings, uint32_t block,
                                      const struct instruction *instruction)
{
    struct loading *loading =
        loadings_of(loadings, code_block(&loadings->process->code, block)->module);
    if (!loading)
        return (struct code_point){0};
    uint64_t address = instruction->address - loading->module->bias;
    return (struct code_point){
        loading, routine_at(loading->variables, address), {address, address + instruction->length}};
}
