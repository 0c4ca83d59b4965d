#include "profile/merge.h"

#include "base/tally.h"
#include "profile/database.h"
#include "profile/writer.h"

#include <unistd.h>

struct merged_column {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB */
    bool required;
    struct merged_table *target; /* what it refers to, or null */
};

struct merged_table {
    const char *name; /* interned */
    GArray *columns;
    bool has_id; /* as its first column */
    uint64_t last_id;
    GHashTable *shared_rows; /* of a dictionary: a row's other columns, as GBytes, to its id */
    struct tally new_ids;    /* by their ids in the current input */
};

struct merged_setting {
    char *value;
    const char *input;
};

struct merger {
    struct profile_writer *writer;
    GPtrArray *tables; /* each after those that it refers to */
    GHashTable *settings;
    const char *input;
};

/* Null if it fails, which sqlite3_step() reports in turn. */
static sqlite3_stmt *prepare(sqlite3 *database, const char *text)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, text, -1, &statement, NULL);
    return statement;
}

static const char *column_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

static void merged_table_destroy(void *data)
{
    struct merged_table *table = data;
    g_array_unref(table->columns);
    g_clear_pointer(&table->shared_rows, g_hash_table_unref);
    tally_deinit(&table->new_ids);
    g_free(table);
}

/* Adds a table, after those that it refers to, unless it is there already. */
static struct merged_table *describe_table(GPtrArray *tables, sqlite3 *schema, const char *name)
{
    for (size_t i = 0; i < tables->len; i++)
        if (g_str_equal(((struct merged_table *)tables->pdata[i])->name, name))
            return tables->pdata[i];

    struct merged_table *table = g_new0(struct merged_table, 1);
    table->name = g_intern_string(name);
    table->columns = g_array_new(false, false, sizeof(struct merged_column));
    tally_init(&table->new_ids);
    g_autoptr(sqlite3_stmt) columns =
        prepare(schema, "SELECT c.name, c.type, c.\"notnull\", r.\"table\""
                        " FROM pragma_table_info(?1) AS c"
                        " LEFT JOIN pragma_foreign_key_list(?1) AS r ON r.\"from\" = c.name"
                        " ORDER BY c.cid");
    sqlite3_bind_text(columns, 1, table->name, -1, SQLITE_STATIC);
    while (sqlite3_step(columns) == SQLITE_ROW) {
        const char *type = column_text(columns, 1), *target = column_text(columns, 3);
        struct merged_column column = {
            .type = g_str_equal(type, "TEXT")   ? SQLITE_TEXT
                    : g_str_equal(type, "BLOB") ? SQLITE_BLOB
                                                : SQLITE_INTEGER,
            .required = sqlite3_column_int(columns, 2),
        };
        if (target)
            column.target =
                g_str_equal(target, name) ? table : describe_table(tables, schema, target);
        if (table->columns->len == 0)
            table->has_id = g_str_equal(column_text(columns, 0), "id");
        g_array_append_val(table->columns, column);
    }
    if (table->has_id && !g_str_equal(name, "processes") && !g_str_equal(name, "parts"))
        table->shared_rows =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_ptr_array_add(tables, table);
    return table;
}

static GPtrArray *describe_schema(void)
{
    g_autoptr(sqlite3) schema = profile_open_model();
    GPtrArray *tables = g_ptr_array_new_with_free_func(merged_table_destroy);
    g_autoptr(sqlite3_stmt) names = prepare(
        schema, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'settings'");
    while (sqlite3_step(names) == SQLITE_ROW)
        describe_table(tables, schema, column_text(names, 0));
    return tables;
}

static bool check_end(const struct merger *merger, sqlite3 *database, int status, GError **error)
{
    return status == SQLITE_DONE || fail_damaged(error, merger->input, sqlite3_errmsg(database));
}

static void merged_setting_destroy(void *data)
{
    struct merged_setting *setting = data;
    g_free(setting->value);
    g_free(setting);
}

static bool merge_setting(struct merger *merger, const char *key, const char *value, GError **error)
{
    struct merged_setting *first = g_hash_table_lookup(merger->settings, key);
    if (!first) {
        first = g_new(struct merged_setting, 1);
        *first = (struct merged_setting){g_strdup(value), merger->input};
        g_hash_table_insert(merger->settings, g_strdup(key), first);
        profile_set(merger->writer, key, value);
    }
    static const char *const may_differ[] = {
        "command", "bandsaw", "toggle_collect", "zero_before", "dump_before", "dump_after", NULL};
    if (g_strcmp0(first->value, value) == 0 || g_strv_contains(may_differ, key))
        return true;
    return fail(error,
                "cannot merge profiles that differ in %s: %s has '%s' and %s has '%s'; "
                "record them with the same options",
                key, first->input, first->value ? first->value : "", merger->input,
                value ? value : "");
}

static bool merge_settings(struct merger *merger, sqlite3 *database, GError **error)
{
    g_autoptr(sqlite3_stmt) rows = prepare(database, "SELECT key, value FROM settings");
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        const char *key = column_text(rows, 0);
        if (key && !merge_setting(merger, key, column_text(rows, 1), error))
            return false;
    }
    return check_end(merger, database, status, error);
}

