#include "trace/rows.h"

#include "base/csv.h"
#include "trace/addresses.h"
#include "trace/digits.h"

/* With DIGITS_SLACK, and without the names. */
#define CSV_MAX_LENGTH 160

struct row_writer {
    const struct process *process;
    bool translates;
    GPtrArray *place_texts, *use_texts; /* columns, as a GString by id, made when needed */
};

static void free_text(void *text)
{
    if (text)
        g_string_free(text, true);
}

struct row_writer *row_writer_create(const struct trace_settings *settings,
                                     const struct process *process)
{
    struct row_writer *writer = g_new(struct row_writer, 1);
    *writer = (struct row_writer){
        .process = process,
        .translates = settings->addresses != ADDRESSES_VIRTUAL,
        .place_texts = g_ptr_array_new_with_free_func(free_text),
        .use_texts = g_ptr_array_new_with_free_func(free_text),
    };
    return writer;
}

void row_writer_destroy(struct row_writer *writer)
{
    if (!writer)
        return;
    g_ptr_array_unref(writer->place_texts);
    g_ptr_array_unref(writer->use_texts);
    g_free(writer);
}

static void append_column(GString *text, const char *value)
{
    g_string_append_c(text, ',');
    if (value)
        csv_append_text(text, value);
}

static void describe_place(GString *text, const struct process *process, uint32_t id)
{
    const struct place *place = places_get(process->places, id);
    const struct source_position *position = place->position;
    append_column(text, position ? position->file : NULL);
    append_column(text, NULL);
    if (position && position->line)
        g_string_append_printf(text, "%u", position->line);
    append_column(text, places_get_function(process->places, place->function)->source->name);
}

static void describe_use(GString *text, const struct process *process, uint32_t id)
{
    struct data_use use = {0};
    if (id)
        use = g_array_index(process->uses, struct data_use, id);
    append_column(text, use.object_name);
    append_column(text, use.field_name);
    g_string_append_c(text, '\n');
}

typedef void describer(GString *text, const struct process *process, uint32_t id);

static void write_names(const struct row_writer *writer, GPtrArray *texts, describer *describe,
                        uint32_t id, struct sink *sink)
{
    if (id >= texts->len)
        g_ptr_array_set_size(texts, (int)id + 1);
    if (!texts->pdata[id])
        describe(texts->pdata[id] = g_string_new(NULL), writer->process, id);
    const GString *text = texts->pdata[id];
    sink_write(sink, text->str, text->len);
}

HOT_INLINE void write_row(const struct row_writer *writer, const struct reference *reference,
                          struct timing *timing, struct sink *sink)
{
    static const char *const kinds[] = {",read,", ",write,", ",fetch,"};
    static const char *const levels[] = {",D1,", ",L2,", ",LL,", ",memory,"};
    const struct batch *batch = timing->batch;
    const struct code *code = &writer->process->code;
    const struct instruction *instruction =
        code_instruction(code, reference_instruction(code, batch, reference));
    bool is_fetch = reference->kind == REFERENCE_FETCH;
    enum level level;

    char *out = sink_reserve(sink, CSV_MAX_LENGTH);
    out = put_literal(put_decimal(out, timing_at(timing, reference, &level)), ",");
    out = stpcpy(put_decimal(out, batch->thread), kinds[reference->kind]);
    out = put_literal(put_decimal(out, reference->size), ",");
    out = put_address(out, is_fetch ? instruction->address : batch->address[reference->access]);
    out = put_literal(out, ",");
    if (writer->translates && reference->address != NO_ADDRESS)
        out = put_address(out, reference->address);
    out = stpcpy(out, is_fetch && level == LEVEL_FIRST ? ",I1," : levels[level]);
    sink->cursor = put_address(out, instruction->address);
    write_names(writer, writer->place_texts, describe_place, instruction->place, sink);
    write_names(writer, writer->use_texts, describe_use,
                batch->use && !is_fetch ? batch->use[reference->access] : 0, sink);
}

HOT_LOOP void rows_write(struct row_writer *writer, struct references references,
                         struct timing *timing, struct sink *sink)
{
    for (size_t i = 0; i < references.count; i++)
        write_row(writer, &references.first[i], timing, sink);
}
