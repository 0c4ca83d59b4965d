/* Most records of a full trace are fetches, whose text never changes. So that is written once for
 * each instruction, in the order of their ids, and a run copies the stretches between its accesses.
 */
#include "trace/plain.h"

#include "base/arrays.h"
#include "trace/digits.h"

#define RECORD_MAX_LENGTH 32 /* with what is written beyond it */
#define COPY_SIZE 64

/* A few characters that can be copied as one word. */
struct snippet {
    char text[7];
    uint8_t length;
};

/* A record is a start for its kind, the address, and an end for its size. */
static const struct plain_format {
    const char *starts[REFERENCE_KINDS];
    const char *end;
    unsigned least_digits;
} formats[] = {
    [LISTING_LACKEY] = {{" L ", " S ", "I  ", " M "}, ",%u\n", 8},
    [LISTING_DIN] = {{"r ", "w ", "i ", ""}, " %x\n", 1},
};

/* Where the fetches of a run that takes some exit are in the text. */
struct run_text {
    uint32_t start, end;
    uint32_t fetches;
    bool repeats;
};

struct plain_writer {
    const struct code *code;
    unsigned least_digits;
    bool joins_modifications;
    struct snippet starts[REFERENCE_KINDS], ends[MAX_ACCESS_SIZE + 1];

    GString *fetches;
    GArray *instruction_ends; /* uint32_t: where each one's record ends in `fetches` */
    GArray *site_ends;        /* the same for the instruction of each site */
    GArray *runs;             /* struct run_text by exit */
};

struct plain_writer *plain_writer_create(enum listing_format format, const struct code *code)
{
    struct plain_writer *writer = g_new0(struct plain_writer, 1);
    writer->code = code;
    writer->least_digits = formats[format].least_digits;
    writer->joins_modifications = format == LISTING_LACKEY;
    for (int kind = 0; kind < REFERENCE_KINDS; kind++) {
        struct snippet *start = &writer->starts[kind];
        start->length = g_strlcpy(start->text, formats[format].starts[kind], sizeof start->text);
    }
    for (unsigned size = 0; size <= MAX_ACCESS_SIZE; size++) {
        struct snippet *end = &writer->ends[size];
        end->length = g_snprintf(end->text, sizeof end->text, formats[format].end, size);
    }
    writer->fetches = g_string_new(NULL);
    writer->instruction_ends = array_new_from_one(sizeof(uint32_t));
    writer->site_ends = array_new_from_one(sizeof(uint32_t));
    writer->runs = array_new_from_one(sizeof(struct run_text));
    return writer;
}

void plain_writer_destroy(struct plain_writer *writer)
{
    if (!writer)
        return;
    g_string_free(writer->fetches, true);
    g_array_unref(writer->instruction_ends);
    g_array_unref(writer->site_ends);
    g_array_unref(writer->runs);
    g_free(writer);
}

HOT_INLINE char *put_snippet(char *out, const struct snippet *snippet)
{
    size_t length = snippet->length;
    memcpy(out, snippet, sizeof *snippet);
    return out + length;
}

HOT_INLINE char *put_record(char *out, const struct plain_writer *writer, unsigned kind,
                            uint64_t address, uint32_t size)
{
    out = put_snippet(out, &writer->starts[kind]);
    out = put_hex(out, address, writer->least_digits);
    return put_snippet(out, &writer->ends[size]);
}

HOT_LOOP static void write_references(const struct plain_writer *writer,
                                      struct references references, struct sink *sink)
{
    const struct reference *next = references.first;
    for (size_t piece, left = references.count; left; left -= piece) {
        piece = MIN(left, SINK_MAX_RESERVE / RECORD_MAX_LENGTH);
        char *out = sink_reserve(sink, piece * RECORD_MAX_LENGTH);
        for (const struct reference *end = next + piece; next < end; next++)
            out = put_record(out, writer, next->kind, next->address, next->size);
        sink->cursor = out;
    }
}

void plain_write(const struct plain_writer *writer, struct references references, struct sink *sink)
{
    write_references(writer, references, sink);
}

static uint32_t instruction_end(const struct plain_writer *writer, uint32_t id)
{
    return g_array_index(writer->instruction_ends, uint32_t, id);
}

