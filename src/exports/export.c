#include "exports/export.h"

#include "base/text.h"

const struct exporter *const *export_list(void)
{
    static const struct exporter *const exports[] = {
        &callgrind_export, &cachegrind_export, &cachegrind_data_export,
        &lcov_export,      &dot_export,        NULL,
    };
    return exports;
}

const struct exporter *export_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct exporter *const *exporter = export_list(); *exporter; exporter++) {
        if (g_strcmp0((*exporter)->name, name) == 0)
            return *exporter;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*exporter)->name);
    }
    if (name)
        (void)fail_usage(error, "there is no format '%s'; choose among %s", name, names->str);
    else
        (void)fail_usage(error, "give --format with one of %s", names->str);
    return NULL;
}

void export_line(GString *text, const char *key, const char *value)
{
    text_append_printable(g_string_append(text, key), value);
    g_string_append_c(text, '\n');
}
