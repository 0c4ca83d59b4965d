#include "compare/join.h"

#define NO_COLUMN SIZE_MAX

/* A key or detail of the joint table, and where each side has it. */
struct description {
    enum column_type type;
    size_t column, sources[SIDES];
    size_t unless_named; /* a column whose text, where it has one, blanks this one; or NO_COLUMN */
};

/* Keys that tell rows apart only where another key has no name for them. So a member that moved,
 * or a variable whose type changed, still matches. */
static const struct {
    const char *key, *name;
} second_keys[] = {{"offset", "field"}, {"size", "field"}, {"type", "name"}};

/* These follow the status. A side's presence is the number of its rows in a joint row. */
enum {
    AFTER_STATUS_PRESENCE = 1,
    AFTER_STATUS_MAGNITUDE = AFTER_STATUS_PRESENCE + SIDES,
};

const char *amount_key(enum amount_column column, const char *key)
{
    static const char *const prefixes[AMOUNT_COLUMNS] = {"old_", "new_", "delta_"};
    g_autofree char *joined = g_strconcat(prefixes[column], key, NULL);
    return g_intern_string(joined);
}

static size_t find_twin(const struct table *table, const struct column *column, size_t likely)
{
    for (size_t i = 0; i < table->column_count; i++) {
        size_t index = (likely + i) % table->column_count;
        const struct column *other = &table->columns[index];
        if (g_strcmp0(other->key, column->key) == 0 && other->type == column->type &&
            other->role == column->role && other->hidden == column->hidden)
            return index;
    }
    return NO_COLUMN;
}

static bool is_amount(const struct column *column)
{
    return column->role == ROLE_MEASURE ||
           (column->role != ROLE_KEY &&
            (column->type == COLUMN_COUNT || column->type == COLUMN_BYTES));
}

static size_t add_column(GArray *columns, struct column column)
{
    return g_array_append_val(columns, column)->len - 1;
}

/* The earlier column that names what a second key describes, or NO_COLUMN. */
static size_t find_name(const GArray *columns, const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(second_keys); i++)
        for (size_t j = 0; g_strcmp0(key, second_keys[i].key) == 0 && j < columns->len; j++)
            if (g_strcmp0(g_array_index(columns, struct column, j).key, second_keys[i].name) == 0)
                return j;
    return NO_COLUMN;
}

static void add_description(GArray *columns, GArray *descriptions, struct column column,
                            size_t old_index, size_t new_index)
{
    size_t name = column.role == ROLE_KEY ? find_name(columns, column.key) : NO_COLUMN;
    if (name != NO_COLUMN) {
        struct column hidden = {"", NULL, column.type, ROLE_KEY, .hidden = true};
        struct description key = {
            column.type, add_column(columns, hidden), {old_index, new_index}, name};
        g_array_append_val(descriptions, key);
    }
    if (column.role != ROLE_KEY || name != NO_COLUMN)
        column.role = ROLE_DETAIL;
    struct description description = {
        column.type, add_column(columns, column), {old_index, new_index}, NO_COLUMN};
    g_array_append_val(descriptions, description);
    if (column.type != COLUMN_PLACE)
        return;
    g_autofree char *key = g_strconcat(column.key ?: "", "old_line", NULL);
    add_column(columns, (struct column){g_intern_string(key), NULL, COLUMN_INTEGER, ROLE_MINIMUM,
                                        .hidden = column.hidden});
}

static void lay_out(struct join *join, GArray *descriptions, const struct table *old_table,
                    const struct table *new_table)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));
    for (size_t i = 0; i < new_table->column_count; i++) {
        const struct column *column = &new_table->columns[i];
        size_t twin = find_twin(old_table, column, i);
        if (twin == NO_COLUMN || column->type == COLUMN_POINTER || column->type == COLUMN_REAL ||
            column->type == COLUMN_ADDRESS)
            continue;
        if (is_amount(column))
            g_array_append_val(join->amounts, ((struct amount){*column, 0, {twin, i}}));
        else
            add_description(columns, descriptions, *column, twin, i);
    }
    join->status = add_column(columns, (struct column){.key = "status", .role = ROLE_DETAIL});
    for (int i = AFTER_STATUS_PRESENCE; i <= AFTER_STATUS_MAGNITUDE; i++)
        add_column(columns, (struct column){"", NULL, COLUMN_COUNT, ROLE_MEASURE, .hidden = true});
    for (size_t i = 0; i < join->amounts->len; i++) {
        struct amount *amount = &g_array_index(join->amounts, struct amount, i);
        amount->first = columns->len;
        for (int part = 0; part < AMOUNT_COLUMNS; part++)
            add_column(columns, (struct column){amount_key(part, amount->source.key), NULL,
                                                amount->source.type, ROLE_MEASURE,
                                                .hidden = amount->source.hidden});
    }
    join->table = table_create((struct column *)columns->data, columns->len);
}

static void add_side(struct join *join, const GArray *descriptions, struct matcher *matcher,
                     enum side side, const struct table *table)
{
    g_autofree union cell *cells = g_new(union cell, join->table->column_count);
    for (size_t i = 0; i < join->table->column_count; i++)
        cells[i].number = NO_NUMBER;
    cells[join->status].text = NULL;
    cells[join->status + AFTER_STATUS_PRESENCE + side].number = 1;

