#include "views/table.h"

#include <math.h>
#include <string.h>

/* Finds rows by the cells that identify them. GHashTable would need each row at a fixed address,
 * and a call per probe. */
struct row_index {
    size_t *columns; /* that identify a row */
    size_t column_count;
    bool by_identity; /* places match if they share a row, not only if they are the same */
    struct row_slot {
        uint32_t hash;
        uint32_t row; /* plus 1; 0 in an empty slot */
    } * slots;
    size_t mask;
};

#define FIRST_SLOT_COUNT 1024

static struct row_index *index_create(const struct table *table, bool keys_only)
{
    struct row_index *index = g_new0(struct row_index, 1);
    index->columns = g_new(size_t, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        enum column_role role = table->columns[i].role;
        if (role == ROLE_KEY || (role == ROLE_DETAIL && !keys_only))
            index->columns[index->column_count++] = i;
    }
    index->by_identity = keys_only;
    index->mask = ((size_t)1 << g_bit_storage(MAX(2 * table->row_count, FIRST_SLOT_COUNT))) - 1;
    index->slots = g_new0(struct row_slot, index->mask + 1);
    return index;
}

static void index_destroy(struct row_index *index)
{
    if (!index)
        return;
    g_free(index->columns);
    g_free(index->slots);
    g_free(index);
}

static void index_grow(struct row_index *index)
{
    g_autofree struct row_slot *old = index->slots;
    size_t old_count = index->mask + 1;
    index->mask = 2 * old_count - 1;
    index->slots = g_new0(struct row_slot, 2 * old_count);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].row)
            continue;
        size_t slot = old[i].hash & index->mask;
        while (index->slots[slot].row)
            slot = (slot + 1) & index->mask;
        index->slots[slot] = old[i];
    }
}

static uint64_t index_word(const struct table *table, const union cell *cells, size_t i)
{
    size_t column = table->index->columns[i];
    if (table->index->by_identity && table->columns[column].type == COLUMN_PLACE)
        return cells[column].location ? cells[column].location->identity + 1 : 0;
    return cells[column].number;
}

static bool same_row(const struct table *table, const union cell *a, const union cell *b)
{
    for (size_t i = 0; i < table->index->column_count; i++)
        if (index_word(table, a, i) != index_word(table, b, i))
            return false;
    return true;
}

/* The row that matches the cells. If there is none, it is to be row `row_count`. */
static size_t find_row(struct table *table, const union cell *cells)
{
    struct row_index *index = table->index;
    if (2 * table->row_count > index->mask)
        index_grow(index);
    uint64_t mixed = 0;
    for (size_t i = 0; i < index->column_count; i++)
        mixed = ((mixed ^ mixed >> 29) + index_word(table, cells, i)) * 0x9e3779b97f4a7c15;
    uint32_t hash = (mixed ^ mixed >> 29) * 0x9e3779b97f4a7c15 >> 32;

    for (size_t i = hash & index->mask;; i = (i + 1) & index->mask) {
        struct row_slot *slot = &index->slots[i];
        if (!slot->row) {
            *slot = (struct row_slot){hash, table->row_count + 1};
            return table->row_count;
        }
        if (slot->hash == hash && same_row(table, table_row(table, slot->row - 1), cells))
            return slot->row - 1;
    }
}

struct table *table_create(const struct column *columns, size_t column_count)
{
    struct table *table = g_new0(struct table, 1);
    table->columns = g_memdup2(columns, column_count * sizeof *columns);
    table->column_count = column_count;
    for (size_t i = column_count; i-- > 0;)
        if (columns[i].role == ROLE_MEASURE)
            table->rank = i;
    table->cells = g_array_new(FALSE, FALSE, sizeof(union cell));
    return table;
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    index_destroy(table->index);
    g_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void table_omit(struct table *table, size_t column)
{
    table->columns[column].hidden = true;
    table->columns[column].label = NULL;
}

static int compare_values(enum column_type type, union cell a, union cell b)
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
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->role == ROLE_MEASURE) {
            row[i].number = add_counts(row[i].number, cells[i].number);
        } else if (column->role == ROLE_MINIMUM || column->role == ROLE_MAXIMUM) {
            if (cell_is_unknown(column->type, cells[i]))
                continue;
            int order = compare_values(column->type, cells[i], row[i]);
            if (cell_is_unknown(column->type, row[i]) ||
                (order < 0) == (column->role == ROLE_MINIMUM))
                row[i] = cells[i];
        }
    }
}

void table_add(struct table *table, const union cell *cells)
{
    if (!table->index) /* only now, so that the view could adjust its columns' roles */
        table->index = index_create(table, false);
    size_t row = find_row(table, cells);
    if (row < table->row_count) {
        combine(table, table_row(table, row), cells);
    } else {
        g_array_append_vals(table->cells, cells, table->column_count);
        table->row_count++;
    }
}

