/* A view turns a query into a report: a table, its totals, and notes. To add one, define a
 * `struct view` in a file of its own and list it in registry.c; lines.c is a short model.
 *
 *     g_autoptr(Profile) profile = profile_open(path, error);
 *     g_autoptr(Query) query = query_create(profile, &selection, error);
 *     g_autoptr(Report) report = view_run(view_find("flow", error), query, "function", error);
 *
 * A report borrows from its query, and any number of reports can share one. */
#pragma once

#include "base/page.h"
#include "views/query.h"
#include "views/table.h"

struct report;

/* An option beyond the common ones. Read it with query_option(). */
struct view_option {
    const char *name;     /* without the dashes */
    const char *argument; /* as --help shows it; null for a flag */
    const char *help;
};

struct view {
    const char *name;
    const char *purpose;               /* one line for --help */
    const char *const *by;             /* null-terminated; the first is the default */
    const char *analysis;              /* that must have run, or null */
    const struct view_option *options; /* ended by a null name, or null */
    /* Sets report->table and adds the facts. Merging, totals and sorting follow by themselves. */
    bool (*build)(struct report *report, GError **error);
    /* The body of the text form; null for report_print_table(). Notes are printed after it. */
    void (*print)(const struct report *report, struct page *page);
};

struct total {
    const char *key;
    enum column_type type;
    union cell value;
};

/* A further table, which JSON holds as an array beside `rows`. */
struct section {
    const char *key;
    struct table *table;
};

typedef struct report {
    const struct view *view;
    struct query *query;
    const char *by;
    const char *sort;    /* the selection's, unless `build` changes it */
    enum grain grain;    /* what `by` names; GRAIN_LINE if it names none */
    size_t screenful;    /* how many rows text shows without --top; `build` may change it */
    struct table *table; /* every row, whatever --top says; null in the summary */
    GArray *totals;      /* of struct total: what the view added, then the sum of each measure */
    GArray *sections;    /* of struct section */
    GPtrArray *notes;    /* sentences that the reader should know */
    void *details;       /* whatever else `build` leaves for `print` */
    GDestroyNotify destroy_details;
} Report;

/* Every view, null-terminated; the first is the default. */
const struct view *const *view_list(void);
const struct view *view_find(const char *name, GError **error);
/* Fails as a usage error unless `by` is null or one of the view's choices. */
bool view_check_by(const struct view *view, const char *by, GError **error);

/* `by` overrides the selection's unless it is null. */
struct report *view_run(const struct view *view, struct query *query, const char *by,
                        GError **error);
void report_destroy(struct report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_destroy)

/* Fails, naming the option that turns it on, if the analysis was off. `what` is the subject of
 * that sentence, such as "`report flow --by data`". */
bool require_analysis(const struct profile *profile, const char *analysis, const char *what,
                      GError **error);

bool report_is_by(const struct report *report, const char *by);
/* Takes the place of the column sum with the same key, if there is one. */
void report_add_total(struct report *report, const char *key, enum column_type type, int64_t value);
/* 0 if there is no such total. */
int64_t report_total(const struct report *report, const char *key);
/* Takes over the table. */
void report_add_section(struct report *report, const char *key, struct table *table);
void report_add_note(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* How many of `available` rows to show: --top, or else a screenful as text and all otherwise. */
size_t report_row_limit(const struct report *report, size_t available);
