#include "engine/analysis.h"

const char *analysis_option(const struct analysis_settings *settings, const char *name)
{
    const GPtrArray *values = g_hash_table_lookup(settings->options, name);
    return values ? values->pdata[values->len - 1] : NULL;
}

void process_init(struct process *process, const struct ownership *ownership, GQueue *messages)
{
    *process = (struct process){
        .places = places_create(ownership),
        .uses = g_array_set_size(g_array_new(false, true, sizeof(struct data_use)), 1),
        .messages = messages,
    };
    code_init(&process->code);
}

void process_deinit(struct process *process)
{
    code_deinit(&process->code);
    g_array_unref(process->uses);
    places_destroy(process->places);
}

void process_tell(struct process *process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_queue_push_tail(process->messages, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
