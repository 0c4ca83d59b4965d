#include "cli/output_file.h"

#include "base/files.h"
#include "cli/options.h"

#include <errno.h>

bool write_output_file(const char *path, const char *input, const GString *text, GError **error)
{
    if (!path || g_str_equal(path, "-")) {
        fwrite(text->str, 1, text->len, stdout);
        return finish_output(error);
    }
    if (is_same_file(path, input))
        return fail(error, "%s is the profile itself; choose another name with -o", path);
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(text->str, 1, text->len, file) == text->len;
    if ((file && fclose(file) != 0) || !written)
        return fail(error, "cannot write %s: %s; choose another place with -o", path,
                    g_strerror(errno));
    return true;
}
