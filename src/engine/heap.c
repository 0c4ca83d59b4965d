#include "engine/heap.h"

#include "base/arrays.h"
#include "base/numbers.h"
#include "engine/block_sizes.h"

#include <string.h>
#include <valgrind/valgrind.h>

#define NONE (-1)

/* What a function does, as the numbers of its arguments. One with a size allocates, one with a
 * block releases, and one with both resizes. */
struct allocator {
    const char *name;
    int8_t block, size, count;
    bool stores_result;
};

/* By the name that allocator_name() leaves. */
static const struct allocator allocators[] = {
    {"malloc", NONE, 0, NONE, false},        {"calloc", NONE, 1, 0, false},
    {"valloc", NONE, 0, NONE, false},        {"pvalloc", NONE, 0, NONE, false},
    {"memalign", NONE, 1, NONE, false},      {"aligned_alloc", NONE, 1, NONE, false},
    {"posix_memalign", NONE, 2, NONE, true}, {"realloc", 0, 1, NONE, false},
    {"reallocarray", 0, 2, 1, false},        {"free", 0, NONE, NONE, false},
    {"free_sized", 0, NONE, NONE, false},    {"free_aligned_sized", 0, NONE, NONE, false},
    {"mallocx", NONE, 0, NONE, false},       {"rallocx", 0, 1, NONE, false},
    {"dallocx", 0, NONE, NONE, false},       {"sdallocx", 0, NONE, NONE, false},
    {"operator new", NONE, 0, NONE, false},  {"operator delete", 0, NONE, NONE, false},
    {"__rust_alloc", NONE, 0, NONE, false},  {"__rust_alloc_zeroed", NONE, 0, NONE, false},
    {"__rust_realloc", 0, 3, NONE, false},   {"__rust_dealloc", 0, NONE, NONE, false},
};

/* An allocator call that has not yet returned. */
struct call {
    uint64_t size;
    uint64_t old_block; /* being resized, or 0 */
    uint32_t actor;
};

/* Blocks that the program declares by client request. */
struct pool {
    GTree *blocks; /* address to size */
    bool frees_inner_blocks;
};

struct heap {
    heap_reporter *report;
    void *context;
    struct tally hooks; /* address to index in `allocators`, plus 1 */
    struct block_sizes blocks;
    GArray *calls;      /* struct call by thread */
    unsigned resizing;  /* how many of them have an old block */
    GHashTable *pools;  /* by their anchor addresses */
    struct pool *loose; /* blocks that are declared without a pool */
};

static struct pool *pool_create(bool frees_inner_blocks)
{
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){g_tree_new(compare_direct), frees_inner_blocks};
    return pool;
}

static void pool_destroy(void *data)
{
    struct pool *pool = data;
    g_tree_destroy(pool->blocks);
    g_free(pool);
}

struct heap *heap_create(heap_reporter *report, void *context)
{
    struct heap *heap = g_new0(struct heap, 1);
    heap->report = report;
    heap->context = context;
    tally_init(&heap->hooks);
    block_sizes_init(&heap->blocks);
    heap->calls = g_array_new(false, true, sizeof(struct call));
    heap->pools = g_hash_table_new_full(NULL, NULL, NULL, pool_destroy);
    heap->loose = pool_create(false);
    return heap;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    tally_deinit(&heap->hooks);
    block_sizes_deinit(&heap->blocks);
    g_array_unref(heap->calls);
    g_hash_table_unref(heap->pools);
    pool_destroy(heap->loose);
    g_free(heap);
}

/* Whether what follows the first parameter of a mangled operator is that of a standard form.
 * Placement forms do not allocate. */
static bool is_standard_operator(const char *rest)
{
    static const char *const endings[] = {"",
                                          "m",
                                          "RKSt9nothrow_t",
                                          "St11align_val_t",
                                          "mSt11align_val_t",
                                          "St11align_val_tRKSt9nothrow_t",
                                          NULL};
    return g_strv_contains(endings, rest);
}

