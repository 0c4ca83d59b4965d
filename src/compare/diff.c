#include "compare/diff.h"

#include "compare/caveats.h"

/* What is drawn from one profile. The two sides share nothing, so they load at the same time. */
struct loading {
    const struct selection *selection;
    const char *path;
    const struct view *view;
    struct query **query;
    struct report *report;
    GError *error;
};

static void *load_side(void *data)
{
    struct loading *side = data;
    if (!*side->query) {
        g_autoptr(Profile) profile = profile_open(side->path, &side->error);
        if (!profile || !(*side->query = query_create(profile, side->selection, &side->error)))
            return NULL;
        g_steal_pointer(&profile);
    }
    side->report = view_run(side->view, *side->query, NULL, &side->error);
    if (g_error_matches(side->error, BANDSAW_ERROR, ERROR_FAILED) &&
        !g_str_has_prefix(side->error->message, side->path))
        g_prefix_error(&side->error, "%s: ", side->path);
    return NULL;
}

static void comparison_destroy(void *data)
{
    struct comparison *comparison = data;
    join_destroy(comparison->join);
    for (int side = 0; side < SIDES; side++)
        g_clear_pointer(&comparison->reports[side], report_destroy);
    g_array_unref(comparison->totals);
    g_free(comparison);
}

static bool is_known_amount(const struct total *total)
{
    return (total->type == COLUMN_COUNT || total->type == COLUMN_BYTES) &&
           total->value.number != NO_NUMBER;
}

static void pair_totals(struct comparison *comparison)
{
    const GArray *olds = comparison->reports[SIDE_OLD]->totals;
    const GArray *news = comparison->reports[SIDE_NEW]->totals;
    for (size_t i = 0; i < news->len; i++)
        for (size_t j = 0; j < olds->len; j++) {
            const struct total *after = &g_array_index(news, struct total, i);
            const struct total *before = &g_array_index(olds, struct total, j);
            struct compared_total total = {
                after->key, after->type, {before->value.number, after->value.number}};
            if (g_str_equal(before->key, after->key) && is_known_amount(before) &&
                is_known_amount(after))
                g_array_append_val(comparison->totals, total);
        }
}

static bool compare_view(struct diff *diff, const struct view *view, const char *const *paths,
                         GError **error)
{
    struct loading sides[SIDES];
    for (int side = 0; side < SIDES; side++)
        sides[side] = (struct loading){&diff->side_selection, paths[side], view,
                                       .query = &diff->queries[side]};
    GThread *thread = g_thread_new("old", load_side, &sides[SIDE_OLD]);
    load_side(&sides[SIDE_NEW]);
    g_thread_join(thread);

    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .reports = {sides[SIDE_OLD].report, sides[SIDE_NEW].report},
        .totals = g_array_new(false, false, sizeof(struct compared_total)),
    };
    g_ptr_array_add(diff->comparisons, comparison);
    if (sides[SIDE_NEW].error || sides[SIDE_OLD].error) {
        g_propagate_error(error, g_steal_pointer(&sides[SIDE_NEW].error)
                                     ?: g_steal_pointer(&sides[SIDE_OLD].error));
        g_clear_error(&sides[SIDE_OLD].error);
        return false;
    }

    pair_totals(comparison);
    if (!comparison->reports[SIDE_NEW]->table)
        return true;
    if (!diff->matcher)
        diff->matcher =
            matcher_create(diff->queries[SIDE_OLD]->profile, diff->queries[SIDE_NEW]->profile);
    comparison->join = join_create(diff->matcher, comparison->reports[SIDE_OLD]->table,
                                   comparison->reports[SIDE_NEW]->table, diff->selection, error);
    return comparison->join != NULL;
}

