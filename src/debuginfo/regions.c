#include "debuginfo/regions.h"

#include "base/intern.h"
#include "debuginfo/die.h"
#include "debuginfo/functions.h"
#include "debuginfo/imports.h"
#include "debuginfo/lines.h"
#include "debuginfo/names.h"
#include "debuginfo/scopes.h"
#include "debuginfo/unwind.h"

/* A code_range, with the DWARF that describes it. */
struct region {
    struct code_range range;
    struct unit *unit;   /* or null */
    struct scope *scope; /* null unless a DIE describes the range */
};

struct regions {
    GHashTable *by_start;  /* owns its values, of struct region; the keys point into them */
    GHashTable *positions; /* a set that owns its source_positions */
    const struct region *last;
};

static unsigned hash_position(const void *pointer)
{
    const struct source_position *position = pointer;
    uintptr_t hash = (uintptr_t)position->function;
    hash = hash * 31 + (uintptr_t)position->file;
    hash = hash * 31 + (uintptr_t)position->inlined_at;
    return hash * 31 + position->line;
}

static int positions_equal(const void *left, const void *right)
{
    const struct source_position *a = left, *b = right;
    return a->function == b->function && a->file == b->file && a->line == b->line &&
           a->inlined_at == b->inlined_at;
}

static struct regions *get_regions(struct binary *binary)
{
    if (!binary->regions) {
        binary->regions = g_new0(struct regions, 1);
        binary->regions->by_start =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        binary->regions->positions =
            g_hash_table_new_full(hash_position, positions_equal, g_free, NULL);
    }
    return binary->regions;
}

void regions_destroy(struct regions *regions)
{
    g_hash_table_unref(regions->by_start);
    g_hash_table_unref(regions->positions);
    g_free(regions);
}

/* Returns the region that starts where `span` does. A new one has no function yet. */
static struct region *intern_region(struct binary *binary, struct span span, struct unit *unit)
{
    struct region *region = g_hash_table_lookup(binary->regions->by_start, &span.start);
    if (!region) {
        region = g_new0(struct region, 1);
        region->range = (struct code_range){.start = span.start, .end = span.end, .is_entry = true};
        region->unit = unit;
        g_hash_table_insert(binary->regions->by_start, &region->range.start, region);
    }
    return region;
}

static void describe_stub(struct binary *binary, struct region *region, const struct stub *stub)
{
    g_autofree char *name =
        g_strconcat(stub->target ? symbol_demangle(stub->target) : "", "@plt", NULL);
    struct source_function function = {.name = g_intern_string(name), .entry = stub->span.start};
    region->range.function = function_intern(binary, &function);
    region->range.is_stub = true;
}

static void describe_scope(struct binary *binary, struct region *region, struct scope *scope)
{
    region->scope = scope;
    region->range.function = scope->function = binary_function_of_die(binary, &scope->die);
    const struct symbol *symbol = symbol_starting_at(binary, region->range.start);
    if (symbol) {
        region->range.is_entry = !symbol_split(symbol->name).is_fragment;
    } else { /* Compilers list the range with the entry first. */
        Dwarf_Addr base, start = 0, end;
        dwarf_ranges(&scope->die, 0, &base, &start, &end);
        region->range.is_entry = start == region->range.start;
    }
}

static void describe_symbol(struct binary *binary, struct region *region,
                            const struct symbol *symbol)
{
    region->range.function = function_of_symbol(binary, symbol);
    region->range.is_entry =
        symbol->span.start == region->range.start && !symbol_split(symbol->name).is_fragment;
}

static void describe_nameless(struct binary *binary, struct region *region,
                              const struct span *whole)
{
    region->range.function =
        function_intern(binary, &(struct source_function){.entry = whole->start});
    region->range.is_entry = whole->start == region->range.start;
}

/* Code that no DIE describes. Its range leaves out what a better source describes. */
static struct region *find_bare_region(struct binary *binary, struct unit *unit, uint64_t address)
{
    const struct symbol *symbol = spans_find(symbols_spans(binary), address);
    const struct span *whole = symbol ? &symbol->span : spans_find(unwind_spans(binary), address);
    if (!whole)
        return NULL;
    struct span span = *whole;
    if (!symbol)
        spans_exclude(symbols_spans(binary), address, &span);
    spans_exclude(unit ? unit_function_spans(binary, unit) : units_spans(binary), address, &span);

    struct region *region = intern_region(binary, span, unit);
    if (region->range.function)
        return region;
    if (symbol)
        describe_symbol(binary, region, symbol);
    else
        describe_nameless(binary, region, whole);
    return region;
}

static struct region *find_region(struct binary *binary, uint64_t address)
{
    const struct stub *stub = stub_at(binary, address);
    if (stub) {
        struct region *region = intern_region(binary, stub->span, NULL);
        if (!region->range.function)
            describe_stub(binary, region, stub);
        return region;
    }
    struct unit *unit = unit_at(binary, address);
    const struct scope_span *function =
        unit ? spans_find(unit_function_spans(binary, unit), address) : NULL;
    if (!function)
        return find_bare_region(binary, unit, address);
    struct region *region = intern_region(binary, function->span, unit);
    if (!region->range.function)
        describe_scope(binary, region, function->scope);
    return region;
}

static bool holds(const struct region *region, uint64_t address)
{
    return region && address >= region->range.start && address < region->range.end;
}

static const struct region *region_at(struct binary *binary, uint64_t address)
{
    struct regions *regions = get_regions(binary);
    if (!holds(regions->last, address))
        regions->last = find_region(binary, address);
    /* Sources that contradict each other may have given this start to a shorter range. */
    return holds(regions->last, address) ? regions->last : NULL;
}

const struct code_range *binary_range_at(struct binary *binary, uint64_t address)
{
    const struct region *region = region_at(binary, address);
    return region ? &region->range : NULL;
}

const struct source_position *binary_intern_position(struct binary *binary,
                                                     const struct source_position *position)
{
    return intern_copy(get_regions(binary)->positions, position, sizeof *position);
}

/* Where the line is unknown the file is the function's, since the table's is then arbitrary. */
static struct source_position unknown_line(const struct source_function *function,
                                           const struct source_position *inlined_at)
{
    return (struct source_position){function, function->file, 0, inlined_at};
}

static void describe_call(struct binary *binary, struct unit *unit, const struct scope *caller,
                          struct scope *callee)
{
    struct source_position call = unknown_line(caller->function, caller->call);
    uint64_t file, line;
    if (die_number(&callee->die, DW_AT_call_file, &file) &&
        die_number(&callee->die, DW_AT_call_line, &line) && line != 0 && unit_file(unit, file)) {
        call.file = unit_file(unit, file);
        call.line = line;
    }
    callee->call = binary_intern_position(binary, &call);
    callee->function = binary_function_of_die(binary, &callee->die);
}

const struct source_position *binary_position_at(struct binary *binary, uint64_t address)
{
    const struct region *region = region_at(binary, address);
    if (!region)
        return NULL;
    struct source_position position = unknown_line(region->range.function, NULL);
    for (struct scope *scope = region->scope, *inner;
         scope && (inner = scope_inlined_at(binary, region->unit, scope, address)); scope = inner) {
        if (!inner->call)
            describe_call(binary, region->unit, scope, inner);
        position = unknown_line(inner->function, inner->call);
    }
    if (region->unit)
        unit_line_at(binary, region->unit, address, &position.file, &position.line);
    return binary_intern_position(binary, &position);
}
