#include "engine/analysis.h"

#include "base/arrays.h"
#include "base/text.h"

const char *analysis_option(const struct analysis_settings *settings, const char *name)
{
    const GPtrArray *values = g_hash_table_lookup(settings->options, name);
    return values ? values->pdata[values->len - 1] : NULL;
}

void process_init(struct process *process, const struct ownership *ownership, GQueue *messages)
{
    *process = (struct process){
        .places = places_create(ownership),
        .uses = array_new_from_one(sizeof(struct data_use)),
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
    g_queue_push_tail(process->messages, FORMATTED_ARGUMENTS(format));
}
