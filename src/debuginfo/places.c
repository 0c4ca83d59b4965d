#include "debuginfo/places.h"

#include "debuginfo/functions.h"
#include "debuginfo/imports.h"
#include "debuginfo/lines.h"
#include "debuginfo/names.h"
#include "debuginfo/scopes.h"
#include "debuginfo/unwind.h"

#include <dwarf.h>

struct place {
    struct code_range range;
    struct unit *unit;   /* or null */
    struct scope *scope; /* null unless a DIE describes the range */
};

struct places {
    GHashTable *by_start;  /* owns its values, of struct place; the keys point into them */
    GHashTable *positions; /* a set that owns its source_positions */
    const struct place *last;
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

static struct places *get_places(struct binary *binary)
{
    if (!binary->places) {
        binary->places = g_new0(struct places, 1);
        binary->places->by_start = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        binary->places->positions =
            g_hash_table_new_full(hash_position, positions_equal, g_free, NULL);
    }
    return binary->places;
}

void binary_places_destroy(struct places *places)
{
    g_hash_table_unref(places->by_start);
    g_hash_table_unref(places->positions);
    g_free(places);
}

/* Returns the place that starts where `span` does. A new one has no function yet. */
static struct place *intern_place(struct binary *binary, struct span span, struct unit *unit)
{
    struct place *place = g_hash_table_lookup(binary->places->by_start, &span.start);
    if (!place) {
        place = g_new0(struct place, 1);
        place->range = (struct code_range){.start = span.start, .end = span.end, .is_entry = true};
        place->unit = unit;
        g_hash_table_insert(binary->places->by_start, &place->range.start, place);
    }
    return place;
}

static void describe_stub(struct binary *binary, struct place *place, const struct stub *stub)
{
    g_autofree char *name =
        g_strconcat(stub->target ? symbol_demangle(stub->target) : "", "@plt", NULL);
    struct source_function function = {.name = g_intern_string(name), .entry = stub->span.start};
    place->range.function = function_intern(binary, &function);
    place->range.is_stub = true;
}

static void describe_scope(struct binary *binary, struct place *place, struct scope *scope)
{
    place->scope = scope;
    place->range.function = scope->function = binary_function_of_die(binary, &scope->die);
    const struct symbol *symbol = symbol_starting_at(binary, place->range.start);
    if (symbol) {
        place->range.is_entry = !symbol_split(symbol->name).is_fragment;
    } else { /* Compilers list the range with the entry first. */
        Dwarf_Addr base, start = 0, end;
        dwarf_ranges(&scope->die, 0, &base, &start, &end);
        place->range.is_entry = start == place->range.start;
    }
}

static void describe_symbol(struct binary *binary, struct place *place, const struct symbol *symbol)
{
    place->range.function = function_of_symbol(binary, symbol);
    place->range.is_entry =
        symbol->span.start == place->range.start && !symbol_split(symbol->name).is_fragment;
}

static void describe_nameless(struct binary *binary, struct place *place, const struct span *whole)
{
    place->range.function =
        function_intern(binary, &(struct source_function){.entry = whole->start});
    place->range.is_entry = whole->start == place->range.start;
}

/* Code that no DIE describes. Its range leaves out what a better source describes. */
static struct place *find_bare_place(struct binary *binary, struct unit *unit, uint64_t address)
{
    const struct symbol *symbol = spans_find(symbols_spans(binary), address);
    const struct span *whole = symbol ? &symbol->span : spans_find(unwind_spans(binary), address);
    if (!whole)
        return NULL;
    struct span span = *whole;
    if (!symbol)
        spans_exclude(symbols_spans(binary), address, &span);
    spans_exclude(unit ? unit_function_spans(binary, unit) : units_spans(binary), address, &span);

    struct place *place = intern_place(binary, span, unit);
    if (place->range.function)
        return place;
    if (symbol)
        describe_symbol(binary, place, symbol);
    else
        describe_nameless(binary, place, whole);
    return place;
}

static struct place *find_place(struct binary *binary, uint64_t address)
{
    const struct stub *stub = stub_at(binary, address);
    if (stub) {
        struct place *place = intern_place(binary, stub->span, NULL);
        if (!place->range.function)
            describe_stub(binary, place, stub);
        return place;
    }
    struct unit *unit = unit_at(binary, address);
    const struct scope_span *function =
        unit ? spans_find(unit_function_spans(binary, unit), address) : NULL;
    if (!function)
        return find_bare_place(binary, unit, address);
    struct place *place = intern_place(binary, function->span, unit);
    if (!place->range.function)
        describe_scope(binary, place, function->scope);
    return place;
}

static bool holds(const struct place *place, uint64_t address)
{
    return place && address >= place->range.start && address < place->range.end;
}

static const struct place *place_at(struct binary *binary, uint64_t address)
{
    struct places *places = get_places(binary);
    if (!holds(places->last, address))
        places->last = find_place(binary, address);
    /* Sources that contradict each other may have given this start to a shorter range. */
    return holds(places->last, address) ? places->last : NULL;
}

const struct code_range *binary_range_at(struct binary *binary, uint64_t address)
{
    const struct place *place = place_at(binary, address);
    return place ? &place->range : NULL;
}

const struct source_position *binary_intern_position(struct binary *binary,
                                                     const struct source_position *position)
{
    GHashTable *positions = get_places(binary)->positions;
    struct source_position *interned = g_hash_table_lookup(positions, position);
    if (!interned) {
        interned = g_memdup2(position, sizeof *position);
        g_hash_table_add(positions, interned);
    }
    return interned;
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
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(&callee->die, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(&callee->die, DW_AT_call_line, &attribute), &line) == 0 &&
        line != 0 && unit_file(unit, file)) {
        call.file = unit_file(unit, file);
        call.line = line;
    }
    callee->call = binary_intern_position(binary, &call);
    callee->function = binary_function_of_die(binary, &callee->die);
}

const struct source_position *binary_position_at(struct binary *binary, uint64_t address)
{
    const struct place *place = place_at(binary, address);
    if (!place)
        return NULL;
    struct source_position position = unknown_line(place->range.function, NULL);
    for (struct scope *scope = place->scope, *inner;
         scope && (inner = scope_inlined_at(binary, place->unit, scope, address)); scope = inner) {
        if (!inner->call)
            describe_call(binary, place->unit, scope, inner);
        position = unknown_line(inner->function, inner->call);
    }
    if (place->unit)
        unit_line_at(binary, place->unit, address, &position.file, &position.line);
    return binary_intern_position(binary, &position);
}

void binary_visit_functions(struct binary *binary, range_visitor *visit, void *context)
{
    GArray *units = units_spans(binary);
    for (size_t i = 0; i < units->len; i++) {
        const struct unit_span *next = &g_array_index(units, struct unit_span, i);
        GArray *functions = unit_function_spans(binary, next->unit);
        for (size_t j = spans_rank(functions, next->span.start - 1); j < functions->len; j++) {
            uint64_t start = g_array_index(functions, struct scope_span, j).span.start;
            if (start >= next->span.end)
                break;
            const struct code_range *range = binary_range_at(binary, start);
            if (range)
                visit(range, context);
        }
    }
}
