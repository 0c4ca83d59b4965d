/* json-c escapes the strings. The structure is written as it goes, since a tree of objects for
 * some hundred thousand rows takes seconds to build. */
#include "output/output.h"

#include "output/rows.h"
#include "views/parts.h"

#include <json.h>

static void append_string(GString *out, const char *text)
{
    json_object *string = json_object_new_string(text);
    g_string_append(out, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
}

static const struct syntax json_syntax = {
    .first_row_start = "\n    {",
    .row_start = ",\n    {",
    .row_end = "}",
    .unknown = "null",
    .keyed = true,
    .append_text = append_string,
};

void output_json_rows(const struct table *table, size_t limit, FILE *stream)
{
    fputc('[', stream);
    write_rows(table, limit, &json_syntax, stream);
    fputs(limit && table->row_count ? "\n  ]" : "]", stream);
}

static void append_member(GString *out, const char *separator, const char *key,
                          enum column_type type, union cell value)
{
    g_string_append(out, separator);
    append_string(out, key);
    g_string_append(out, ": ");
    append_cell(out, &json_syntax, type, value);
}

static void append_text_member(GString *out, const char *separator, const char *key,
                               const char *text)
{
    append_member(out, separator, key, COLUMN_TEXT, (union cell){.text = text});
}

static void append_totals(GString *out, const GArray *totals, const char *first, const char *next)
{
    for (size_t i = 0; i < totals->len; i++) {
        const struct total *total = &g_array_index(totals, struct total, i);
        append_member(out, i ? next : first, total->key, total->type, total->value);
    }
}

static void write_head(const struct report *report, FILE *stream)
{
    const struct profile *profile = report->query->profile;
    g_autoptr(GString) out = g_string_new(NULL);
    append_member(out, "{\n  ", "version", COLUMN_INTEGER, (union cell){JSON_VERSION});
    append_text_member(out, ",\n  ", "view", report->view->name);
    append_text_member(out, ",\n  ", "by", report->by);
    append_text_member(out, ",\n  ", "command", profile_setting(profile, "command"));

    g_string_append(out, ",\n  \"settings\": {");
    for (size_t i = 0; i < profile->setting_count; i++)
        append_text_member(out, i ? ", " : "", profile->settings[i].key,
                           profile->settings[i].value);
    g_string_append(out, "},\n  \"totals\": {");
    append_totals(out, report->totals, "", ", ");
    g_string_append(out, "},\n  \"notes\": [");
    for (size_t i = 0; i < report->notes->len; i++) {
        g_string_append(out, i ? ", " : "");
        append_string(out, report->notes->pdata[i]);
    }
    g_string_append_c(out, ']');
    if (!report->table) /* with no rows, the totals are the report */
        append_totals(out, report->totals, ",\n  ", ",\n  ");
    fputs(out->str, stream);
}

static void write_array(const char *key, const struct table *table, size_t limit, FILE *stream)
{
    fprintf(stream, ",\n  \"%s\": ", key);
    output_json_rows(table, limit, stream);
}

void output_json(const struct report *report, FILE *stream)
{
    write_head(report, stream);
    g_autoptr(Table) parts = parts_table(report->query);
    write_array("parts", parts, SIZE_MAX, stream);
    for (size_t i = 0; i < report->sections->len; i++) {
        const struct section *section = &g_array_index(report->sections, struct section, i);
        write_array(section->key, section->table, SIZE_MAX, stream);
    }
    if (report->table)
        write_array("rows", report->table, report_row_limit(report, report->table->row_count),
                    stream);
    fputs("\n}\n", stream);
}
