/* Everything that a profile knows about each source line, gathered for `bandsaw annotate`.
 * An annotation borrows from its query. */
#pragma once

#include "base/page.h"
#include "views/query.h"

enum line_measure {
    LINE_EXECUTIONS, /* NO_NUMBER on a line without code */
    LINE_CALLED,     /* instructions inside the calls that it makes */
    LINE_INSTRUCTIONS,
    LINE_BYTES_IN,  /* read here; without local bytes, unless the selection wants them */
    LINE_BYTES_OUT, /* written here and read anywhere */
    LINE_DATA_BYTES,
    LINE_FIRST_LEVEL_MISSES,
    LINE_LAST_LEVEL_MISSES,
    LINE_CYCLES,
    LINE_MEASURE_COUNT,
};

/* Where most of a line's bytes came from, or went. */
struct main_partner {
    const struct location *location; /* null if there were none */
    int64_t bytes;
};

struct annotated_line {
    int64_t number;
    const struct profile_function *function; /* one of those that it is in */
    int64_t measures[LINE_MEASURE_COUNT];
    bool optimised;
    bool wanted; /* it lies in an excerpt that is shown, so its partners are known */
    struct main_partner source, destination;
    const struct profile_object *object; /* its main data, or null */
    const struct profile_field *field;
    int64_t object_bytes;
};

/* A file, or the lines of one function in it. */
struct excerpt {
    const struct profile_file *file;
    const struct profile_function *function; /* null for the whole file */
    int64_t first, last;
    GPtrArray *lines; /* the struct annotated_line among them, in order */
    int64_t measures[LINE_MEASURE_COUNT];
    double heat; /* its largest share of any of the run's measures */
};

typedef struct annotation {
    struct query *query;
    bool named; /* the user chose the excerpts */
    int64_t totals[LINE_MEASURE_COUNT];
    GPtrArray *excerpts;        /* the hottest first */
    size_t shown;               /* how many of them to show */
    GHashTable **lines_by_file; /* each from a line number to its struct annotated_line */
    struct annotated_line **lines_by_place;
} Annotation;

/* `globs` name files or functions. With none, the excerpts are the hottest files of own code. */
struct annotation *annotation_create(struct query *query, char *const *globs, GError **error);
void annotation_destroy(struct annotation *annotation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_destroy)

/* The largest share that `measures` has of any of `totals`, executions and calls aside. */
double heat_of(const int64_t *measures, const int64_t *totals);

#define CONTEXT_ALL (-1)

/* Folds what is more than `context` lines from any line of interest. */
void annotation_print(const struct annotation *annotation, int context, struct page *page);
