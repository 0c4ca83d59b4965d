#include "exports/names.h"

#include "base/text.h"

#include <inttypes.h>

/* In order of preference. The last one always works. */
enum qualifier {
    QUALIFIER_NONE,
    QUALIFIER_FILE,
    QUALIFIER_BINARY,
    QUALIFIER_SYMBOL,
    QUALIFIER_POSITION,
    QUALIFIER_ID,
};

static char *qualifier_of(const struct profile_function *function, enum qualifier qualifier)
{
    const char *file = function->file->short_path, *binary = function->binary->path;
    switch (qualifier) {
    case QUALIFIER_FILE:
        return g_strdup(file);
    case QUALIFIER_BINARY:
        return g_strdup(binary ? path_base_name(binary) : NULL);
    case QUALIFIER_SYMBOL:
        return g_strdup(function->symbol != function->name ? function->symbol : NULL);
    case QUALIFIER_POSITION:
        return file ? g_strdup_printf("%s:%" PRId64, file, MAX(function->line, 0))
                    : g_strdup_printf("0x%" PRIx64, MAX(function->binary_offset, 0));
    default:
        return g_strdup_printf("#%" PRId64, function->id);
    }
}

/* Null if the function has no such qualifier. */
static const char *name_with(const struct profile_function *function, enum qualifier qualifier)
{
    g_autoptr(GString) name = g_string_new(function->name);
    if (!name->len && function->binary_offset != NO_NUMBER)
        g_string_printf(name, "0x%" PRIx64, function->binary_offset);
    else if (!name->len)
        g_string_assign(name, "???");
    if (qualifier != QUALIFIER_NONE) {
        g_autofree char *detail = qualifier_of(function, qualifier);
        if (!detail)
            return NULL;
        g_string_append_printf(name, " [%s]", detail);
    }
    g_autofree char *printable = text_printable(name->str);
    return g_intern_string(printable);
}

void name_functions(const struct profile *profile, const bool *wanted, const char **names)
{
    g_autofree const char **tried = g_new(const char *, profile->function_count);
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    for (enum qualifier qualifier = 0; qualifier <= QUALIFIER_ID; qualifier++) {
        for (size_t i = 0; i < profile->function_count; i++) {
            tried[i] = wanted[i] && !names[i] ? name_with(&profile->functions[i], qualifier) : NULL;
            if (tried[i]) {
                size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, tried[i]));
                g_hash_table_insert(uses, (void *)tried[i], GSIZE_TO_POINTER(count + 1));
            }
        }
        for (size_t i = 0; i < profile->function_count; i++)
            if (tried[i] && (qualifier == QUALIFIER_ID ||
                             GPOINTER_TO_SIZE(g_hash_table_lookup(uses, tried[i])) == 1))
                names[i] = tried[i];
    }
}
