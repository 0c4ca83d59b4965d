/* Sorts a table's rows by one criterion after another. A profile of a large program has hundreds of
 * thousands of rows, so long runs are sorted by the digits of their numbers, which visits each row
 * once and not at each comparison. */
#include "views/table.h"

#include <string.h>

#define DIGIT_BITS 8
#define DIGIT_VALUES (1 << DIGIT_BITS)
#define SHORT_RUN 16

struct criterion {
    struct flat_column column;
    bool downwards;
};

/* The criteria that remain. */
struct order {
    const struct criterion *next, *end;
};

struct entry {
    uint64_t key;
    union cell *row;
};

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct order *order = context;
    const struct entry *a = left, *b = right;
    for (const struct criterion *it = order->next; it < order->end; it++) {
        int result = compare_cells(it->column.type, flat_cell(&it->column, a->row),
                                   flat_cell(&it->column, b->row));
        if (result)
            return it->downwards ? -result : result;
    }
    return 0;
}

static bool has_digits(const struct criterion *criterion)
{
    enum column_type type = criterion->column.type;
    return !column_is_text(type) && type != COLUMN_REAL && type != COLUMN_ADDRESS;
}

/* Keys are in the order of compare_cells(). */
static uint64_t key_of(const struct criterion *criterion, const union cell *row)
{
    union cell cell = flat_cell(&criterion->column, row);
    uint64_t key = criterion->column.type != COLUMN_PLACE ? cell.number ^ (UINT64_C(1) << 63)
                   : cell.location                        ? cell.location->identity + 1
                                                          : 0;
    return criterion->downwards ? ~key : key;
}

static void sort_by_insertion(struct entry *entries, size_t count)
{
    for (size_t i = 1, j; i < count; i++) {
        struct entry entry = entries[i];
        for (j = i; j > 0 && entries[j - 1].key > entry.key; j--)
            entries[j] = entries[j - 1];
        entries[j] = entry;
    }
}

static void sort_by_digits(struct entry *entries, struct entry *spare, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= entries[i].key ^ entries[0].key;
    struct entry *from = entries, *to = spare;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGIT_VALUES == 0)
            continue;
        uint32_t starts[DIGIT_VALUES + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
        struct entry *sorted = to;
        to = from;
        from = sorted;
    }
    memmove(entries, from, count * sizeof *entries);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each column */
static void sort_run(struct entry *entries, struct entry *spare, size_t count, struct order order)
{
    if (count < 2 || order.next == order.end)
        return;
    if (!has_digits(order.next)) {
        g_qsort_with_data(entries, (int)count, sizeof *entries, compare_entries, &order);
        return;
    }
    for (size_t i = 0; i < count; i++)
        entries[i].key = key_of(order.next, entries[i].row);
    if (count <= SHORT_RUN)
        sort_by_insertion(entries, count);
    else
        sort_by_digits(entries, spare, count);
    order.next++;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].key == entries[first].key)
            end++;
        sort_run(entries + first, spare, end - first, order);
    }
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

static struct flat_column whole_column(const struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];
    return (struct flat_column){column->key, column->type, column->role, index, PLACE_NONE};
}

bool table_sort(struct table *table, const char *key, GError **error)
{
    table_merge(table);
    struct flat_column first = whole_column(table, table->rank);
    if (key && !find_flat_column(table, key, &first, error))
        return false;
    if (first.role == ROLE_MEASURE)
        table->rank = first.column;

    g_autofree struct criterion *criteria = g_new(struct criterion, table->column_count + 2);
    struct criterion *end = criteria;
    *end++ = (struct criterion){first, first.role == ROLE_MEASURE || first.type == COLUMN_COUNT ||
                                           first.type == COLUMN_BYTES || first.type == COLUMN_REAL};
    if (table->columns[table->rank].role == ROLE_MEASURE && table->rank != first.column)
        *end++ = (struct criterion){whole_column(table, table->rank), true};
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].role == ROLE_KEY)
            *end++ = (struct criterion){whole_column(table, i), false};

    size_t count = table->row_count;
    g_autofree struct entry *entries = g_new(struct entry, 2 * count + 1);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){.row = table_row(table, i)};
    sort_run(entries, entries + count, count, (struct order){criteria, end});
    for (size_t i = 0; i < count; i++)
        table->rows->pdata[i] = entries[i].row;
    return true;
}