/* Removes manglings, and the prefixes that jemalloc can be built with. */
static const char *allocator_name(const char *symbol)
{
    if (symbol[0] == '_' && symbol[1] == 'Z') {
        if (g_str_has_prefix(symbol, "_Znwm") || g_str_has_prefix(symbol, "_Znam"))
            return is_standard_operator(symbol + 5) ? "operator new" : NULL;
        if (g_str_has_prefix(symbol, "_ZdlPv") || g_str_has_prefix(symbol, "_ZdaPv"))
            return is_standard_operator(symbol + 6) ? "operator delete" : NULL;
        return NULL;
    }
    if (g_str_has_prefix(symbol, "_RNvC") && strstr(symbol, "7___rustc"))
        return g_strrstr(symbol, "__rust_");
    if (g_str_has_prefix(symbol, "_rjem_"))
        return symbol + strlen("_rjem_");
    return g_str_has_prefix(symbol, "je_") ? symbol + strlen("je_") : symbol;
}

bool heap_is_allocator(const char *symbol)
{
    const char *name = allocator_name(symbol);
    for (size_t i = 0; name && i < G_N_ELEMENTS(allocators); i++)
        if (strcmp(name, allocators[i].name) == 0)
            return true;
    return false;
}

struct hook_search {
    struct heap *heap;
    uint64_t bias;
    GArray *hooks;
};

static void consider_symbol(const char *symbol, uint64_t address, void *context)
{
    struct hook_search *search = context;
    const char *name = allocator_name(symbol);
    if (!name || !(strstr(name, "alloc") || strstr(name, "free") || strstr(name, "memalign") ||
                   g_str_has_prefix(name, "operator ")))
        return;
    struct hook hook = {.address = address + search->bias};
    for (guint i = 0; i < search->hooks->len; i++)
        if (g_array_index(search->hooks, struct hook, i).address == hook.address)
            return;
    for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++) {
        if (strcmp(name, allocators[i].name) != 0 || allocators[i].size >= HOOK_ARGUMENTS)
            continue;
        hook.stores_result = allocators[i].stores_result;
        g_array_append_val(search->hooks, hook);
        *tally_at(&search->heap->hooks, hook.address) = i + 1;
    }
}

void heap_find_hooks(struct heap *heap, struct module *module, GArray *hooks)
{
    struct hook_search search = {heap, module->bias, hooks};
    if (module->binary)
        binary_visit_function_symbols(module->binary, consider_symbol, &search);
}

static bool is_block(uint64_t address, uint64_t size)
{
    return address && is_in_address_space(address, size);
}

static void release(struct heap *heap, uint64_t address, uint32_t actor)
{
    uint64_t entry = address ? block_sizes_swap(&heap->blocks, address, 0) : 0;
    if (entry)
        heap->report(heap->context, MARK_RELEASE, address, entry - 1, actor);
}

/* A thread can be given memory that another's unfinished realloc has already let go. */
static void release_moved_blocks(struct heap *heap, uint64_t address, uint64_t size)
{
    for (guint thread = 0; thread < heap->calls->len; thread++) {
        struct call *call = &g_array_index(heap->calls, struct call, thread);
        if (call->old_block && call->old_block < address + size &&
            address < call->old_block + block_sizes_get(&heap->blocks, call->old_block) - 1) {
            release(heap, call->old_block, call->actor);
            call->old_block = 0;
            heap->resizing--;
        }
    }
}

/* Reports the end of the old block's identity, and of the bytes that the new one does not keep. */
static void begin_resize(struct heap *heap, uint64_t old, uint64_t old_size, uint64_t address,
                         uint64_t size, uint32_t actor)
{
    heap->report(heap->context, MARK_RESIZE, old, old_size, actor);
    uint64_t kept = address == old ? size : 0;
    if (kept < old_size)
        heap->report(heap->context, MARK_RELEASE, old + kept, old_size - kept, actor);
}

static struct call *call_of(struct heap *heap, uint32_t thread)
{
    array_reach(heap->calls, thread);
    return &g_array_index(heap->calls, struct call, thread);
}