/* Gives each value its declared type, whatever the input holds. A reference that leads nowhere
 * becomes 0, which is no row's id. */
static struct profile_value read_value(sqlite3_stmt *row, int index,
                                       const struct merged_column *column)
{
    sqlite3_value *value = sqlite3_column_value(row, index);
    if (!column->required && sqlite3_value_type(value) == SQLITE_NULL)
        return sql_null();
    if (column->type == SQLITE_INTEGER) {
        uint64_t number = sqlite3_value_int64(value);
        return sql_integer(column->target && number ? tally_get(&column->target->new_ids, number)
                                                    : number);
    }
    const char *bytes =
        column->type == SQLITE_TEXT ? column_text(row, index) : sqlite3_column_blob(row, index);
    if (!bytes)
        bytes = "";
    return column->type == SQLITE_TEXT ? sql_text(bytes)
                                       : sql_blob(bytes, sqlite3_column_bytes(row, index));
}

/* Bytes that are equal exactly when the values are. */
static GBytes *identify(const struct profile_value *values, size_t count)
{
    GString *bytes = g_string_sized_new(count * (1 + sizeof(int64_t)));
    for (const struct profile_value *value = values; value < values + count; value++) {
        int64_t number = value->kind == VALUE_TEXT ? (int64_t)strlen(value->bytes) : value->integer;
        g_string_append_c(bytes, value->kind);
        g_string_append_len(bytes, (const char *)&number, sizeof number);
        if (value->bytes)
            g_string_append_len(bytes, value->bytes, number);
    }
    return g_string_free_to_bytes(bytes);
}

/* Gives the row its id in the output. False if an equal row is there already. */
static bool renumber(struct merged_table *table, struct profile_value *values)
{
    g_autoptr(GBytes) identity =
        table->shared_rows ? identify(values + 1, table->columns->len - 1) : NULL;
    uint64_t id =
        identity ? GPOINTER_TO_SIZE(g_hash_table_lookup(table->shared_rows, identity)) : 0;
    bool is_new = id == 0;
    if (is_new)
        id = ++table->last_id;
    if (is_new && identity)
        g_hash_table_insert(table->shared_rows, g_steal_pointer(&identity), GSIZE_TO_POINTER(id));
    if (values[0].integer)
        *tally_at(&table->new_ids, values[0].integer) = id;
    values[0] = sql_integer(id);
    return is_new;
}

static bool merge_table(struct merger *merger, struct merged_table *table, sqlite3 *database,
                        GError **error)
{
    g_autofree char *select =
        g_strdup_printf("SELECT * FROM %s%s", table->name, table->has_id ? " ORDER BY id" : "");
    g_autoptr(sqlite3_stmt) rows = prepare(database, select);
    size_t count = table->columns->len;
    g_autofree struct profile_value *values = g_new0(struct profile_value, count);
    tally_clear(&table->new_ids);
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        for (size_t i = 0; i < count; i++)
            values[i] =
                read_value(rows, i, &g_array_index(table->columns, struct merged_column, i));
        if (!table->has_id || renumber(table, values))
            profile_insert_values(merger->writer, table->name, values, count);
    }
    return check_end(merger, database, status, error);
}

static bool merge_input(struct merger *merger, const char *input, GError **error)
{
    merger->input = input;
    g_autoptr(sqlite3) database = profile_open_database(input, error);
    if (!database || !merge_settings(merger, database, error))
        return false;
    for (size_t i = 0; i < merger->tables->len; i++)
        if (!merge_table(merger, merger->tables->pdata[i], database, error))
            return false;
    return true;
}

bool profile_merge(const char *output, const char *const *inputs, GError **error)
{
    struct profile_writer *writer = profile_writer_create(output, error);
    if (!writer)
        return false;
    g_autoptr(GPtrArray) tables = describe_schema();
    g_autoptr(GHashTable) settings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, merged_setting_destroy);
    struct merger merger = {.writer = writer, .tables = tables, .settings = settings};
    bool merged = true;
    for (; merged && *inputs; inputs++)
        merged = merge_input(&merger, *inputs, error);
    if (profile_writer_close(writer, merged ? error : NULL) && merged)
        return true;
    unlink(output);
    return false;
}