static void adopt_new_code(struct plain_writer *writer)
{
    const struct code *code = writer->code;
    for (uint32_t id = writer->instruction_ends->len; id < code->instructions->len; id++) {
        struct reference fetch;
        refer_to_fetch(&fetch, code, id, 0, 0);
        uint32_t end = instruction_end(writer, id - 1);
        char *text = g_string_set_size(writer->fetches, end + RECORD_MAX_LENGTH + COPY_SIZE)->str;
        end = put_record(text + end, writer, fetch.kind, fetch.address, fetch.size) - text;
        g_array_append_val(writer->instruction_ends, end);
    }
    for (uint32_t id = writer->site_ends->len; id < code->sites->len; id++) {
        uint32_t end = instruction_end(writer, code_site(code, id)->instruction);
        g_array_append_val(writer->site_ends, end);
    }
    for (uint32_t id = writer->runs->len; id < code->exits->len; id++) {
        const struct exit *exit = code_exit(code, id);
        uint32_t before = code_block(code, exit->block)->first_instruction - 1;
        struct run_text run = {instruction_end(writer, before),
                               instruction_end(writer, before + exit_fetches(exit)),
                               exit_fetches(exit), exit->form.kind == EXIT_REPEAT};
        g_array_append_val(writer->runs, run);
    }
}

HOT_INLINE char *put_stretch(char *out, const char *text, size_t start, size_t end)
{
    size_t done = 0;
    do
        memcpy(out + done, text + start + done, COPY_SIZE);
    while (G_UNLIKELY((done += COPY_SIZE) < end - start));
    return out + (end - start);
}

HOT_LOOP static size_t write_runs(const struct plain_writer *writer, const struct batch *batch,
                                  struct repetition *repetition, struct sink *sink,
                                  uint64_t counts[REFERENCE_KINDS])
{
    const char *text = writer->fetches->str;
    const uint32_t *site_ends = (const uint32_t *)writer->site_ends->data;
    const struct run_text *runs = (const struct run_text *)writer->runs->data;
    const struct batch in = *batch;
    uint64_t fetches = 0, writes = 0, modifications = 0;
    for (size_t i = 0, access = 0; i < in.run_count; i++) {
        struct run_text run = runs[in.run_exit[i]];
        if (G_UNLIKELY(repetition->address || run.repeats) &&
            repetition_goes_on(repetition, writer->code, batch, i)) {
            const struct exit *exit = code_exit(writer->code, in.run_exit[i]);
            run.start =
                instruction_end(writer, code_block(writer->code, exit->block)->first_instruction);
            run.fetches--;
        }
        fetches += run.fetches;

        size_t last = in.run_end[i];
        char *out =
            sink_reserve(sink, (run.fetches + last - access) * RECORD_MAX_LENGTH + COPY_SIZE);
        for (; access < last; access++) {
            uint32_t own = site_ends[in.site[access]];
            out = put_stretch(out, text, run.start, own);
            run.start = own;
            uint64_t address = in.address[access];
            uint16_t shape = in.shape[access];
            unsigned kind = shape_is_write(shape) ? REFERENCE_WRITE : REFERENCE_READ;
            writes += shape_is_write(shape);
            if (G_UNLIKELY(in.address[access + 1] == address) && access + 1 < last &&
                site_ends[in.site[access + 1]] == own && writer->joins_modifications &&
                is_modification(batch, access)) {
                kind = REFERENCE_MODIFY;
                modifications++;
                access++;
            }
            out = put_record(out, writer, kind, address, shape_size(shape));
        }
        sink->cursor = put_stretch(out, text, run.start, run.end);
    }
    counts[REFERENCE_FETCH] += fetches;
    counts[REFERENCE_WRITE] += writes;
    counts[REFERENCE_MODIFY] += modifications;
    counts[REFERENCE_READ] += in.access_count - writes - 2 * modifications;
    return fetches + in.access_count - modifications;
}

size_t plain_write_batch(struct plain_writer *writer, const struct batch *batch,
                         struct repetition *repetition, struct sink *sink,
                         uint64_t counts[REFERENCE_KINDS])
{
    adopt_new_code(writer);
    return write_runs(writer, batch, repetition, sink, counts);
}
