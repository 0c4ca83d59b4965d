#include "views/table.h"

#include "base/hot.h"

#include <string.h>

#define FIRST_SLOT_COUNT 512
#define FIRST_CHUNK_SIZE (16 << 10)
#define HUGE_PAGE_SIZE (2 << 20)
#define LARGEST_CHUNK_SIZE (2 * HUGE_PAGE_SIZE)

/* Finds rows by a hash of their cells. GHashTable would need a call per probe. */
struct row_index {
    struct row_slot {
        uint32_t hash;
        uint32_t row; /* plus 1; 0 in an empty slot */
    } * slots;
    size_t mask;
    GPtrArray *rows;
};

struct column_list {
    size_t *columns;
    size_t count;
};

/* The state between the first fact and the merge. A fact with a row's keys and other details goes
 * into a variant, which has the number of that row in one more cell. */
struct adding {
    struct row_index rows, variants;
    struct column_list places, other_keys; /* which tell rows apart */
    struct column_list details;            /* which tell variants apart; they include the places */
    struct column_list measures, extremes;
};

struct chunk {
    char *memory;
    size_t size, used;
};

static void *allocate_slots(size_t count)
{
    size_t size = count * sizeof(struct row_slot);
    return pages_allocate(size, size >= HUGE_PAGE_SIZE);
}

static void index_init(struct row_index *index, GPtrArray *rows)
{
    *index = (struct row_index){allocate_slots(FIRST_SLOT_COUNT), FIRST_SLOT_COUNT - 1, rows};
}

static void index_deinit(struct row_index *index)
{
    pages_free(index->slots, (index->mask + 1) * sizeof *index->slots);
}

static void index_grow(struct row_index *index)
{
    struct row_index old = *index;
    index->mask = 4 * (old.mask + 1) - 1;
    index->slots = allocate_slots(index->mask + 1);
    for (size_t i = 0; i <= old.mask; i++) {
        if (!old.slots[i].row)
            continue;
        size_t slot = old.slots[i].hash & index->mask;
        while (index->slots[slot].row)
            slot = (slot + 1) & index->mask;
        index->slots[slot] = old.slots[i];
    }
    index_deinit(&old);
}

#define FOR_EACH_COLUMN(column, list)                                                              \
    for (size_t next = 0, column; next < (list).count && (column = (list).columns[next], 1); next++)

static void list_column(struct column_list *list, size_t column)
{
    list->columns = g_renew(size_t, list->columns, list->count + 1);
    list->columns[list->count++] = column;
}

static struct adding *adding_create(const struct table *table)
{
    struct adding *adding = g_new0(struct adding, 1);
    index_init(&adding->rows, table->rows);
    index_init(&adding->variants, g_ptr_array_new());
    for (size_t i = 0; i < table->column_count; i++) {
        enum column_role role = table->columns[i].role;
        bool is_place = role == ROLE_KEY && table->columns[i].type == COLUMN_PLACE;
        struct column_list *list = is_place               ? &adding->places
                                   : role == ROLE_KEY     ? &adding->other_keys
                                   : role == ROLE_DETAIL  ? &adding->details
                                   : role == ROLE_MEASURE ? &adding->measures
                                                          : &adding->extremes;
        list_column(list, i);
        if (is_place)
            list_column(&adding->details, i);
    }
    return adding;
}

static void adding_destroy(struct adding *adding)
{
    index_deinit(&adding->rows);
    index_deinit(&adding->variants);
    g_ptr_array_unref(adding->variants.rows);
    g_free(adding->places.columns);
    g_free(adding->other_keys.columns);
    g_free(adding->details.columns);
    g_free(adding->measures.columns);
    g_free(adding->extremes.columns);
    g_free(adding);
}

static void clear_chunk(void *pointer)
{
    const struct chunk *chunk = pointer;
    pages_free(chunk->memory, chunk->size);
}

struct table *table_create(const struct column *columns, size_t column_count)
{
    struct table *table = g_new0(struct table, 1);
    table->columns = g_memdup2(columns, column_count * sizeof *columns);
    table->column_count = column_count;
    for (size_t i = column_count; i-- > 0;)
        if (columns[i].role == ROLE_MEASURE)
            table->rank = i;
    table->rows = g_ptr_array_new();
    table->chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    g_array_set_clear_func(table->chunks, clear_chunk);
    return table;
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    g_clear_pointer(&table->adding, adding_destroy);
    g_ptr_array_unref(table->rows);
    g_array_unref(table->chunks);
    g_free(table->columns);
    g_free(table);
}

