#include "handmade.h"

#include "output/output.h"
#include "profile/schema.h"

#include <sqlite3.h>
#include <unistd.h>

char *handmade_file(const char *sql)
{
    char *path;
    close(g_file_open_tmp("bandsaw-test-XXXXXX", &path, NULL));
    g_autofree char *script = g_strdup_printf(
        "PRAGMA application_id = %d; PRAGMA user_version = %d; PRAGMA synchronous = OFF;"
        "PRAGMA journal_mode = MEMORY; %s %s",
        PROFILE_APPLICATION_ID, PROFILE_VERSION, profile_schema(), sql);
    sqlite3 *database;
    sqlite3_open(path, &database);
    if (sqlite3_exec(database, script, NULL, NULL, NULL) != SQLITE_OK)
        g_error("%s", sqlite3_errmsg(database));
    sqlite3_close(database);
    return path;
}

struct profile *handmade_profile(const char *sql)
{
    g_autofree char *path = handmade_file(sql);
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_open(path, &error);
    unlink(path);
    g_assert_no_error(error);
    return profile;
}

char *handmade_output(struct profile *profile, const char *view, const struct selection *selection)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Query) query = query_create(profile, selection, &error);
    g_assert_no_error(error);
    g_autoptr(Report) report = view_run(view_find(view, NULL), query, NULL, &error);
    g_assert_no_error(error);

    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    output_report(report, stream);
    fclose(stream);
    return text;
}
