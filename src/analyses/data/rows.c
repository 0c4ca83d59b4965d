#include "analyses/data/rows.h"

#define FIRST_CAPACITY 4096
/* So that few rows which are in use at the same time share a head. */
#define HEADS_PER_ROW 4

static void link_row(struct rows *rows, uint32_t id)
{
    uint32_t *head = rows_head(rows, rows->all[id].who, rows->all[id].location);
    rows->all[id].next = *head;
    *head = id;
}

static size_t heads_size(const struct rows *rows)
{
    return (size_t)rows->capacity * HEADS_PER_ROW * sizeof *rows->heads;
}

static void make_heads(struct rows *rows)
{
    rows->heads = pages_allocate(heads_size(rows), true);
    rows->shift = 64 - __builtin_ctzll((uint64_t)rows->capacity * HEADS_PER_ROW);
    for (uint32_t id = 1; id < rows->count; id++)
        link_row(rows, id);
}

static void grow(struct rows *rows)
{
    size_t size = rows->capacity * sizeof *rows->all;
    rows->all = pages_grow(rows->all, size, 2 * size);
    pages_free(rows->heads, heads_size(rows));
    rows->capacity *= 2;
    make_heads(rows);
}

void rows_init(struct rows *rows)
{
    *rows = (struct rows){pages_allocate(FIRST_CAPACITY * sizeof *rows->all, true), .count = 1,
                          .capacity = FIRST_CAPACITY};
    make_heads(rows);
}

void rows_deinit(struct rows *rows)
{
    pages_free(rows->all, rows->capacity * sizeof *rows->all);
    pages_free(rows->heads, heads_size(rows));
}

struct row *rows_find(struct rows *rows, uint64_t who, uint32_t location)
{
    uint32_t *head = rows_head(rows, who, location);
    for (uint32_t *link = head; *link; link = &rows->all[*link].next) {
        uint32_t id = *link;
        struct row *row = &rows->all[id];
        if (row->who == who && row->location == location) {
            *link = row->next;
            row->next = *head;
            *head = id;
            return row;
        }
    }
    return NULL;
}

static void zero_row(struct row *row)
{
    row->count = row->highest = row->votes = 0;
    row->lowest = UINT64_MAX;
}

struct row *rows_add(struct rows *rows, uint64_t who, uint32_t location)
{
    if (rows->count == rows->capacity)
        grow(rows);
    struct row *row = &rows->all[rows->count];
    *row = (struct row){.who = who, .location = location};
    zero_row(row);
    link_row(rows, rows->count++);
    return row;
}

void rows_zero(struct rows *rows)
{
    for (uint32_t id = 1; id < rows->count; id++)
        zero_row(&rows->all[id]);
}

void row_add_counts(struct row *row, uint64_t count, int32_t stride, uint64_t regular)
{
    row->count += count;
    uint64_t lead = 2 * regular - MIN(2 * regular, count);
    if (stride == row->stride) {
        row->votes += lead;
    } else if (lead > row->votes) {
        row->stride = stride;
        row->votes = lead - row->votes;
    } else {
        row->votes -= lead;
    }
}
