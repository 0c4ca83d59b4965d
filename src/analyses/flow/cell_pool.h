/* Memory for the cells of shadow pages, on huge pages. A block holds SHADOW_PAGE >> shift cells. */
#pragma once

#include <stdint.h>

struct cell_pool;

struct cell_pool *cell_pool_create(void);
/* Frees all blocks too. */
void cell_pool_destroy(struct cell_pool *pool);

/* The block's contents are undefined. */
uint32_t *cell_pool_take(struct cell_pool *pool, unsigned shift);
void cell_pool_give(struct cell_pool *pool, uint32_t *cells, unsigned shift);
