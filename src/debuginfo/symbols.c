#include "debuginfo/symbols.h"

#include "base/numbers.h"
#include "debuginfo/names.h"
#include "debuginfo/unwind.h"

#include <string.h>

struct symbols {
    GArray *all;           /* struct symbol, with aliases, by address and then preference */
    GArray *spans;         /* struct symbol */
    GHashTable *aliases;   /* reserved name → the preferred name at its address */
    GHashTable *originals; /* family_key → an element of `all`; null until a clone is met */
};

static void visit_table(struct binary *binary, elf_symbol_visitor *visit, void *context)
{
    const struct elf_file *file = binary->file;
    struct section table;
    if (!elf_file_section_of_type(file, SHT_SYMTAB, &table)) {
        file = debug_files_main(binary->debug_files);
        if (!elf_file_section_of_type(file, SHT_SYMTAB, &table)) {
            file = binary->file;
            if (!elf_file_section_of_type(file, SHT_DYNSYM, &table))
                return;
        }
    }
    Elf_Data *data = elf_getdata(table.handle, NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, table.header.sh_link, symbol.st_name);
        /* A nameless file symbol matters: it ends the static symbols of the last object file. */
        if (name && symbol.st_shndx != SHN_UNDEF &&
            (*name || GELF_ST_TYPE(symbol.st_info) == STT_FILE))
            visit(name, &symbol, context);
    }
}

struct filter {
    union {
        elf_symbol_visitor *visit_any;
        symbol_visitor *visit_function;
    };
    void *context;
};

static void pass_named(const char *name, const GElf_Sym *symbol, void *context)
{
    const struct filter *filter = context;
    if (GELF_ST_TYPE(symbol->st_info) != STT_FILE)
        filter->visit_any(name, symbol, filter->context);
}

void binary_visit_symbols(struct binary *binary, elf_symbol_visitor *visit, void *context)
{
    visit_table(binary, pass_named, &(struct filter){.visit_any = visit, .context = context});
}

static void pass_function(const char *name, const GElf_Sym *symbol, void *context)
{
    const struct filter *filter = context;
    if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC)
        return;
    const char *version = strchr(name, '@');
    g_autofree char *plain = version ? g_strndup(name, version - name) : NULL;
    filter->visit_function(plain ? g_intern_string(plain) : name, symbol->st_value,
                           filter->context);
}

void binary_visit_function_symbols(struct binary *binary, symbol_visitor *visit, void *context)
{
    visit_table(binary, pass_function,
                &(struct filter){.visit_function = visit, .context = context});
}

struct collection {
    const struct binary *binary;
    GArray *all;
    uint32_t object_count, object;
};

static void collect(const char *name, const GElf_Sym *entry, void *context)
{
    struct collection *collection = context;
    struct symbol symbol = {
        .span = {entry->st_value, entry->st_value + entry->st_size},
        .name = name,
        .type = GELF_ST_TYPE(entry->st_info),
        .binding = GELF_ST_BIND(entry->st_info),
    };
    if (symbol.type == STT_FILE)
        collection->object = *name ? ++collection->object_count : 0;
    if (symbol.binding == STB_LOCAL && GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT)
        symbol.object = collection->object;
    /* Hand-written assembly often gives its functions no type. Its local labels are no functions,
     * except the loader's entry. */
    bool is_function =
        symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC ||
        (symbol.type == STT_NOTYPE && (symbol.binding != STB_LOCAL || g_str_equal(name, "_start")));
    if (is_function && binary_has_code_at(collection->binary, symbol.span.start))
        g_array_append_val(collection->all, symbol);
}

/* Lower is better. An ifunc shares its address with its resolver, and is what callers ask for. */
static uint64_t obscurity(const struct symbol *symbol)
{
    const char *name = symbol->name, *version = strchr(name, '@');
    struct symbol_parts parts = symbol_split(name);
    const unsigned faults[] = {
        symbol->type == STT_NOTYPE,
        symbol->type != STT_GNU_IFUNC,
        parts.is_clone,
        g_str_has_prefix(name, "__GI_"),
        MIN(strspn(name, "_"), 3),
        version && version[1] != '@', /* kept only for old programs */
        symbol->binding == STB_GLOBAL ? 0
        : symbol->binding == STB_WEAK ? 2
        : !symbol->object             ? 1 /* global until the linker hid it, as in a static PIE */
                                      : 3,
    };
    uint64_t score = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        score = score << 2 | faults[i];
    return score << 32 | parts.name_length;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->span.start != b->span.start)
        return compare_unsigned(a->span.start, b->span.start);
    return compare_unsigned(obscurity(a), obscurity(b)) ?: strcmp(a->name, b->name);
}

