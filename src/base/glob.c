#include "base/glob.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Equality lets operator[] and [zero page] be typed as they are shown. */
static bool glob_matches(const char *glob, const char *text)
{
    return g_str_equal(glob, text) || fnmatch(glob, text, 0) == 0;
}

bool glob_matches_name(const char *glob, const char *name)
{
    if (glob_matches(glob, name))
        return true;
    if (!strpbrk(name, "(<"))
        return false;
    g_autofree char *bare = name_without_parameters(name);
    g_autofree char *plain = name_without_templates(bare, "");
    return glob_matches(glob, bare) || glob_matches(glob, plain);
}

bool glob_matches_path(const char *glob, const char *path)
{
    if (g_str_has_prefix(glob, "./"))
        glob += strlen("./");
    if (glob_matches(glob, path))
        return true;
    /* Without a slash of its own, s* would take in everything under any folder called src. */
    if (!strchr(glob, '/'))
        return glob_matches(glob, path_base_name(path));
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (glob_matches(glob, slash + 1))
            return true;
    return false;
}
