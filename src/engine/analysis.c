#include "engine/analysis.h"

const char *analysis_option(const struct analysis_settings *settings, const char *name)
{
    const GPtrArray *values = g_hash_table_lookup(settings->options, name);
    return values ? values->pdata[values->len - 1] : NULL;
}

void process_tell(struct process *process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_queue_push_tail(process->messages, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
