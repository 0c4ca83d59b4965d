/* Decides whether a file is a profile that is safe to query. Most code wants reader.h. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A read-only, defensive connection to a whole file of our version whose schema is exactly ours,
 * so it has no views, triggers or virtual tables. A statement that reads far more than the file can
 * hold is interrupted. Close it with sqlite3_close(). */
struct sqlite3 *profile_open_database(const char *path, GError **error);

/* An empty database in memory that has our schema. */
sqlite3 *profile_open_model(void);

/* Sets the error for a profile that SQLite cannot read, and returns false. */
bool fail_damaged(GError **error, const char *path, const char *reason);
