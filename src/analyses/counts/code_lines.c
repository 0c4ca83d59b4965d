#include "analyses/counts/code_lines.h"

/* About 100,000 source lines, which take a few tenths of a second to read. */
#define LINE_TABLE_LIMIT (UINT64_C(3) << 20)

struct lister {
    struct places *places;
    struct profile_writer *writer;
    GHashTable *listed; /* a set of places */
    struct module *module;
};

static void list_row(const struct line_row *row, void *context)
{
    struct lister *lister = context;
    if (row->address == row->end || !row->line)
        return;
    /* Asking by file first spares reading the DWARF of the runtime's units. */
    struct source_function function = {.file = row->file};
    struct source_position line = {.function = &function, .file = row->file, .line = row->line};
    if (!places_is_own(lister->places, lister->module, &line))
        return;
    uint32_t id = places_at(lister->places, lister->module, row->address + lister->module->bias);
    while (id && g_hash_table_add(lister->listed, GUINT_TO_POINTER(id))) {
        const struct place *place = places_get(lister->places, id);
        if (place->charged == id && place->position && place->position->line)
            profile_insert(lister->writer, "code_lines", sql_null(), sql_integer(id));
        id = place->inlined_at;
    }
}

static void list_functions_that_ran(struct lister *lister, const struct code *code)
{
    const struct module *module = lister->module;
    g_autoptr(GHashTable) ranges = g_hash_table_new(NULL, NULL);
    for (uint32_t id = 1; id < code->blocks->len; id++) {
        const struct block *block = code_block(code, id);
        const struct code_range *range =
            block->module == module
                ? binary_range_at(module->binary, block->form.address - module->bias)
                : NULL;
        if (range && g_hash_table_add(ranges, (void *)range))
            binary_visit_lines(module->binary, range->start, range->end, list_row, lister);
    }
}

void code_lines_save(struct process *process, const GPtrArray *modules, bool all,
                     struct profile_writer *writer)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) whole = g_hash_table_new(NULL, NULL); /* ids of binaries */
    struct lister lister = {.places = process->places, .writer = writer, .listed = listed};
    bool is_partial = false;
    for (guint i = 0; i < modules->len; i++) {
        struct module *module = lister.module = modules->pdata[i];
        if (!module->binary || !places_is_own(process->places, module, NULL))
            continue;
        if (!all && binary_line_table_size(module->binary) > LINE_TABLE_LIMIT) {
            list_functions_that_ran(&lister, &process->code);
            is_partial = true;
        } else if (g_hash_table_add(whole, GUINT_TO_POINTER(module->id))) {
            binary_visit_lines(module->binary, 0, UINT64_MAX, list_row, &lister);
        }
    }
    if (is_partial)
        profile_set(writer, "code_lines", "partial");
}
