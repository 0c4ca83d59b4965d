#include "views/view.h"

#include "base/text.h"
#include "views/parts.h"

#define SCREENFUL 20

bool require_analysis(const struct profile *profile, const char *analysis, const char *what,
                      GError **error)
{
    if (profile_has_analysis(profile, analysis))
        return true;
    const char *recorded = profile_setting(profile, "analyses") ?: "";
    return fail(error,
                "%s needs the %s analysis, which was off; record again with --analyses %s%s%s",
                what, analysis, recorded, *recorded ? "," : "", analysis);
}

bool view_check_by(const struct view *view, const char *by, GError **error)
{
    if (!by || g_strv_contains(view->by, by))
        return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)view->by);
    return fail_usage(error, "the %s view cannot be shown by '%s'; --by takes %s", view->name, by,
                      choices);
}

static bool choose_by(struct report *report, const char *by, GError **error)
{
    if (!view_check_by(report->view, by, error))
        return false;
    report->by = g_intern_string(by ? by : report->view->by[0]);
    report->grain = report_is_by(report, "function") ? GRAIN_FUNCTION
                    : report_is_by(report, "file")   ? GRAIN_FILE
                                                     : GRAIN_LINE;
    return true;
}

static const struct total *find_total(const struct report *report, const char *key)
{
    for (size_t i = 0; i < report->totals->len; i++) {
        const struct total *total = &g_array_index(report->totals, struct total, i);
        if (g_str_equal(total->key, key))
            return total;
    }
    return NULL;
}

static bool finish_table(struct report *report, GError **error)
{
    struct table *table = report->table;
    if (!table_sort(table, report->sort, error))
        return false;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->role == ROLE_MEASURE && !column->hidden && !column->overlaps &&
            !find_total(report, column->key))
            report_add_total(report, column->key, column->type, table_sum(table, i));
    }
    return true;
}

static void clear_section(void *section)
{
    table_destroy(((struct section *)section)->table);
}

struct report *view_run(const struct view *view, struct query *query, const char *by,
                        GError **error)
{
    g_autoptr(Report) report = g_new0(struct report, 1);
    report->view = view;
    report->query = query;
    report->sort = query->selection->sort;
    report->screenful = SCREENFUL;
    report->totals = g_array_new(FALSE, FALSE, sizeof(struct total));
    report->sections = g_array_new(FALSE, FALSE, sizeof(struct section));
    g_array_set_clear_func(report->sections, clear_section);
    report->notes = g_ptr_array_new_with_free_func(g_free);

    g_autofree char *what = g_strdup_printf("the %s view", view->name);
    if (!choose_by(report, by ? by : query->selection->by, error) ||
        (view->analysis && !require_analysis(query->profile, view->analysis, what, error)) ||
        !view->build(report, error) || !profile_check(query->profile, error) ||
        (report->table && !finish_table(report, error)))
        return NULL;

    g_autofree char *incomplete = describe_incompleteness(query);
    if (incomplete)
        report_add_note(report, "%s", incomplete);
    return g_steal_pointer(&report);
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    if (report->details && report->destroy_details)
        report->destroy_details(report->details);
    table_destroy(report->table);
    g_array_unref(report->totals);
    g_array_unref(report->sections);
    g_ptr_array_unref(report->notes);
    g_free(report);
}

bool report_is_by(const struct report *report, const char *by)
{
    return g_str_equal(report->by, by);
}

void report_add_total(struct report *report, const char *key, enum column_type type, int64_t value)
{
    struct total total = {key, type, {.number = value}};
    g_array_append_val(report->totals, total);
}

int64_t report_total(const struct report *report, const char *key)
{
    const struct total *total = find_total(report, key);
    return total ? add_counts(total->value.number, 0) : 0;
}

void report_add_section(struct report *report, const char *key, struct table *table)
{
    table_merge(table);
    struct section section = {key, table};
    g_array_append_val(report->sections, section);
}

void report_add_note(struct report *report, const char *format, ...)
{
    g_ptr_array_add(report->notes, FORMATTED_ARGUMENTS(format));
}

size_t report_row_limit(const struct report *report, size_t available)
{
    const struct selection *selection = report->query->selection;
    if (selection->top > 0)
        return MIN(available, (size_t)selection->top);
    if (selection->top == 0 && selection->format == FORMAT_TEXT)
        return MIN(available, report->screenful);
    return available;
}