void table_merge(struct table *table)
{
    if (!table->index)
        return;
    index_destroy(table->index);
    table->index = index_create(table, true);
    size_t count = table->row_count;
    g_autofree int64_t *heaviest = g_new(int64_t, count);

    table->row_count = 0;
    for (size_t i = 0; i < count; i++) {
        const union cell *cells = table_row(table, i);
        int64_t weight = cells[table->rank].number;
        size_t found = find_row(table, cells);
        union cell *row = table_row(table, found);
        if (found == table->row_count) {
            memmove(row, cells, table->column_count * sizeof *row);
            heaviest[table->row_count++] = weight;
            continue;
        }
        combine(table, row, cells);
        if (weight <= heaviest[found])
            continue;
        heaviest[found] = weight;
        for (size_t j = 0; j < table->column_count; j++)
            if (table->columns[j].role == ROLE_KEY || table->columns[j].role == ROLE_DETAIL)
                row[j] = cells[j];
    }
    g_array_set_size(table->cells, table->row_count * table->column_count);
    g_clear_pointer(&table->index, index_destroy);
}

int64_t table_sum(const struct table *table, size_t column)
{
    int64_t sum = table->row_count ? NO_NUMBER : 0;
    for (size_t i = 0; i < table->row_count; i++)
        sum = add_counts(sum, table_row(table, i)[column].number);
    return sum;
}

struct sort_order {
    const struct table *table;
    struct flat_column first;
    bool downwards;
};

/* Stands for a row while sorting. Its numbers settle nearly every comparison, which spares the
 * cache misses of visiting the rows and their places. */
struct sort_entry {
    int64_t first;   /* the value sorted by, if that is a plain number; otherwise 0 */
    int64_t rank;
    uint64_t places; /* the identities of the places that the row's keys begin with */
    const union cell *row;
};

static bool is_plain_number(enum column_type type)
{
    return type == COLUMN_INTEGER || type == COLUMN_COUNT || type == COLUMN_BYTES;
}

static struct sort_entry make_entry(const struct sort_order *order, const union cell *row)
{
    const struct table *table = order->table;
    struct sort_entry entry = {.row = row};
    if (is_plain_number(order->first.type))
        entry.first = flat_cell(&order->first, row).number;
    if (table->columns[table->rank].role == ROLE_MEASURE)
        entry.rank = row[table->rank].number;
    for (size_t i = 0; i < MIN(table->column_count, 2); i++) {
        if (table->columns[i].type != COLUMN_PLACE || table->columns[i].role != ROLE_KEY)
            break;
        entry.places = entry.places << 32 | (row[i].location ? row[i].location->identity + 1 : 0);
    }
    return entry;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct sort_order *order = context;
    const struct sort_entry *a = left, *b = right;
    int result = is_plain_number(order->first.type)
                     ? compare_numbers(a->first, b->first)
                     : compare_values(order->first.type, flat_cell(&order->first, a->row),
                                      flat_cell(&order->first, b->row));
    if (result)
        return order->downwards ? -result : result;
    result = compare_numbers(b->rank, a->rank) ?: (a->places > b->places) - (a->places < b->places);
    const struct table *table = order->table;
    for (size_t i = 0; !result && i < table->column_count; i++)
        if (table->columns[i].role == ROLE_KEY)
            result = compare_values(table->columns[i].type, a->row[i], b->row[i]);
    return result;
}

static void sort_rows(struct table *table, struct sort_order *order)
{
    g_autofree struct sort_entry *entries = g_new(struct sort_entry, table->row_count);
    for (size_t i = 0; i < table->row_count; i++)
        entries[i] = make_entry(order, table_row(table, i));
    g_qsort_with_data(entries, (int)table->row_count, sizeof *entries, compare_entries, order);

    GArray *sorted = g_array_sized_new(FALSE, FALSE, sizeof(union cell), table->cells->len);
    for (size_t i = 0; i < table->row_count; i++)
        g_array_append_vals(sorted, entries[i].row, table->column_count);
    g_array_unref(table->cells);
    table->cells = sorted;
}

static bool find_flat_column(const struct table *table, const char *key, struct flat_column *found,
                             GError **error)
{
    g_autoptr(GArray) columns = table_flatten(table);
    g_autoptr(GString) keys = g_string_new(NULL);
    for (size_t i = 0; i < columns->len; i++) {
        *found = g_array_index(columns, struct flat_column, i);
        if (g_str_equal(found->key, key))
            return true;
        g_string_append_printf(keys, "%s%s", i ? ", " : "", found->key);
    }
    return fail_usage(error, "cannot sort by '%s'; this report's keys are %s", key, keys->str);
}

bool table_sort(struct table *table, const char *key, GError **error)
{
    table_merge(table);
    const struct column *rank = &table->columns[table->rank];
    struct sort_order order = {
        .table = table,
        .first = {.type = rank->type, .role = rank->role, .column = table->rank},
    };
    if (key && !find_flat_column(table, key, &order.first, error))
        return false;
    enum column_type type = order.first.type;
    order.downwards = order.first.role == ROLE_MEASURE || type == COLUMN_COUNT ||
                      type == COLUMN_BYTES || type == COLUMN_REAL;
    if (order.first.role == ROLE_MEASURE)
        table->rank = order.first.column;
    sort_rows(table, &order);
    return true;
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

union cell flat_cell(const struct flat_column *flat, const union cell *row)
{
    if (flat->part == PLACE_NONE)
        return row[flat->column];
    const struct location *location = row[flat->column].location;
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

bool column_is_text(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_NAME || type == COLUMN_PATH;
}

bool cell_is_unknown(enum column_type type, union cell cell)
{
    if (column_is_text(type) || type == COLUMN_PLACE || type == COLUMN_POINTER)
        return !cell.pointer;
    return type == COLUMN_REAL ? !isfinite(cell.real) : cell.number == NO_NUMBER;
}
