#include "analyses/flow/cell_pool.h"

#include "analyses/flow/shadow.h"

#define CHUNK_BYTES ((size_t)32 << 20)
#define LARGEST_BYTES (SHADOW_PAGE * sizeof(uint32_t))

struct __attribute__((may_alias)) free_block {
    struct free_block *next;
};

struct cell_pool {
    struct free_block *free[SHADOW_COARSEST + 1]; /* by shift */
    GPtrArray *chunks;
    size_t left; /* bytes not yet used in the last chunk */
};

static void free_chunk(void *chunk)
{
    pages_free(chunk, CHUNK_BYTES);
}

struct cell_pool *cell_pool_create(void)
{
    struct cell_pool *pool = g_new0(struct cell_pool, 1);
    pool->chunks = g_ptr_array_new_with_free_func(free_chunk);
    return pool;
}

void cell_pool_destroy(struct cell_pool *pool)
{
    g_ptr_array_unref(pool->chunks);
    g_free(pool);
}

static uint32_t *take_new(struct cell_pool *pool)
{
    if (!pool->left) {
        g_ptr_array_add(pool->chunks, pages_allocate(CHUNK_BYTES, true));
        pool->left = CHUNK_BYTES;
    }
    char *block = (char *)pool->chunks->pdata[pool->chunks->len - 1] + CHUNK_BYTES - pool->left;
    pool->left -= LARGEST_BYTES;
    return (uint32_t *)block;
}

uint32_t *cell_pool_take(struct cell_pool *pool, unsigned shift)
{
    unsigned found = shift;
    while (found && !pool->free[found])
        found--;
    uint32_t *cells = (uint32_t *)pool->free[found];
    if (cells)
        pool->free[found] = pool->free[found]->next;
    else
        cells = take_new(pool);
    while (found++ < shift)
        cell_pool_give(pool, cells + (SHADOW_PAGE >> found), found);
    return cells;
}

void cell_pool_give(struct cell_pool *pool, uint32_t *cells, unsigned shift)
{
    struct free_block *block = (struct free_block *)cells;
    block->next = pool->free[shift];
    pool->free[shift] = block;
}
