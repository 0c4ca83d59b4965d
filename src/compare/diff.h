/* Compares one view of two profiles: their totals, their rows, and the totals with thresholds.
 *
 * It knows no view in particular. A diff owns its profiles and everything drawn from them, and
 * borrows the selection. */
#pragma once

#include "compare/join.h"
#include "compare/threshold.h"
#include "views/view.h"

struct compared_total {
    const char *key;
    enum column_type type;
    int64_t values[SIDES];
};

/* One threshold applied to one total. */
struct verdict {
    struct compared_total total;
    const char *limit;
    bool exceeded;
};

struct comparison {
    struct report *reports[SIDES];
    struct join *join; /* null for a view without rows */
    GArray *totals;    /* of struct compared_total */
};

typedef struct diff {
    const struct selection *selection;
    struct selection side_selection; /* a shallow copy, for complete tables in their usual order */
    struct query *queries[SIDES];
    struct matcher *matcher;
    /* The view that was asked for. As text, a view without rows is followed by the main others. */
    GPtrArray *comparisons;
    GPtrArray *caveats; /* sentences on why the runs may not be comparable */
    GArray *verdicts;
} Diff;

struct diff *diff_create(const struct view *view, const char *const paths[SIDES],
                         const struct selection *selection, GError **error);
void diff_destroy(struct diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

/* Adds a verdict for the total that the threshold names. If it names none, that is the total by
 * which the view ranks or, failing that, each total whose unit fits. */
bool diff_judge(struct diff *diff, const struct threshold *threshold, GError **error);

/* In the format of the selection. */
void diff_output(const struct diff *diff, FILE *stream);