bool heap_enter(struct heap *heap, uint32_t thread, uint64_t address,
                const uint64_t arguments[HOOK_ARGUMENTS], uint32_t actor)
{
    uint64_t index = tally_get(&heap->hooks, address);
    if (!index)
        return false;
    const struct allocator *allocator = &allocators[index - 1];
    if (allocator->size == NONE) {
        release(heap, arguments[allocator->block], actor);
        return false;
    }
    struct call *call = call_of(heap, thread);
    heap->resizing -= call->old_block != 0;
    *call = (struct call){.size = arguments[allocator->size], .actor = actor};
    if (allocator->count != NONE &&
        __builtin_mul_overflow(call->size, arguments[allocator->count], &call->size))
        call->size = UINT64_MAX;
    if (allocator->block != NONE)
        call->old_block = arguments[allocator->block];
    heap->resizing += call->old_block != 0;
    return true;
}

void heap_leave(struct heap *heap, uint32_t thread, uint64_t result)
{
    struct call call = *call_of(heap, thread);
    call_of(heap, thread)->old_block = 0;
    heap->resizing -= call.old_block != 0;
    if (!is_block(result, call.size)) {
        if (call.size == 0)
            release(heap, call.old_block, call.actor);
        return;
    }
    /* An allocator that declares its own blocks has reported this one already. */
    if (g_tree_nnodes(heap->loose->blocks) &&
        g_tree_lookup_node(heap->loose->blocks, GSIZE_TO_POINTER(result)))
        return;
    if (heap->resizing)
        release_moved_blocks(heap, result, call.size);

    uint64_t old_entry = call.old_block ? block_sizes_swap(&heap->blocks, call.old_block, 0) : 0;
    uint64_t stale = block_sizes_swap(&heap->blocks, result, call.size + 1);
    if (stale) /* It was freed in a way that has no hook. */
        heap->report(heap->context, MARK_RELEASE, result, stale - 1, call.actor);
    if (old_entry)
        begin_resize(heap, call.old_block, old_entry - 1, result, call.size, call.actor);
    heap->report(heap->context, MARK_ALLOCATE, result, call.size, call.actor);
}

static bool pool_take(struct pool *pool, uint64_t address, uint64_t *size_ret)
{
    *size_ret = GPOINTER_TO_SIZE(g_tree_lookup(pool->blocks, GSIZE_TO_POINTER(address)));
    return g_tree_remove(pool->blocks, GSIZE_TO_POINTER(address));
}

/* The address of the pool's first block at or after `address`, or ADDRESS_LIMIT. */
static uint64_t pool_next(struct pool *pool, uint64_t address)
{
    GTreeNode *node = g_tree_lower_bound(pool->blocks, GSIZE_TO_POINTER(address));
    return node ? GPOINTER_TO_SIZE(g_tree_node_key(node)) : ADDRESS_LIMIT;
}

/* Releases the blocks that begin in [start, end). */
static void pool_release(struct heap *heap, struct pool *pool, uint64_t start, uint64_t end,
                         uint32_t actor)
{
    uint64_t address, size;
    while ((address = pool_next(pool, start)) < end && pool_take(pool, address, &size)) {
        if (pool->frees_inner_blocks)
            pool_release(heap, heap->loose, address, address + size, actor);
        heap->report(heap->context, MARK_DECLARED, address, size, actor);
        heap->report(heap->context, MARK_RELEASE, address, size, actor);
    }
}

static void pool_allocate(struct heap *heap, struct pool *pool, uint64_t address, uint64_t size,
                          uint32_t actor)
{
    g_tree_insert(pool->blocks, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(size));
    heap->report(heap->context, MARK_ALLOCATE, address, size, actor);
}

static void pool_declare(struct heap *heap, struct pool *pool, uint64_t address, uint64_t size,
                         uint32_t actor)
{
    if (!is_block(address, size))
        return;
    /* An arena that is reset hands out its memory again without a word about the old blocks. */
    pool_release(heap, pool, address, address + MAX(size, 1), actor);
    heap->report(heap->context, MARK_DECLARED, address, size, actor);
    pool_allocate(heap, pool, address, size, actor);
}

