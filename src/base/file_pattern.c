#include "base/file_pattern.h"

#include <string.h>

char *file_pattern_expand(const char *pattern, unsigned pid, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *next = pattern; *next; next++) {
        const char *closing = g_str_has_prefix(next, "%q{") ? strchr(next, '}') : NULL;
        if (closing) {
            next += strlen("%q{");
            g_autofree char *variable = g_strndup(next, closing - next);
            const char *value = g_getenv(variable);
            if (!value) {
                (void)fail_usage(error, "%s names the environment variable %s, which is not set",
                                 pattern, variable);
                return NULL;
            }
            g_string_append(path, value);
            next = closing;
        } else if (g_str_has_prefix(next, "%p")) {
            g_string_append_printf(path, "%u", pid);
            next++;
        } else {
            g_string_append_c(path, *next);
            next += g_str_has_prefix(next, "%%");
        }
    }
    return g_string_free(g_steal_pointer(&path), false);
}
