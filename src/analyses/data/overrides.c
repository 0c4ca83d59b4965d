#include "analyses/data/overrides.h"

#include "base/glob.h"

#include <string.h>

#define NO_TYPE "none"

struct override {
    const char *text; /* as given */
    char *pattern;    /* of a file if there is a line, else of a function */
    uint64_t line;
    char *type_name;
    bool has_matched;
};

static void override_clear(void *pointer)
{
    struct override *override = pointer;
    g_free(override->pattern);
    g_free(override->type_name);
}

static bool parse(const char *text, struct override *override)
{
    const char *sign = strrchr(text, '=');
    if (!sign || sign == text || !sign[1])
        return false;
    *override = (struct override){.text = text,
                                  .pattern = g_strstrip(g_strndup(text, sign - text)),
                                  .type_name = g_strstrip(g_strdup(sign + 1))};
    char *colon = strrchr(override->pattern, ':');
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &override->line, NULL))
        *colon = '\0';
    if (g_str_has_suffix(override->type_name, "[]"))
        override->type_name[strlen(override->type_name) - 2] = '\0';
    return true;
}

bool overrides_check(const struct analysis_settings *settings, GError **error)
{
    const GPtrArray *values = g_hash_table_lookup(settings->options, OVERRIDE_OPTION);
    for (guint i = 0; values && i < values->len; i++) {
        struct override override;
        if (!parse(values->pdata[i], &override))
            return fail_usage(error,
                              "--" OVERRIDE_OPTION " takes FILE:LINE=TYPE or FUNCTION=TYPE, such "
                              "as 'list.c:12=struct node', not '%s'",
                              (const char *)values->pdata[i]);
        override_clear(&override);
    }
    return true;
}

GArray *overrides_create(const struct analysis_settings *settings)
{
    GArray *overrides = g_array_new(false, false, sizeof(struct override));
    g_array_set_clear_func(overrides, override_clear);
    const GPtrArray *values = g_hash_table_lookup(settings->options, OVERRIDE_OPTION);
    for (guint i = 0; values && i < values->len; i++) {
        struct override override;
        if (parse(values->pdata[i], &override))
            g_array_append_val(overrides, override);
    }
    return overrides;
}

static bool matches(const struct override *override, const struct source_position *position)
{
    if (override->line)
        return position->line == override->line && position->file &&
               glob_matches_path(override->pattern, position->file);
    return position->function->name &&
           glob_matches_name(override->pattern, position->function->name);
}

/* The binary that allocates comes first, since names mean most there. */
static const struct type *find_type(struct loadings *loadings, struct module *module,
                                    const char *name)
{
    const struct type *type = NULL;
    for (guint i = 0; !type && i <= loadings->all->len; i++) {
        const struct loading *loading =
            i ? loadings->all->pdata[i - 1] : loadings_of(loadings, module);
        if (loading && loading->variables->uses_dwarf)
            type = type_named(loadings->reader, loading->module->binary, name);
    }
    return type && type->leaf_count ? type : NULL;
}

bool overrides_find(GArray *overrides, struct loadings *loadings, uint32_t place_id,
                    const struct type **type_ret)
{
    struct place place = *places_get(loadings->process->places, place_id);
    for (guint i = overrides->len; place_id && i-- > 0;) {
        struct override *override = &g_array_index(overrides, struct override, i);
        if (!matches(override, place.position))
            continue;
        bool wants_type = !g_str_equal(override->type_name, NO_TYPE);
        *type_ret = wants_type ? find_type(loadings, place.module, override->type_name) : NULL;
        if (wants_type && !*type_ret && !override->has_matched)
            process_tell(loadings->process,
                         "--" OVERRIDE_OPTION " %s: the debug information has no type '%s', so "
                         "these blocks have none. Compilers leave out unused types, unless given "
                         "-fno-eliminate-unused-debug-types.",
                         override->text, override->type_name);
        override->has_matched = true;
        return true;
    }
    return false;
}

void overrides_report(const GArray *overrides, struct process *process)
{
    for (guint i = 0; i < overrides->len; i++) {
        const struct override *override = &g_array_index(overrides, struct override, i);
        if (!override->has_matched)
            process_tell(process,
                         "--" OVERRIDE_OPTION " %s matched no allocation site in process %u; "
                         "`bandsaw report data` lists the sites.",
                         override->text, process->pid);
    }
}