void table_omit(struct table *table, size_t column)
{
    table->columns[column].hidden = true;
    table->columns[column].label = NULL;
}

int compare_cells(enum column_type type, union cell a, union cell b)
{
    if (column_is_text(type))
        return compare_texts(a.text, b.text);
    if (cell_is_unknown(type, a) || cell_is_unknown(type, b))
        return cell_is_unknown(type, b) - cell_is_unknown(type, a);
    switch (type) {
    case COLUMN_PLACE:
        return compare_numbers((int64_t)a.location->identity, (int64_t)b.location->identity);
    case COLUMN_REAL:
        return (a.real > b.real) - (a.real < b.real);
    case COLUMN_ADDRESS:
        return ((uint64_t)a.number > (uint64_t)b.number) -
               ((uint64_t)a.number < (uint64_t)b.number);
    default:
        return compare_numbers(a.number, b.number);
    }
}

static void combine(const struct table *table, union cell *row, const union cell *cells)
{
    FOR_EACH_COLUMN (i, table->adding->measures)
        row[i].number = add_counts(row[i].number, cells[i].number);
    FOR_EACH_COLUMN (i, table->adding->extremes) {
        const struct column *column = &table->columns[i];
        if (cell_is_unknown(column->type, cells[i]))
            continue;
        int order = compare_cells(column->type, cells[i], row[i]);
        if (cell_is_unknown(column->type, row[i]) || (order < 0) == (column->role == ROLE_MINIMUM))
            row[i] = cells[i];
    }
}

/* A copy of the cells that stays where it is, with room for `extra` more. */
static union cell *store(struct table *table, const union cell *cells, size_t extra)
{
    GArray *chunks = table->chunks;
    size_t size = (table->column_count + extra) * sizeof *cells;
    struct chunk *chunk =
        chunks->len ? &g_array_index(chunks, struct chunk, chunks->len - 1) : NULL;
    if (!chunk || chunk->used + size > chunk->size) {
        struct chunk fresh = {.size = chunk ? MIN(4 * chunk->size, LARGEST_CHUNK_SIZE)
                                            : MAX(FIRST_CHUNK_SIZE, size)};
        fresh.memory = pages_allocate(fresh.size, fresh.size >= HUGE_PAGE_SIZE);
        g_array_append_val(chunks, fresh);
        chunk = &g_array_index(chunks, struct chunk, chunks->len - 1);
    }
    chunk->used += size;
    return memcpy(chunk->memory + chunk->used - size, cells, table->column_count * sizeof *cells);
}

static uint64_t identity_of(union cell place)
{
    return place.location ? place.location->identity + 1 : 0;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 23 | hash >> 41) + word) * 0x9e3779b97f4a7c15;
}

static bool same_cells(struct column_list list, const union cell *a, const union cell *b)
{
    uint64_t difference = 0;
    FOR_EACH_COLUMN (i, list)
        difference |= a[i].number ^ b[i].number;
    return !difference;
}

static bool same_keys(const struct adding *adding, const union cell *a, const union cell *b)
{
    FOR_EACH_COLUMN (i, adding->places)
        if (a[i].location != b[i].location && identity_of(a[i]) != identity_of(b[i]))
            return false;
    return same_cells(adding->other_keys, a, b);
}

/* The slot of the row or variant that matches the cells, or else an empty one with its hash set. */
HOT_INLINE struct row_slot *find_slot(struct adding *adding, bool is_variant, uint64_t mixed,
                                      const union cell *cells)
{
    struct row_index *index = is_variant ? &adding->variants : &adding->rows;
    if (3 * (size_t)index->rows->len > 2 * index->mask)
        index_grow(index);
    uint32_t hash = mix(mixed, 0) >> 32;
    for (size_t i = hash & index->mask;; i = (i + 1) & index->mask) {
        struct row_slot *slot = &index->slots[i];
        if (!slot->row) {
            slot->hash = hash;
            return slot;
        }
        if (slot->hash == hash && same_keys(adding, index->rows->pdata[slot->row - 1], cells) &&
            (!is_variant || same_cells(adding->details, index->rows->pdata[slot->row - 1], cells)))
            return slot;
    }
}

static union cell *add_variant(struct table *table, uint64_t hash, size_t row,
                               const union cell *cells)
{
    struct adding *adding = table->adding;
    FOR_EACH_COLUMN (i, adding->details)
        hash = mix(hash, cells[i].number);
    GPtrArray *variants = adding->variants.rows;
    struct row_slot *slot = find_slot(adding, true, hash, cells);
    if (slot->row) {
        combine(table, variants->pdata[slot->row - 1], cells);
        return variants->pdata[slot->row - 1];
    }
    union cell *variant = store(table, cells, 1);
    variant[table->column_count].number = (int64_t)row;
    g_ptr_array_add(variants, variant);
    slot->row = variants->len;
    return variant;
}

