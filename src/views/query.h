/* What the user asked to see of a profile: which parts, and which code. Every view, export and
 * comparison selects through here. A query borrows its profile and its selection. */
#pragma once

#include "views/location.h"

enum format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON
};

#define TOP_ALL (-1)

/* The common options. All zeros is the default selection. */
typedef struct selection {
    char *part;    /* a number, a label, "rest" or "all"; null for the dumped parts, if any */
    char *process; /* a pid or a glob over the program's name or command; null for all */
    char **focus;  /* globs; null-terminated, or null */
    char **ignore;
    char *by;              /* null for the view's first choice */
    char *sort;            /* a JSON key; null for the view's rank */
    int top;               /* 0 if not given, or TOP_ALL */
    gboolean locals;       /* rank and show local bytes and what a place sends to itself */
    gboolean fold_inlined; /* charge inlined code to the line that called it */
    enum format format;
    GHashTable *options; /* views' own options: name to null-terminated values; may be null */
} Selection;

/* Frees the members, for a selection that owns them. */
void selection_deinit(struct selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_deinit)

typedef struct query {
    struct profile *profile;
    const struct selection *selection;
    bool *parts; /* whether each of profile->parts is selected */
    struct locations *locations[GRAIN_COUNT];
    struct patterns *patterns;
} Query;

/* Fails if the selection names a part or process that the profile lacks. */
struct query *query_create(struct profile *profile, const struct selection *selection,
                           GError **error);
void query_destroy(struct query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_destroy)

/* The last value of one of a view's own options ("" for a flag), or null if it was not given. */
const char *query_option(const struct query *query, const char *name);
/* All its values, null-terminated; never null. */
const char *const *query_option_values(const struct query *query, const char *name);

bool query_has_process(const struct query *query, const struct profile_process *process);
bool query_has_part(const struct query *query, const struct profile_part *part);
/* scan_next() for a fact table whose column 0 is `part`; skips the parts that are not selected. */
bool query_next(const struct query *query, struct scan *scan);

/* The place whose id is in a column of the scan, or its outermost caller with fold_inlined. */
const struct profile_place *query_place(const struct query *query, struct scan *scan, int column);

const struct location *query_locate(struct query *query, const struct profile_place *place,
                                    enum grain grain);
const struct location *query_locate_function(struct query *query,
                                             const struct profile_function *function);
/* The line that allocated the object, or else the function that it belongs to; or null. */
const struct location *query_locate_object(struct query *query,
                                           const struct profile_object *object);

/* --focus and --ignore. Join the marks of everything that a fact is about with |, and ask
 * query_keeps(): query_keeps(query, query_marks(query, writer) | query_marks(query, reader)). */
unsigned query_marks(struct query *query, const struct profile_place *place);
unsigned query_function_marks(struct query *query, const struct profile_function *function);
/* For any other interned name, such as a variable's; null has no marks. */
unsigned query_name_marks(struct query *query, const char *name);
/* Of its name and type. C's "struct node" also answers to "node". */
unsigned query_object_marks(struct query *query, const struct profile_object *object);
bool query_keeps(const struct query *query, unsigned marks);
/* Steps to the next selected row that they keep, of a scan that begins with `part` and a place, and
 * returns that place; null at the end. */
const struct profile_place *query_next_place(struct query *query, struct scan *scan);

/* A new array with a sentence for each pattern that has marked nothing so far. */
GPtrArray *query_warnings(const struct query *query);
