#include "profile/writer.h"

#include "profile/schema.h"

#include <sqlite3.h>
#include <unistd.h>

struct profile_writer {
    sqlite3 *database;
    char *path;
    GHashTable *inserts; /* table name to statement */
    GError *error;
};

static bool check(struct profile_writer *writer, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && !writer->error)
        g_set_error(&writer->error, BANDSAW_ERROR, ERROR_FAILED,
                    "cannot write %s: %s; free some space or choose another place with -o",
                    writer->path, sqlite3_errmsg(writer->database));
    return !writer->error;
}

static bool execute(struct profile_writer *writer, const char *statements)
{
    return !writer->error &&
           check(writer, sqlite3_exec(writer->database, statements, NULL, NULL, NULL));
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static struct profile_writer *open_file(const char *path)
{
    struct profile_writer *writer = g_new0(struct profile_writer, 1);
    writer->path = g_strdup(path);
    writer->inserts = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    /* Nobody else knows the file, and network file systems often refuse locks. */
    check(writer, sqlite3_open_v2(path, &writer->database,
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                  "unix-none"));
    execute(writer, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    return writer;
}

static struct profile_writer *open_empty(const char *path)
{
    unlink(path);
    return open_file(path);
}

static struct profile_writer *unless_failed(struct profile_writer *writer, GError **error)
{
    if (!writer->error)
        return writer;
    profile_writer_close(writer, error);
    return NULL;
}

struct profile_writer *profile_writer_create(const char *path, GError **error)
{
    struct profile_writer *writer = open_empty(path);
    g_autofree char *marks =
        g_strdup_printf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
                        PROFILE_APPLICATION_ID, PROFILE_VERSION);
    execute(writer, marks);
    execute(writer, profile_schema());
    return unless_failed(writer, error);
}

struct profile_writer *profile_writer_copy(struct profile_writer *writer, const char *path,
                                           GError **error)
{
    if (!execute(writer, "COMMIT")) {
        g_propagate_error(error, g_error_copy(writer->error));
        return NULL;
    }
    struct profile_writer *copy = open_empty(path);
    sqlite3_backup *backup = sqlite3_backup_init(copy->database, "main", writer->database, "main");
    if (check(copy, backup ? SQLITE_OK : SQLITE_ERROR))
        sqlite3_backup_step(backup, -1);
    check(copy, sqlite3_backup_finish(backup));
    execute(writer, "BEGIN");
    execute(copy, "BEGIN");
    return unless_failed(copy, error);
}

bool profile_writer_close(struct profile_writer *writer, GError **error)
{
    g_hash_table_unref(writer->inserts);
    bool written = execute(writer, "COMMIT");
    sqlite3_close(writer->database);
    if (!written)
        g_propagate_error(error, writer->error);
    g_free(writer->path);
    g_free(writer);
    return written;
}

static sqlite3_stmt *insert_statement(struct profile_writer *writer, const char *table,
                                      size_t columns)
{
    sqlite3_stmt *statement = g_hash_table_lookup(writer->inserts, table);
    if (statement)
        return statement;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "INSERT INTO %s VALUES (?", table);
    for (size_t i = 1; i < columns; i++)
        g_string_append(text, ", ?");
    g_string_append_c(text, ')');
    if (check(writer, sqlite3_prepare_v2(writer->database, text->str, -1, &statement, NULL)))
        g_hash_table_insert(writer->inserts, (void *)table, statement);
    return statement;
}

void profile_insert_values(struct profile_writer *writer, const char *table,
                           const struct profile_value *values, size_t count)
{
    sqlite3_stmt *statement = writer->error ? NULL : insert_statement(writer, table, count);
    if (!statement)
        return;
    for (int column = 1; column <= (int)count; column++) {
        const struct profile_value *value = &values[column - 1];
        switch (value->kind) {
        case VALUE_NULL:
            sqlite3_bind_null(statement, column);
            break;
        case VALUE_INTEGER:
            sqlite3_bind_int64(statement, column, value->integer);
            break;
        case VALUE_TEXT:
            sqlite3_bind_text(statement, column, value->bytes, -1, SQLITE_STATIC);
            break;
        case VALUE_BLOB:
            sqlite3_bind_blob64(statement, column, value->bytes, value->integer, SQLITE_STATIC);
            break;
        }
    }
    check(writer, sqlite3_step(statement));
    sqlite3_reset(statement);
}

#define REST "(SELECT id FROM parts WHERE number IS NULL)"

static int add_deletion(void *statements, int count, char **table, char **titles)
{
    g_string_append_printf(statements, "DELETE FROM %s WHERE part IN " REST ";", *table);
    return SQLITE_OK;
}

bool profile_zero_rest(const char *path, GError **error)
{
    struct profile_writer *writer = open_file(path);
    g_autoptr(GString) statements =
        g_string_new("BEGIN; UPDATE parts SET instructions = 0, reads = 0, writes = 0,"
                     " bytes_read = 0, bytes_written = 0 WHERE number IS NULL;");
    check(writer, sqlite3_exec(writer->database,
                               "SELECT t.name FROM sqlite_schema AS t,"
                               " pragma_table_info(t.name) AS c WHERE c.name = 'part'",
                               add_deletion, statements, NULL));
    execute(writer, statements->str);
    return profile_writer_close(writer, error);
}

bool profile_dump_rest(const char *path, const char *label, const char *cause, GError **error)
{
    struct profile_writer *writer = open_file(path);
    char *statements = sqlite3_mprintf(
        "BEGIN; UPDATE parts SET number = id, label = %Q, cause = %Q"
        " WHERE number IS NULL AND instructions > 0;"
        "INSERT INTO parts SELECT id + 1, process, NULL, NULL, NULL, 0, 0, 0, 0, 0 FROM parts"
        " WHERE id = (SELECT max(id) FROM parts) AND number IS NOT NULL",
        label, cause);
    execute(writer, statements);
    sqlite3_free(statements);
    return profile_writer_close(writer, error);
}
