/* The typed table that every view yields, and that text, CSV, JSON, diff and the page draw on.
 *
 * A view declares its columns and adds one row per fact; the table groups and sums them. A place
 * is a single cell, which table_flatten() spreads into file, line, function and so on for output.
 * Cells borrow from the query and its profile. Text must be interned, as a profile's is. */
#pragma once

#include "views/location.h"

#include <math.h>

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME,    /* text that is a function or type name */
    COLUMN_PATH,    /* text that is a path */
    COLUMN_INTEGER, /* a line, thread, size or offset */
    COLUMN_COUNT,
    COLUMN_BYTES,
    COLUMN_ADDRESS,
    COLUMN_BOOLEAN, /* the number 0 or 1 */
    COLUMN_REAL,    /* not a measure: fill it in after table_merge() */
    COLUMN_PLACE,   /* a location; the column's key is a prefix, such as "writer_" or "" */
    COLUMN_POINTER, /* into one of the profile's dictionaries; never written out */
};

enum column_role {
    ROLE_KEY,     /* tells rows apart */
    ROLE_DETAIL,  /* describes a row; where facts disagree, the heaviest is shown */
    ROLE_MEASURE, /* summed, into rows and into the totals */
    ROLE_MINIMUM, /* the least or greatest value among the row's facts */
    ROLE_MAXIMUM,
};

struct column {
    const char *key;   /* in JSON, CSV and --sort */
    const char *label; /* in words; null keeps the column out of plain text tables */
    enum column_type type;
    enum column_role role;
    bool hidden;      /* kept out of JSON, CSV and the totals */
    bool optional;    /* text may drop it on a narrow terminal */
    bool overlaps;    /* rows include each other, so the measure has no total */
    bool without_via; /* a true place, which has no `via` key */
    int64_t whole;    /* what text gives shares of, if that is not the column's sum */
};

/* Unknown is NO_NUMBER, NAN or null, by type. */
union cell {
    int64_t number;
    double real;
    const char *text;
    const struct location *location;
    const void *pointer;
};

typedef struct table {
    struct column *columns; /* the table's own copy, which a view may adjust */
    size_t column_count;
    size_t rank; /* the measure that weighs details and sorts by default; the first at the start */
    size_t row_count;
    GPtrArray *rows;
    GArray *chunks; /* of the memory that holds them */
    struct adding *adding;
} Table;

struct table *table_create(const struct column *columns, size_t column_count);
void table_destroy(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

/* Keeps a column out of every output, as when its analysis was off. */
void table_omit(struct table *table, size_t column);

/* Adds one fact, a cell for each column, to the row with the same keys and details, and returns
 * that row. It stays where it is. */
union cell *table_add(struct table *table, const union cell *cells);
/* Ends the adding for good: leaves one row for each key. Further calls do nothing. */
void table_merge(struct table *table);

static inline union cell *table_row(const struct table *table, size_t row)
{
    return table->rows->pdata[row];
}

/* The sum of a column, or NO_NUMBER if there are rows and none knows it. */
int64_t table_sum(const struct table *table, size_t column);

/* Sorts by a JSON key, or by the rank if it is null: amounts downwards and all else upwards, with
 * a full tie-break. An unknown key is a usage error. */
bool table_sort(struct table *table, const char *key, GError **error);

enum place_part {
    PLACE_NONE, /* the column is no place */
    PLACE_FILE,
    PLACE_LINE,
    PLACE_FUNCTION,
    PLACE_VIA,
    PLACE_BINARY,
    PLACE_BINARY_OFFSET,
};

/* A column as JSON and CSV have it: never hidden, a place or a pointer. */
struct flat_column {
    const char *key;
    enum column_type type;
    enum column_role role; /* each part of a place has the role of the whole */
    size_t column;
    enum place_part part;
};

/* A new array of struct flat_column. */
GArray *table_flatten(const struct table *table);
union cell flat_place_cell(const struct flat_column *flat, const struct location *location);

static inline union cell flat_cell(const struct flat_column *flat, const union cell *row)
{
    union cell cell = row[flat->column];
    return flat->part == PLACE_NONE ? cell : flat_place_cell(flat, cell.location);
}

/* Upwards, with what is unknown first. */
int compare_cells(enum column_type type, union cell a, union cell b);

static inline bool column_is_text(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_NAME || type == COLUMN_PATH;
}

static inline bool cell_is_unknown(enum column_type type, union cell cell)
{
    if (column_is_text(type) || type == COLUMN_PLACE || type == COLUMN_POINTER)
        return !cell.pointer;
    return type == COLUMN_REAL ? !isfinite(cell.real) : cell.number == NO_NUMBER;
}
