/* Writes rows into a new profile. The first failure sticks and is reported on closing, so callers
 * need not check each row. The file is not safe against crashes: write it under a temporary name.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct profile_writer;

struct profile_value {
    enum {
        VALUE_NULL,
        VALUE_INTEGER,
        VALUE_TEXT,
        VALUE_BLOB
    } kind;
    int64_t integer; /* also a blob's length */
    const char *bytes;
};

static inline struct profile_value sql_null(void)
{
    return (struct profile_value){.kind = VALUE_NULL};
}

static inline struct profile_value sql_integer(uint64_t integer)
{
    return (struct profile_value){.kind = VALUE_INTEGER, .integer = (int64_t)integer};
}

/* Null for 0: for references, line numbers and the like. */
static inline struct profile_value sql_nonzero(uint64_t integer)
{
    return integer ? sql_integer(integer) : sql_null();
}

static inline struct profile_value sql_text(const char *text)
{
    return (struct profile_value){.kind = text ? VALUE_TEXT : VALUE_NULL, .bytes = text};
}

static inline struct profile_value sql_blob(const char *bytes, size_t length)
{
    return (struct profile_value){bytes ? VALUE_BLOB : VALUE_NULL, (int64_t)length, bytes};
}

/* Replaces any file at `path`. */
struct profile_writer *profile_writer_create(const char *path, GError **error);
/* A second profile that starts with the rows written so far. */
struct profile_writer *profile_writer_copy(struct profile_writer *writer, const char *path,
                                           GError **error);
/* Frees the writer whatever the result. */
bool profile_writer_close(struct profile_writer *writer, GError **error);

void profile_insert_values(struct profile_writer *writer, const char *table,
                           const struct profile_value *values, size_t count);

/* Adds a row with a value for each column, in order. `table` must be a string constant. */
#define profile_insert(writer, table, ...)                                                         \
    profile_insert_values(writer, table, (struct profile_value[]){__VA_ARGS__},                    \
                          G_N_ELEMENTS(((struct profile_value[]){__VA_ARGS__})))

static inline void profile_set(struct profile_writer *writer, const char *key, const char *value)
{
    profile_insert(writer, "settings", sql_text(key), sql_text(value));
}

/* A zero or a dump for a process that has ended: these change the part after the last dump, in a
 * profile of that one process that we wrote ourselves. A part with no counts is not dumped. */
bool profile_zero_rest(const char *path, GError **error);
bool profile_dump_rest(const char *path, const char *label, const char *cause, GError **error);