    for (size_t r = 0; r < table->row_count; r++) {
        const union cell *row = table_row(table, r);
        /* Sorting has scattered the rows. */
        const union cell *later = table_row(table, MIN(r + 8, table->row_count - 1));
        __builtin_prefetch(later);
        __builtin_prefetch(later + table->column_count - 1);
        for (size_t i = 0; i < descriptions->len; i++) {
            const struct description *it = &g_array_index(descriptions, struct description, i);
            union cell cell = cells[it->column] = row[it->sources[side]];
            if (it->unless_named != NO_COLUMN && cells[it->unless_named].text)
                cells[it->column] = (union cell){0};
            else if (column_is_text(it->type))
                cells[it->column].text = matcher_translate_text(matcher, side, cell.text);
            if (it->type != COLUMN_PLACE)
                continue;
            cells[it->column].location = matcher_translate(matcher, side, cell.location);
            if (side == SIDE_OLD)
                cells[it->column + 1].number = cell.location ? cell.location->line : NO_NUMBER;
        }
        for (size_t i = 0; i < join->amounts->len; i++) {
            const struct amount *amount = &g_array_index(join->amounts, struct amount, i);
            cells[amount->first + side] = row[amount->sources[side]];
        }
        table_add(join->table, cells);
    }
}

/* Returns whether the amount changed. */
static bool subtract(union cell *amount)
{
    if (amount[AMOUNT_OLD].number == NO_NUMBER && amount[AMOUNT_NEW].number == NO_NUMBER)
        return false;
    for (int side = 0; side < SIDES; side++)
        amount[side].number = add_counts(amount[side].number, 0);
    amount[AMOUNT_DELTA].number =
        subtract_counts(amount[AMOUNT_NEW].number, amount[AMOUNT_OLD].number);
    return amount[AMOUNT_DELTA].number != 0;
}

static void finish_row(const struct join *join, union cell *row)
{
    bool changed = false;
    for (size_t i = 0; i < join->amounts->len; i++) {
        const struct amount *amount = &g_array_index(join->amounts, struct amount, i);
        changed |= subtract(row + amount->first) && !amount->source.hidden;
    }
    const union cell *presence = row + join->status + AFTER_STATUS_PRESENCE;
    row[join->status].text = presence[SIDE_OLD].number == NO_NUMBER   ? "added"
                             : presence[SIDE_NEW].number == NO_NUMBER ? "removed"
                             : changed                                ? "changed"
                                                                      : "same";
    int64_t delta = add_counts(row[join->ordering->first + AMOUNT_DELTA].number, 0);
    row[join->status + AFTER_STATUS_MAGNITUDE].number = ABS(delta);
}

/* Returns what is left of `sort` for table_sort(). */
static const char *choose_rank(struct join *join, size_t view_rank, const char *sort)
{
    const struct amount *amounts = (const struct amount *)join->amounts->data;
    join->rank = amounts;
    for (const struct amount *amount = amounts; amount < amounts + join->amounts->len; amount++) {
        bool named = !amount->source.hidden && g_strcmp0(sort, amount->source.key) == 0;
        bool named_in_part = false;
        for (int part = 0; part < AMOUNT_COLUMNS; part++)
            named_in_part |= g_strcmp0(sort, join->table->columns[amount->first + part].key) == 0;
        if (named || named_in_part || amount->sources[SIDE_NEW] == view_rank)
            join->rank = amount;
        if (named || named_in_part)
            return named ? NULL : sort;
    }
    return sort;
}

static const struct amount *shown_part(const struct join *join, const struct amount *whole)
{
    g_autofree char *key = g_strconcat("shown_", whole->source.key, NULL);
    for (size_t i = 0; i < join->amounts->len; i++) {
        const struct amount *amount = &g_array_index(join->amounts, struct amount, i);
        if (g_str_equal(amount->source.key, key))
            return amount;
    }
    return whole;
}

struct join *join_create(struct matcher *matcher, const struct table *old_table,
                         const struct table *new_table, const struct selection *selection,
                         GError **error)
{
    g_autoptr(Join) join = g_new0(struct join, 1);
    join->amounts = g_array_new(false, false, sizeof(struct amount));
    g_autoptr(GArray) descriptions = g_array_new(false, false, sizeof(struct description));
    lay_out(join, descriptions, old_table, new_table);
    const char *sort = choose_rank(join, new_table->rank, selection->sort);
    bool folds_locals = selection->format == FORMAT_TEXT && !selection->locals;
    join->ordering = folds_locals ? shown_part(join, join->rank) : join->rank;

    /* Where the sides describe a row differently, the new one wins. */
    join->table->rank = join->status + AFTER_STATUS_PRESENCE + SIDE_NEW;
    add_side(join, descriptions, matcher, SIDE_NEW, new_table);
    add_side(join, descriptions, matcher, SIDE_OLD, old_table);
    table_merge(join->table);
    for (size_t i = 0; i < join->table->row_count; i++)
        finish_row(join, table_row(join->table, i));
    join->table->rank = join->status + AFTER_STATUS_MAGNITUDE;
    return table_sort(join->table, sort, error) ? g_steal_pointer(&join) : NULL;
}

void join_destroy(struct join *join)
{
    if (!join)
        return;
    table_destroy(join->table);
    g_array_unref(join->amounts);
    g_free(join);
}