/* Totals say that something changed, and these views say where. */
static bool add_highlights(struct diff *diff, const char *const *paths, GError **error)
{
    static const char *const names[] = {"flow", "lines"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct view *view = view_find(names[i], error);
        if (!view)
            return false;
        if ((!diff->selection->by || g_strv_contains(view->by, diff->selection->by)) &&
            profile_has_analysis(diff->queries[SIDE_OLD]->profile, view->analysis) &&
            profile_has_analysis(diff->queries[SIDE_NEW]->profile, view->analysis) &&
            !compare_view(diff, view, paths, error))
            return false;
    }
    return true;
}

struct diff *diff_create(const struct view *view, const char *const paths[SIDES],
                         const struct selection *selection, GError **error)
{
    g_autoptr(Diff) diff = g_new(struct diff, 1);
    *diff = (struct diff){
        .selection = selection,
        .side_selection = *selection,
        .comparisons = g_ptr_array_new_with_free_func(comparison_destroy),
        .verdicts = g_array_new(false, false, sizeof(struct verdict)),
    };
    diff->side_selection.sort = NULL;
    diff->side_selection.format = FORMAT_JSON;
    if (!compare_view(diff, view, paths, error))
        return NULL;
    const struct comparison *first = diff->comparisons->pdata[0];
    if (!first->join && selection->format == FORMAT_TEXT && !selection->sort &&
        !add_highlights(diff, paths, error))
        return NULL;
    diff->caveats = caveats_find(diff->queries[SIDE_OLD], diff->queries[SIDE_NEW]);
    return g_steal_pointer(&diff);
}

void diff_destroy(struct diff *diff)
{
    if (!diff)
        return;
    g_ptr_array_unref(diff->comparisons);
    g_clear_pointer(&diff->caveats, g_ptr_array_unref);
    g_array_unref(diff->verdicts);
    matcher_destroy(diff->matcher);
    for (int side = 0; side < SIDES; side++) {
        struct profile *profile = diff->queries[side] ? diff->queries[side]->profile : NULL;
        query_destroy(diff->queries[side]);
        profile_close(profile);
    }
    g_free(diff);
}

static bool fits(const struct threshold *threshold, const struct compared_total *total)
{
    return threshold->unit != THRESHOLD_BYTES || total->type == COLUMN_BYTES;
}

/* Judges each total that fits and has the key, if one is given. Returns whether there was any. */
static bool judge_totals(struct diff *diff, const struct threshold *threshold, const char *key)
{
    const GArray *totals = ((struct comparison *)diff->comparisons->pdata[0])->totals;
    size_t earlier = diff->verdicts->len;
    for (size_t i = 0; i < totals->len; i++) {
        const struct compared_total *total = &g_array_index(totals, struct compared_total, i);
        if (!fits(threshold, total) || (key && !g_str_equal(key, total->key)))
            continue;
        struct verdict verdict = {
            *total, threshold->limit,
            threshold_is_exceeded(threshold, total->values[SIDE_OLD], total->values[SIDE_NEW])};
        g_array_append_val(diff->verdicts, verdict);
    }
    return diff->verdicts->len > earlier;
}

bool diff_judge(struct diff *diff, const struct threshold *threshold, GError **error)
{
    const struct comparison *comparison = diff->comparisons->pdata[0];
    if (!comparison->join && (diff->selection->focus || diff->selection->ignore))
        return fail_usage(error, "the summary's totals are those of whole runs; to use --threshold "
                                 "with --focus or --ignore, name a view such as lines or flow");
    const char *rank = comparison->join ? comparison->join->rank->source.key : NULL;
    if (judge_totals(diff, threshold, threshold->key ?: rank) ||
        (!threshold->key && judge_totals(diff, threshold, NULL)))
        return true;
    g_autoptr(GString) keys = g_string_new(NULL);
    for (size_t i = 0; i < comparison->totals->len; i++)
        g_string_append_printf(keys, "%s%s", i ? ", " : "",
                               g_array_index(comparison->totals, struct compared_total, i).key);
    return fail_usage(error, "--threshold %s fits no total%s%s; this view's totals are %s",
                      threshold->limit, threshold->key ? " named " : "", threshold->key ?: "",
                      keys->str);
}
