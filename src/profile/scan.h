/* Steps through the rows of a SELECT on a profile. SQLite takes about as long to yield a row as a
 * report takes to use it, so it reads ahead on a thread of its own. Damage ends a scan early, and
 * profile_check() tells of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_NUMBER INT64_MIN

struct profile;

/* Text in a column that is declared as TEXT, and a number in any other. */
union scan_cell {
    int64_t number;
    const char *text;
};

typedef struct scan {
    struct profile *profile;
    const union scan_cell *row; /* off a row, every column is unknown */
    const union scan_cell *end; /* of the rows at hand */
    size_t column_count;
    bool on_row;
    struct reading *reading;
} Scan;

struct scan *profile_scan(struct profile *profile, const char *select);
void scan_destroy(struct scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_destroy)

/* The profile's database, once no scan is reading it. */
struct sqlite3 *profile_database(struct profile *profile);
/* Keeps SQLite's last message, unless there was damage before. */
void profile_note_damage(struct profile *profile);

bool scan_next_block(struct scan *scan);

static inline bool scan_next(struct scan *scan)
{
    scan->row += scan->column_count;
    return scan->row < scan->end || scan_next_block(scan);
}

/* Columns count from 0. Null is NO_NUMBER. */
static inline int64_t scan_number(const struct scan *scan, int column)
{
    return scan->row[column].number;
}

/* 0 for null or less than 0. */
static inline int64_t scan_count(const struct scan *scan, int column)
{
    return MAX(scan->row[column].number, 0);
}

/* Valid UTF-8, and interned; or null. */
static inline const char *scan_text(const struct scan *scan, int column)
{
    return scan->row[column].text;
}