static void merge_aliases(struct symbols *symbols)
{
    struct symbol *last = NULL;
    for (size_t i = 0; i < symbols->all->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols->all, struct symbol, i);
        if (last && last->span.start == symbol->span.start) {
            last->span.end = MAX(last->span.end, symbol->span.end);
            if (*symbol->name == '_' && !symbol_is_mangled(symbol->name))
                g_hash_table_insert(symbols->aliases, (char *)symbol->name, (char *)last->name);
        } else if (!last || symbol->span.start >= last->span.end || symbol->type != STT_NOTYPE) {
            g_array_append_vals(symbols->spans, symbol, 1);
            last = &g_array_index(symbols->spans, struct symbol, symbols->spans->len - 1);
        }
    }
}

/* A symbol without a size runs to the next function, whose symbol may have been stripped. One that
 * starts inside another takes the rest of it. */
static void settle_ends(struct binary *binary, GArray *spans)
{
    uint64_t enclosing_end = 0;
    for (size_t i = 0; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct symbol, i).span;
        const struct span *section = spans_find(binary->code, span->start);
        uint64_t limit = section->end;
        if (i + 1 < spans->len)
            limit = MIN(limit, g_array_index(spans, struct symbol, i + 1).span.start);
        enclosing_end = MAX(enclosing_end, span->end);
        span->end =
            MIN(enclosing_end > span->start ? enclosing_end
                                            : spans_next_start(unwind_spans(binary), span->start),
                limit);
    }
}

static struct symbols *get_symbols(struct binary *binary)
{
    if (binary->symbols)
        return binary->symbols;
    struct symbols *symbols = binary->symbols = g_new0(struct symbols, 1);
    symbols->all = g_array_new(false, false, sizeof(struct symbol));
    symbols->spans = g_array_new(false, false, sizeof(struct symbol));
    symbols->aliases = g_hash_table_new(g_str_hash, g_str_equal);
    visit_table(binary, collect, &(struct collection){.binary = binary, .all = symbols->all});
    g_array_sort(symbols->all, compare_symbols);
    merge_aliases(symbols);
    settle_ends(binary, symbols->spans);
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    g_array_unref(symbols->all);
    g_array_unref(symbols->spans);
    g_hash_table_unref(symbols->aliases);
    g_clear_pointer(&symbols->originals, g_hash_table_unref);
    g_free(symbols);
}

GArray *symbols_spans(struct binary *binary)
{
    return get_symbols(binary)->spans;
}

const struct symbol *symbol_starting_at(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = spans_find(symbols_spans(binary), address);
    return symbol && symbol->span.start == address ? symbol : NULL;
}

const char *symbol_public_alias(struct binary *binary, const char *name)
{
    return g_hash_table_lookup(get_symbols(binary)->aliases, name);
}

static char *family_key(const struct symbol *symbol, uint32_t object)
{
    return g_strdup_printf("%u %.*s", object, (int)symbol_split(symbol->name).original_length,
                           symbol->name);
}

/* Lower is better: the function itself, then a whole clone, then a piece. */
static int distance_from_original(const struct symbol *symbol)
{
    struct symbol_parts parts = symbol_split(symbol->name);
    return parts.is_clone + parts.is_fragment;
}

static GHashTable *index_originals(const GArray *all)
{
    GHashTable *originals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < all->len; i++) {
        struct symbol *symbol = &g_array_index(all, struct symbol, i);
        g_autofree char *key = family_key(symbol, symbol->object);
        const struct symbol *rival = g_hash_table_lookup(originals, key);
        if (!rival || distance_from_original(symbol) < distance_from_original(rival))
            g_hash_table_insert(originals, g_steal_pointer(&key), symbol);
    }
    return originals;
}

const struct symbol *symbol_original(struct binary *binary, const struct symbol *symbol)
{
    if (distance_from_original(symbol) == 0)
        return symbol;
    struct symbols *symbols = get_symbols(binary);
    if (!symbols->originals)
        symbols->originals = index_originals(symbols->all);

    /* Clones are static even where their original is not. */
    g_autofree char *static_key = family_key(symbol, symbol->object);
    g_autofree char *global_key = family_key(symbol, 0);
    const struct symbol *best = g_hash_table_lookup(symbols->originals, static_key);
    const struct symbol *global = g_hash_table_lookup(symbols->originals, global_key);
    if (global && distance_from_original(global) < distance_from_original(best))
        best = global;
    /* Stripping removes the file symbols, but no object file has two symbols of one name. */
    if (strcmp(best->name, symbol->name) == 0)
        return symbol;
    /* A mere label within another function has no span of its own. */
    return symbol_starting_at(binary, best->span.start) ?: symbol;
}
