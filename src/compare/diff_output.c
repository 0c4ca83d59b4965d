/* JSON and CSV have the shape of a report of the new profile, with the joint table as its rows. */
#include "compare/diff_text.h"
#include "output/output.h"

static struct table *profiles_table(const struct diff *diff)
{
    static const struct column columns[] = {
        {.key = "side"}, {.key = "path"}, {.key = "command"}, {.key = "analyses"}};
    struct table *table = table_create(columns, G_N_ELEMENTS(columns));
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = diff->queries[side]->profile;
        g_autofree char *path = g_utf8_make_valid(profile->path, -1);
        table_add(table, (union cell[]){{.text = side == SIDE_OLD ? "old" : "new"},
                                        {.text = g_intern_string(path)},
                                        {.text = profile_setting(profile, "command")},
                                        {.text = profile_setting(profile, "analyses")}});
    }
    return table;
}

static struct table *thresholds_table(const struct diff *diff)
{
    static const struct column columns[] = {
        {.key = "key"}, {.key = "limit"}, {.key = "exceeded", .type = COLUMN_BOOLEAN}};
    struct table *table = table_create(columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < diff->verdicts->len; i++) {
        const struct verdict *verdict = &g_array_index(diff->verdicts, struct verdict, i);
        table_add(table, (union cell[]){{.text = verdict->total.key},
                                        {.text = verdict->limit},
                                        {.number = verdict->exceeded}});
    }
    return table;
}

static void output_for_scripts(const struct diff *diff, FILE *stream)
{
    const struct comparison *comparison = diff->comparisons->pdata[0];
    g_autoptr(GArray) totals = g_array_new(false, false, sizeof(struct total));
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
    g_autoptr(Table) profiles = profiles_table(diff);
    g_autoptr(Table) thresholds = thresholds_table(diff);
    struct query query = *diff->queries[SIDE_NEW];
    query.selection = diff->selection;

    struct report report = *comparison->reports[SIDE_NEW];
    report.query = &query;
    report.table = comparison->join ? comparison->join->table : NULL;
    report.totals = totals;
    report.sections = sections;
    report.notes = diff->caveats;
    report_add_section(&report, "profiles", profiles);
    report_add_section(&report, "thresholds", thresholds);
    for (size_t i = 0; i < comparison->totals->len; i++) {
        const struct compared_total *total =
            &g_array_index(comparison->totals, struct compared_total, i);
        const int64_t *values = total->values;
        for (int part = 0; part < AMOUNT_COLUMNS; part++)
            report_add_total(&report, amount_key(part, total->key), total->type,
                             part == AMOUNT_DELTA
                                 ? subtract_counts(values[SIDE_NEW], values[SIDE_OLD])
                                 : values[part]);
    }
    output_report(&report, stream);
}

void diff_output(const struct diff *diff, FILE *stream)
{
    if (diff->selection->format != FORMAT_TEXT) {
        output_for_scripts(diff, stream);
        return;
    }
    g_autoptr(Page) page = page_create_for(stream);
    diff_print(diff, page);
    fputs(page->text->str, stream);
}
