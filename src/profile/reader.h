/* Reads a profile, which may come from anyone: read-only, with SQLite's defences on, and only if
 * its schema is exactly ours. No path in a profile is ever opened.
 *
 * Opening loads the dictionaries; fact tables are read with a scan. Everything belongs to the
 * profile, except that strings are valid UTF-8 and interned (g_intern_string), so equal strings
 * are equal pointers, even between profiles. A string that is unknown is null, and such a number
 * is NO_NUMBER.
 *
 * Row 0 of every dictionary is "unknown", with id 0. Null and dangling references lead to it, so
 * `place->file->path` is always safe to evaluate, though it may be null. */
#pragma once

#include "base/error.h"
#include "profile/database.h"
#include "profile/scan.h"

/* Adds counts from a profile: NO_NUMBER is nothing, and absurd values wrap round. */
static inline int64_t add_counts(int64_t a, int64_t b)
{
    return a == NO_NUMBER ? b : b == NO_NUMBER ? a : (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t subtract_counts(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For interned strings. Null comes first, as NO_NUMBER does. */
static inline int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : g_strcmp0(a, b);
}

/* These mirror the tables of schema/, where the members are explained. */

struct profile_process {
    int64_t id, pid, parent_pid, threads;
    const char *command, *architecture, *note;
    bool complete;
};

struct profile_part {
    int64_t id, number;
    const struct profile_process *process;
    const char *label, *cause;
    int64_t instructions, reads, writes, bytes_read, bytes_written;
};

struct profile_binary {
    int64_t id;
    const char *path, *build_id, *note;
    bool own, has_lines;
};

struct profile_file {
    int64_t id;
    const char *path;
    const char *short_path; /* the fewest last components that tell it from the other files */
    bool own;
};

struct profile_function {
    int64_t id, line, binary_offset;
    const struct profile_binary *binary;
    const struct profile_file *file;
    const char *name, *symbol;
};

struct profile_place {
    int64_t id, line, binary_offset;
    const struct profile_binary *binary;
    const struct profile_function *function, *host;
    const struct profile_file *file;
    const char *via;
    const struct profile_place *inlined_at; /* null if not inlined; chains always end */
    const struct profile_place *outermost;  /* the end of that chain, or the place itself */
    bool own;
};

struct profile_type {
    int64_t id, size;
    const char *name;
};

struct profile_field {
    int64_t id, offset, size, extent;
    const struct profile_type *type;
    const char *name, *type_name;
};

struct profile_object {
    int64_t id;
    const char *kind, *name, *call_stack, *defined_in;
    const struct profile_type *type;
    const struct profile_function *function;
    const struct profile_place *site;
    bool is_array, type_inferred;
};

struct profile_setting {
    const char *key, *value;
};

/* Each array is in order of id, and its count includes row 0. */
typedef struct profile {
    char *path;
    struct profile_setting *settings; /* in order of key, with no row 0 */
    struct profile_process *processes;
    struct profile_part *parts;
    struct profile_binary *binaries;
    struct profile_file *files;
    struct profile_function *functions;
    struct profile_place *places;
    struct profile_type *types;
    struct profile_field *fields;
    struct profile_object *objects;
    size_t setting_count, process_count, part_count, binary_count, file_count, function_count,
        place_count, type_count, field_count, object_count;

    struct sqlite3 *database; /* reach it through profile_database() */
    struct reading *reading;  /* of the scan that is using the database, or null */
    char *damage;             /* SQLite's first complaint */
    GHashTable *sources;      /* the lines of the files asked for so far */
} Profile;

#define DEFAULT_PROFILE "bandsaw.data"

struct profile *profile_open(const char *path, GError **error);
void profile_close(struct profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_close)

/* Fails if any scan so far met damage, which ended it early. Call it before using results. */
bool profile_check(const struct profile *profile, GError **error);

const char *profile_setting(const struct profile *profile, const char *key);
bool profile_has_analysis(const struct profile *profile, const char *analysis);

/* By id; never null. */
const struct profile_part *profile_part(const struct profile *profile, int64_t id);
const struct profile_function *profile_function(const struct profile *profile, int64_t id);
const struct profile_place *profile_place(const struct profile *profile, int64_t id);
const struct profile_type *profile_type(const struct profile *profile, int64_t id);
const struct profile_field *profile_field(const struct profile *profile, int64_t id);
const struct profile_object *profile_object(const struct profile *profile, int64_t id);

/* The recorded text of a file as UTF-8 strings without line ends, or null if there is none. */
const GPtrArray *profile_source(struct profile *profile, const struct profile_file *file);
/* One of those lines, counted from 1, or null. */
const char *profile_source_line(struct profile *profile, const struct profile_file *file,
                                int64_t line);
