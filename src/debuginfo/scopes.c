#include "debuginfo/scopes.h"

#include "debuginfo/die.h"

/* Stops at a circle in a damaged file. */
#define LONGEST_REFERENCE_CHAIN 16

/* Consecutive DIEs with one container. The span is of their addresses in memory. */
struct run {
    struct span span;
    Dwarf_Die container; /* zeroed at the top of the unit */
};

struct outline {
    GPtrArray *scopes;   /* owns them */
    GArray *functions;   /* struct scope_span */
    GArray *runs;        /* struct run; each lasts until the next one starts */
    GHashTable *entries; /* a declaration's address in memory → where its first copy is entered */
};

static void scope_destroy(void *pointer)
{
    struct scope *scope = pointer;
    g_clear_pointer(&scope->inlined, g_array_unref);
    g_free(scope);
}

Dwarf_Die die_declaration(Dwarf_Die *die)
{
    Dwarf_Die result = *die, next;
    for (int i = 0; i < LONGEST_REFERENCE_CHAIN; i++) {
        if (!die_reference(&result, DW_AT_abstract_origin, &next) &&
            !die_reference(&result, DW_AT_specification, &next))
            break;
        result = next;
    }
    return result;
}

/* Returns the start of the DIE's first range, or 0 if it has no code. */
static uint64_t add_scope(const struct binary *binary, struct outline *outline, Dwarf_Die *die,
                          GArray *spans)
{
    size_t first = spans->len;
    struct scope_span element = {0};
    append_die_spans(binary, die, &element.span, spans);
    if (spans->len == first)
        return 0;
    struct scope *scope = g_new0(struct scope, 1);
    scope->die = *die;
    g_ptr_array_add(outline->scopes, scope);
    for (size_t i = first; i < spans->len; i++)
        g_array_index(spans, struct scope_span, i).scope = scope;
    return g_array_index(spans, struct scope_span, first).span.start;
}

static void add_function(const struct binary *binary, struct outline *outline, Dwarf_Die *die)
{
    uint64_t entry = add_scope(binary, outline, die, outline->functions);
    if (entry == 0)
        return;
    void *key = die_declaration(die).addr;
    if (!g_hash_table_contains(outline->entries, key))
        g_hash_table_insert(outline->entries, key, GSIZE_TO_POINTER(entry));
}

static void note_container(struct outline *outline, const Dwarf_Die *die,
                           const Dwarf_Die *container)
{
    GArray *runs = outline->runs;
    if (runs->len > 0 &&
        g_array_index(runs, struct run, runs->len - 1).container.addr == container->addr)
        return;
    struct run run = {{(uintptr_t)die->addr, UINT64_MAX}, *container};
    g_array_append_val(runs, run);
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static bool is_container(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* Code can be anywhere: GCC puts a lambda's inside a type inside a block of another function. */
static void outline_children(const struct binary *binary, struct outline *outline,
                             Dwarf_Die *parent, const Dwarf_Die *container, int depth)
{
    if (depth > DEEPEST_NESTING)
        return;
    Dwarf_Die die;
    FOR_EACH_CHILD (parent, &die) {
        note_container(outline, &die, container);
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
            add_function(binary, outline, &die);
        if (is_container(tag) || is_block(tag))
            outline_children(binary, outline, &die, is_block(tag) ? container : &die, depth + 1);
    }
}

static struct outline *get_outline(struct binary *binary, struct unit *unit)
{
    if (unit->outline)
        return unit->outline;
    struct outline *outline = unit->outline = g_new0(struct outline, 1);
    outline->scopes = g_ptr_array_new_with_free_func(scope_destroy);
    outline->functions = g_array_new(false, false, sizeof(struct scope_span));
    outline->runs = g_array_new(false, false, sizeof(struct run));
    outline->entries = g_hash_table_new(NULL, NULL);
    /* An assembler only repeats the symbol table, with one DIE for each alias. */
    Dwarf_Die *top = unit_die(binary, unit);
    if (dwarf_srclang(top) != DW_LANG_Mips_Assembler)
        outline_children(binary, outline, top, &(Dwarf_Die){0}, 0);
    spans_sort(outline->functions);
    return outline;
}

void outline_destroy(struct outline *outline)
{
    g_ptr_array_unref(outline->scopes);
    g_array_unref(outline->functions);
    g_array_unref(outline->runs);
    g_hash_table_unref(outline->entries);
    g_free(outline);
}

GArray *unit_function_spans(struct binary *binary, struct unit *unit)
{
    return get_outline(binary, unit)->functions;
}

bool binary_subprogram_at(struct binary *binary, uint64_t address, Dwarf_Die *subprogram_ret)
{
    struct unit *unit = unit_at(binary, address);
    const struct scope_span *found =
        unit ? spans_find(unit_function_spans(binary, unit), address) : NULL;
    if (found)
        *subprogram_ret = found->scope->die;
    return found != NULL;
}

static void collect_inlined(const struct binary *binary, struct outline *outline, Dwarf_Die *parent,
                            GArray *spans, int depth)
{
    if (depth > DEEPEST_NESTING)
        return;
    Dwarf_Die die;
    FOR_EACH_CHILD (parent, &die) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            add_scope(binary, outline, &die, spans);
        else if (is_block(tag))
            collect_inlined(binary, outline, &die, spans, depth + 1);
    }
}

struct scope *scope_inlined_at(struct binary *binary, struct unit *unit, struct scope *scope,
                               uint64_t address)
{
    if (!scope->inlined) {
        scope->inlined = g_array_new(false, false, sizeof(struct scope_span));
        collect_inlined(binary, unit->outline, &scope->die, scope->inlined, 0);
        spans_sort(scope->inlined);
    }
    const struct scope_span *found = spans_find(scope->inlined, address);
    return found ? found->scope : NULL;
}

bool die_container(struct binary *binary, Dwarf_Die *die, Dwarf_Die *container_ret)
{
    const struct outline *outline = get_outline(binary, unit_of(binary, die->cu));
    const struct run *run = spans_find(outline->runs, (uintptr_t)die->addr);
    if (!run || !run->container.addr)
        return false;
    *container_ret = run->container;
    return true;
}

uint64_t die_function_entry(struct binary *binary, Dwarf_Die *die)
{
    const struct outline *outline = get_outline(binary, unit_of(binary, die->cu));
    return GPOINTER_TO_SIZE(g_hash_table_lookup(outline->entries, die_declaration(die).addr));
}
