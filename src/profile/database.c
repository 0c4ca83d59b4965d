#include "profile/database.h"

#include "profile/schema.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A statement takes about one of SQLite's steps for each value that it reads, and a value takes at
 * least a byte. Pages that point to each other many times over would yield rows for years. */
#define STEPS_PER_BYTE 4
#define SPARE_STEPS 100000

bool fail_damaged(GError **error, const char *path, const char *reason)
{
    if (g_str_equal(reason, sqlite3_errstr(SQLITE_INTERRUPT)))
        reason = "a table has more rows than the file can hold";
    return fail(error, "%s is damaged or truncated (%s); copy or record it again", path, reason);
}

static bool fail_foreign(GError **error, const char *path)
{
    return fail(error, "%s is not a Bandsaw profile; `bandsaw record` makes one", path);
}

static bool fail_sqlite(GError **error, const char *path, sqlite3 *database)
{
    if (sqlite3_errcode(database) == SQLITE_NOTADB)
        return fail_foreign(error, path);
    return fail_damaged(error, path, sqlite3_errmsg(database));
}

static bool check_file(const char *path, int64_t *size, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail(error, "cannot open %s: %s%s", path, g_strerror(errno),
                    errno == ENOENT ? "; `bandsaw record PROGRAM` makes a profile" : "");
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file, so it cannot be read as a profile", path);
    if (status.st_size == 0)
        return fail(error, "%s is empty, not a profile; record it again", path);
    *size = status.st_size;
    return true;
}

static bool read_number(sqlite3 *database, const char *pragma, int64_t *number)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(database, pragma, -1, &statement, NULL) != SQLITE_OK ||
        sqlite3_step(statement) != SQLITE_ROW)
        return false;
    *number = sqlite3_column_int64(statement, 0);
    return true;
}

static bool check_header(sqlite3 *database, const char *path, int64_t size, GError **error)
{
    int64_t application, version, page_size;
    if (!read_number(database, "PRAGMA application_id", &application) ||
        !read_number(database, "PRAGMA user_version", &version) ||
        !read_number(database, "PRAGMA page_size", &page_size))
        return fail_sqlite(error, path, database);
    if (application != PROFILE_APPLICATION_ID)
        return fail_foreign(error, path);
    if (version != PROFILE_VERSION)
        return fail(error, "%s has profile version %d and this Bandsaw reads version %d; %s", path,
                    (int)version, PROFILE_VERSION,
                    version > PROFILE_VERSION ? "use a newer Bandsaw" : "record it again");
    /* SQLite notices missing pages, but reads the missing end of the last one as zeros. */
    if (size % page_size != 0)
        return fail_damaged(error, path, "it ends in the middle of a page");
    return true;
}

static int append_row(void *text, int count, char **values, char **names)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s\n", values[i]);
    return 0;
}

/* Comments and spacing are left out, so that rewording one does not orphan older profiles. */
static char *describe_schema(sqlite3 *database)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int status = sqlite3_exec(database,
                              "SELECT quote(type), quote(name), quote(tbl_name), quote(sql) "
                              "FROM sqlite_schema ORDER BY name",
                              append_row, text, NULL);
    if (status != SQLITE_OK)
        return NULL;
    g_autoptr(GRegex) gaps = g_regex_new("(?:[ \\n]|--[^\\n]*+)++", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(gaps, text->str, -1, 0, " ", 0, NULL);
}

sqlite3 *profile_open_model(void)
{
    sqlite3 *model = NULL;
    sqlite3_open(":memory:", &model);
    sqlite3_exec(model, profile_schema(), NULL, NULL, NULL);
    return model;
}

static void *describe_our_schema(void *unused)
{
    g_autoptr(sqlite3) model = profile_open_model();
    return describe_schema(model);
}

static bool check_schema(sqlite3 *database, const char *path, GError **error)
{
    g_autofree char *found = describe_schema(database);
    if (!found)
        return fail_sqlite(error, path, database);

    static GOnce expected = G_ONCE_INIT;
    if (g_strcmp0(found, g_once(&expected, describe_our_schema, NULL)) != 0)
        return fail(error,
                    "%s does not have the schema of a profile, so it is not safe to read; it was "
                    "altered, or recorded by another build of Bandsaw: record it again",
                    path);
    return true;
}

static int give_up(void *unused)
{
    return 1;
}

struct sqlite3 *profile_open_database(const char *path, GError **error)
{
    int64_t size;
    if (!check_file(path, &size, error))
        return NULL;

    /* An immutable file has no locks, and no journal that could name other files. */
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri =
        g_strconcat(g_path_is_absolute(path) ? "file:" : "file:./", escaped, "?immutable=1", NULL);
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(uri, &database,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK) {
        (void)fail(error, "cannot open %s: %s", path, sqlite3_errmsg(database));
        return NULL;
    }
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_exec(database, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);

    /* SQLite counts for each statement, in an int: a file too big for that has no limit. */
    if (size < (INT_MAX - SPARE_STEPS) / STEPS_PER_BYTE)
        sqlite3_progress_handler(database, (int)size * STEPS_PER_BYTE + SPARE_STEPS, give_up, NULL);
    if (!check_header(database, path, size, error) || !check_schema(database, path, error))
        return NULL;
    return g_steal_pointer(&database);
}
