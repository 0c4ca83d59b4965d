/* The globs of --focus and --ignore, and which of them have matched. Views reach them through
 * query.h. */
#pragma once

#include "profile/reader.h"

enum mark {
    MARK_FOCUS = 1,
    MARK_IGNORE = 2
};

/* Borrows the lists, which may be null. */
struct patterns *patterns_create(char *const *focus, char *const *ignore);
void patterns_destroy(struct patterns *patterns);

/* The marks of an interned name or path; null has none. */
unsigned patterns_mark_name(struct patterns *patterns, const char *name);
unsigned patterns_mark_path(struct patterns *patterns, const char *path);
unsigned patterns_mark_line(struct patterns *patterns, const char *path, int64_t line);

/* Null if the glob matches a function with code of its own. Otherwise a new string, perhaps empty,
 * that continues "... matches nothing" with what the user may have meant. */
char *explain_absence(const char *glob, const struct profile *profile);

/* A new array with a sentence for each glob that has matched nothing. */
GPtrArray *patterns_warnings(const struct patterns *patterns, const struct profile *profile);