static void pool_resize(struct heap *heap, struct pool *pool, uint64_t old, uint64_t address,
                        uint64_t size, uint32_t actor)
{
    uint64_t old_size;
    if (!is_block(address, size) || !pool_take(pool, old, &old_size))
        return;
    heap->report(heap->context, MARK_DECLARED, old, old_size, actor);
    begin_resize(heap, old, old_size, address, size, actor);
    pool_allocate(heap, pool, address, size, actor);
}

/* Keeps only what lies in [start, end). */
static void pool_trim(struct heap *heap, struct pool *pool, uint64_t start, uint64_t end,
                      uint32_t actor)
{
    for (uint64_t block = 0; (block = pool_next(pool, block + 1)) < ADDRESS_LIMIT;) {
        uint64_t size = GPOINTER_TO_SIZE(g_tree_lookup(pool->blocks, GSIZE_TO_POINTER(block)));
        if (block >= start && block + size <= end)
            continue;
        uint64_t low = MAX(block, start), high = MIN(block + size, end);
        if (low >= high) {
            pool_release(heap, pool, block, block + 1, actor);
            continue;
        }
        pool_take(pool, block, &size);
        heap->report(heap->context, MARK_DECLARED, block, size, actor);
        heap->report(heap->context, MARK_RESIZE, block, size, actor);
        pool_allocate(heap, pool, low, high - low, actor);
    }
}

static void pool_request(struct heap *heap, struct pool *pool, const struct request_event *request,
                         uint32_t actor)
{
    const uint64_t *arguments = request->arguments;
    switch (request->code) {
    case VG_USERREQ__DESTROY_MEMPOOL:
        pool_release(heap, pool, 0, ADDRESS_LIMIT, actor);
        g_hash_table_remove(heap->pools, GSIZE_TO_POINTER(arguments[0]));
        break;
    case VG_USERREQ__MEMPOOL_ALLOC:
        pool_declare(heap, pool, arguments[1], arguments[2], actor);
        break;
    case VG_USERREQ__MEMPOOL_FREE:
        pool_release(heap, pool, arguments[1], arguments[1] + 1, actor);
        break;
    case VG_USERREQ__MEMPOOL_TRIM:
        pool_trim(heap, pool, arguments[1], arguments[1] + arguments[2], actor);
        break;
    case VG_USERREQ__MEMPOOL_CHANGE:
        pool_resize(heap, pool, arguments[1], arguments[2], arguments[3], actor);
        break;
    case VG_USERREQ__MOVE_MEMPOOL:
        g_hash_table_steal(heap->pools, GSIZE_TO_POINTER(arguments[0]));
        g_hash_table_insert(heap->pools, GSIZE_TO_POINTER(arguments[1]), pool);
        break;
    default:
        break;
    }
}

void heap_request(struct heap *heap, const struct request_event *request, uint32_t actor)
{
    const uint64_t *arguments = request->arguments;
    struct pool *pool = g_hash_table_lookup(heap->pools, GSIZE_TO_POINTER(arguments[0]));
    switch (request->code) {
    case VG_USERREQ__MALLOCLIKE_BLOCK:
        pool_declare(heap, heap->loose, arguments[0], arguments[1], actor);
        break;
    case VG_USERREQ__RESIZEINPLACE_BLOCK:
        pool_resize(heap, heap->loose, arguments[0], arguments[0], arguments[2], actor);
        break;
    case VG_USERREQ__FREELIKE_BLOCK:
        pool_release(heap, heap->loose, arguments[0], arguments[0] + 1, actor);
        break;
    case VG_USERREQ__CREATE_MEMPOOL:
        if (!pool)
            g_hash_table_insert(heap->pools, GSIZE_TO_POINTER(arguments[0]),
                                pool_create(arguments[3] & VALGRIND_MEMPOOL_AUTO_FREE));
        break;
    default:
        if (pool)
            pool_request(heap, pool, request, actor);
    }
}