union cell *table_add(struct table *table, const union cell *cells)
{
    if (!table->adding) /* only now, so that the view could adjust its columns' roles */
        table->adding = adding_create(table);
    struct adding *adding = table->adding;
    uint64_t hash = 0;
    FOR_EACH_COLUMN (i, adding->places)
        hash = mix(hash, identity_of(cells[i]));
    FOR_EACH_COLUMN (i, adding->other_keys)
        hash = mix(hash, cells[i].number);

    struct row_slot *slot = find_slot(adding, false, hash, cells);
    if (!slot->row) {
        g_ptr_array_add(table->rows, store(table, cells, 0));
        slot->row = ++table->row_count;
    } else if (cells[table->rank].number == NO_NUMBER || /* so its details weigh nothing */
               same_cells(adding->details, table_row(table, slot->row - 1), cells)) {
        combine(table, table_row(table, slot->row - 1), cells);
    } else {
        return add_variant(table, hash, slot->row - 1, cells);
    }
    return table_row(table, slot->row - 1);
}

void table_merge(struct table *table)
{
    if (!table->adding)
        return;
    const GPtrArray *variants = table->adding->variants.rows;
    g_autofree int64_t *heaviest = g_new(int64_t, table->row_count);
    for (size_t i = 0; i < variants->len; i++) {
        size_t row = ((const union cell *)variants->pdata[i])[table->column_count].number;
        heaviest[row] = table_row(table, row)[table->rank].number;
    }
    for (size_t i = 0; i < variants->len; i++) {
        const union cell *variant = variants->pdata[i];
        size_t row = variant[table->column_count].number;
        combine(table, table_row(table, row), variant);
        if (variant[table->rank].number <= heaviest[row])
            continue;
        heaviest[row] = variant[table->rank].number;
        FOR_EACH_COLUMN (column, table->adding->details)
            table_row(table, row)[column] = variant[column];
    }
    g_clear_pointer(&table->adding, adding_destroy);
}

int64_t table_sum(const struct table *table, size_t column)
{
    int64_t sum = table->row_count ? NO_NUMBER : 0;
    for (size_t i = 0; i < table->row_count; i++)
        sum = add_counts(sum, table_row(table, i)[column].number);
    return sum;
}

GArray *table_flatten(const struct table *table)
{
    static const struct flat_column parts[] = {
        {"file", COLUMN_PATH, .part = PLACE_FILE},
        {"line", COLUMN_INTEGER, .part = PLACE_LINE},
        {"function", COLUMN_NAME, .part = PLACE_FUNCTION},
        {"via", COLUMN_NAME, .part = PLACE_VIA},
        {"binary", COLUMN_PATH, .part = PLACE_BINARY},
        {"binary_offset", COLUMN_ADDRESS, .part = PLACE_BINARY_OFFSET},
    };
    GArray *flattened = g_array_new(FALSE, FALSE, sizeof(struct flat_column));
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->hidden || column->type == COLUMN_POINTER)
            continue;
        struct flat_column flat = {column->key, column->type, column->role, i, PLACE_NONE};
        if (column->type != COLUMN_PLACE) {
            g_array_append_val(flattened, flat);
            continue;
        }
        for (size_t j = 0; j < G_N_ELEMENTS(parts); j++) {
            if (parts[j].part == PLACE_VIA && column->without_via)
                continue;
            g_autofree char *key = g_strconcat(column->key, parts[j].key, NULL);
            flat.key = g_intern_string(key);
            flat.type = parts[j].type;
            flat.part = parts[j].part;
            g_array_append_val(flattened, flat);
        }
    }
    return flattened;
}

union cell flat_place_cell(const struct flat_column *flat, const struct location *location)
{
    if (!location)
        return column_is_text(flat->type) ? (union cell){.text = NULL} : (union cell){NO_NUMBER};
    switch (flat->part) {
    case PLACE_FILE:
        return (union cell){.text = location->file->path};
    case PLACE_LINE:
        return (union cell){.number = location->line};
    case PLACE_FUNCTION:
        return (union cell){.text = location->function->name};
    case PLACE_VIA:
        return (union cell){.text = location->via};
    case PLACE_BINARY:
        return (union cell){.text = location->binary->path};
    default:
        return (union cell){.number = location->binary_offset};
    }
}
