#include "views/view.h"

#include <string.h>

extern const struct view summary_view, flow_view, lines_view, calls_view, align_view;
extern const struct view copies_view, dead_view, data_view, cache_view;

const struct view *const *view_list(void)
{
    static const struct view *const views[] = {
        &summary_view, &flow_view,  &lines_view,  &calls_view, &data_view,
        &align_view,   &cache_view, &copies_view, &dead_view,  NULL,
    };
    return views;
}

const struct view *view_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct view *const *view = view_list(); *view; view++) {
        if (g_str_equal((*view)->name, name))
            return *view;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*view)->name);
    }
    (void)fail_usage(error, "there is no view '%s'; the views are %s%s", name, names->str,
                     strpbrk(name, "./") ? ". To name a profile, use -i FILE" : "");
    return NULL;
}
