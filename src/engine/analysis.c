#include "engine/analysis.h"

const char *analysis_option(const struct analysis_settings *settings, const char *name)
{
    const GPtrArray *values = g_hash_table_lookup(settings->options, name);
    return values ? values->pdata[values->len - 1] : NULL;
}
