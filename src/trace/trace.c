#include "trace/trace.h"

#include "analyses/page_map.h"
#include "trace/trace_private.h"

/* A block numbers its instructions in a byte. */
#define MOST_RECORDS_IN_BATCH (JOINED_CAPACITY + BATCH_CAPACITY * UINT64_C(256))

/* Where to put an error, so that the first one is kept. */
static GError **first_error(struct trace *trace)
{
    return trace->base.error ? NULL : &trace->base.error;
}

static bool is_writing(const struct trace *trace)
{
    return !trace->base.error && !trace->base.satisfied && !trace->is_left_out;
}

bool trace_check_options(const struct analysis_settings *settings, GError **error)
{
    struct trace_settings trace;
    return trace_settings_read(&trace, settings, error) &&
           (trace.addresses != ADDRESSES_PHYSICAL || page_map_check(error));
}

static bool trace_check(const struct analysis_settings *settings, GError **error)
{
    struct trace_settings trace;
    if (!trace_settings_read(&trace, settings, error))
        return false;
    if (trace.descriptor < 0)
        return trace_file_check(&trace, error);
    return !trace.machine.splits_threads ||
           fail_usage(error, "--split-threads writes a file for each thread, so -o must name a "
                             "file, not a pipe or a device");
}

bool trace_wants_data(const struct analysis_settings *settings)
{
    struct trace_settings trace;
    return trace_settings_read(&trace, settings, NULL) &&
           (trace.listing == LISTING_CSV || trace.focus);
}

static uint32_t file_index(const struct trace *trace, uint32_t thread)
{
    if (!trace->settings.machine.splits_threads)
        return 0;
    return thread == 1 ? 1 : thread + trace->progress.earlier_threads;
}

static void close_file(struct trace *trace, uint32_t index)
{
    if (index < trace->files->len && trace->files->pdata[index])
        trace_file_close(trace->files->pdata[index], first_error(trace));
}

static struct trace_file *file_for(struct trace *trace, uint32_t thread)
{
    uint32_t index = file_index(trace, thread);
    if (index >= trace->files->len)
        g_ptr_array_set_size(trace->files, (int)index + 1);
    if (!trace->files->pdata[index])
        trace->files->pdata[index] =
            trace_file_open(&trace->settings, trace->process, index, first_error(trace));
    return trace->files->pdata[index];
}

static void begin_process(struct trace *trace)
{
    g_ptr_array_set_size(trace->files, 0);
    trace->progress =
        (struct progress){.to_skip = trace->settings.skip, .to_write = trace->settings.limit};
    trace->is_left_out = trace->settings.descriptor >= 0 && !trace->process->is_first;
    if (!trace->is_left_out)
        file_for(trace, 1);
}

static void begin_image(struct trace *trace, struct process *process)
{
    const struct trace_settings *settings = &trace->settings;
    trace->process = process;
    trace->addresses = address_map_create(settings, process, first_error(trace));
    if (trace_is_timed(settings))
        trace->model = cache_model_create(&settings->machine, &process->code);
    gatherer_init(&trace->gatherer, settings, process, trace->focus);
    if (settings->listing == LISTING_CSV)
        trace->rows = row_writer_create(settings, process);
    else if (!settings->simulator)
        trace->plain = plain_writer_create(settings->listing, &process->code);
}

static void release_image(struct trace *trace)
{
    g_clear_pointer(&trace->addresses, address_map_destroy);
    g_clear_pointer(&trace->model, cache_model_destroy);
    gatherer_deinit(&trace->gatherer);
    g_clear_pointer(&trace->plain, plain_writer_destroy);
    g_clear_pointer(&trace->rows, row_writer_destroy);
}

static struct analysis *trace_create(struct process *process,
                                     const struct analysis_settings *settings)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->base = (struct analysis){.kind = &trace_analysis, .needs = NEED_ADDRESSES | NEED_RUNS};
    trace->files = g_ptr_array_new_with_free_func(trace_file_destroy);
    if (!trace_settings_read(&trace->settings, settings, &trace->base.error))
        return &trace->base;
    if (trace->settings.addresses == ADDRESSES_PHYSICAL)
        trace->base.needs |= NEED_LOCKSTEP;
    if (trace->settings.focus)
        trace->focus = focus_create(trace->settings.focus);
    begin_image(trace, process);
    begin_process(trace);
    return &trace->base;
}

static void trace_destroy(struct analysis *analysis)
{
    struct trace *trace = (struct trace *)analysis;
    release_image(trace);
    focus_destroy(trace->focus);
    g_ptr_array_unref(trace->files);
    g_free(trace);
}

/* Applies --skip and --limit to the next `count` records. Returns how many of them are to be
 * written, after the first `*skipped`. */
static size_t admit(struct trace *trace, size_t count, size_t *skipped)
{
    struct progress *progress = &trace->progress;
    *skipped = MIN(count, progress->to_skip);
    size_t admitted = MIN(count - *skipped, progress->to_write);
    progress->to_skip -= *skipped;
    progress->to_write -= admitted;
    trace->base.satisfied = !progress->to_write;
    return admitted;
}

static void write_transfers(struct trace *trace, struct trace_file *file, const uint64_t *transfers,
                            size_t count, uint64_t cycle)
{
    for (size_t i = 0, skipped; i < count && is_writing(trace); i++) {
        uint64_t address = address_of_line(trace->addresses, transfers[i] & ~TRANSFER_WRITE);
        if (address == NO_ADDRESS)
            trace->progress.unplaced += address_map_check(trace->addresses, first_error(trace));
        else if (admit(trace, 1, &skipped))
            trace_file_request(file, address, transfers[i] & TRANSFER_WRITE, cycle);
        else
            file->origin = cycle;
    }
    file->cycle = cycle;
}

static void write_traffic(struct trace *trace, struct trace_file *file, struct timing *timing)
{
    const struct cache_outcome *outcome = timing->outcome;
    size_t done = 0;
    for (size_t i = 0; i < outcome->miss_count && is_writing(trace); i++) {
        const struct reference *miss = &outcome->misses[i];
        if (miss->transfers_end > done)
            write_transfers(trace, file, outcome->transfers + done, miss->transfers_end - done,
                            timing_at(timing, miss, NULL));
        done = miss->transfers_end;
    }
    for (size_t i = 0; i < done; i++)
        trace->progress.write_backs += outcome->transfers[i] & TRANSFER_WRITE;
}

/* Returns how many references are left. CSV keeps those that have only a virtual address. */
static size_t translate(struct trace *trace, struct references references)
{
    size_t count = 0;
    for (size_t i = 0; i < references.count; i++) {
        uint64_t address = address_of_reference(trace->addresses, &references.first[i]);
        if (address == NO_ADDRESS && !address_map_check(trace->addresses, first_error(trace)))
            break;
        if (address == NO_ADDRESS && trace->settings.listing != LISTING_CSV) {
            trace->progress.unplaced++;
            continue;
        }
        if (count < i)
            references.first[count] = references.first[i];
        references.first[count++].address = address;
    }
    return count;
}

static void count_kinds(struct references references, uint64_t counts[REFERENCE_KINDS])
{
    uint64_t writes = 0, fetches = 0, modifications = 0;
    for (size_t i = 0; i < references.count; i++) {
        writes += references.first[i].kind == REFERENCE_WRITE;
        fetches += references.first[i].kind == REFERENCE_FETCH;
        modifications += references.first[i].kind == REFERENCE_MODIFY;
    }
    counts[REFERENCE_READ] += references.count - writes - fetches - modifications;
    counts[REFERENCE_WRITE] += writes;
    counts[REFERENCE_FETCH] += fetches;
    counts[REFERENCE_MODIFY] += modifications;
}

/* Whether every fetch and access of a batch is to be written just as it is. */
static bool takes_everything(const struct trace *trace)
{
    const struct trace_settings *settings = &trace->settings;
    return trace->plain && settings->lists_fetches && !trace->focus &&
           settings->addresses == ADDRESSES_VIRTUAL && !trace->progress.to_skip &&
           trace->progress.to_write > MOST_RECORDS_IN_BATCH;
}

static void write_listing(struct trace *trace, struct trace_file *file, struct timing *timing)
{
    if (takes_everything(trace)) {
        trace->progress.to_write -= plain_write_batch(
            trace->plain, timing->batch, &trace->gatherer.repetition, file->sink, file->counts);
        return;
    }
    struct references references = gather_references(&trace->gatherer, timing->batch);
    if (trace->settings.addresses != ADDRESSES_VIRTUAL)
        references.count = translate(trace, references);
    size_t skipped;
    references.count = admit(trace, references.count, &skipped);
    if (!references.count)
        return;
    references.first += skipped;
    count_kinds(references, file->counts);
    if (trace->plain) {
        plain_write(trace->plain, references, file->sink);
        return;
    }
    rows_write(trace->rows, references, timing, file->sink);
    file->cycle = timing_at(timing, &references.first[references.count - 1], NULL);
}

static void trace_consume(struct analysis *analysis, struct batch *piece)
{
    struct trace *trace = (struct trace *)analysis;
    if (!is_writing(trace))
        return;
    const struct batch *batch = joiner_take(&trace->joiner, piece);
    bool is_system_call = batch->by_kernel && !joiner_is_within_run(&trace->joiner);
    for (size_t i = 0; is_system_call && batch->counting && i < batch->access_count; i++)
        trace->progress.kernel_bytes[shape_is_write(batch->shape[i])] +=
            shape_size(batch->shape[i]);
    if (!batch->run_count)
        return;

    struct cache_outcome outcome = {0};
    if (trace->model)
        outcome = cache_model_run(trace->model, batch);
    if (trace->settings.simulator)
        address_map_observe(trace->addresses, batch, &outcome);
    struct trace_file *file = batch->counting ? file_for(trace, batch->thread) : NULL;
    if (!file)
        return;
    trace->progress.evictions += outcome.evictions;
    trace->progress.has_counted = true;
    trace->progress.has_threads |= batch->thread > 1;

    struct timing timing;
    timing_init(&timing, &trace->settings.machine, &trace->process->code, batch, &outcome,
                file->cycle);
    if (trace->settings.simulator)
        write_traffic(trace, file, &timing);
    else
        write_listing(trace, file, &timing);
    if (trace->model && is_writing(trace))
        file->cycle = timing_finish(&timing);
    if (file->sink->error)
        trace_file_close(file, first_error(trace));
}

static void trace_change(struct analysis *analysis, const struct change *change)
{
    struct trace *trace = (struct trace *)analysis;
    if (!is_writing(trace))
        return;
    address_map_change(trace->addresses, change);
    if (trace->model)
        cache_model_change(trace->model, change);
    if (change->kind == CHANGE_FORK)
        begin_process(trace);
    /* The first thread's file stays open for a flush, and for the next image. */
    if (change->kind == CHANGE_THREAD_END && file_index(trace, change->thread) > 1)
        close_file(trace, file_index(trace, change->thread));
}

static void end_image(struct trace *trace)
{
    if (trace->settings.simulator && trace->settings.flushes && is_writing(trace)) {
        struct cache_outcome outcome = cache_model_flush(trace->model);
        struct trace_file *file = file_for(trace, 1);
        write_transfers(trace, file, outcome.transfers, outcome.transfer_count, file->cycle);
    }
    if (trace->addresses)
        trace->progress.packed_size =
            MAX(trace->progress.packed_size, address_map_packed_size(trace->addresses));
}

/* The process keeps its files and clocks. The new image starts with empty caches and frames. */
static void trace_exec(struct analysis *analysis, struct process *next)
{
    struct trace *trace = (struct trace *)analysis;
    end_image(trace);
    release_image(trace);
    trace->progress.earlier_threads = MAX(trace->files->len, 2) - 2;
    if (trace->focus)
        focus_forget_ids(trace->focus);
    begin_image(trace, next);
}

static void trace_end(struct analysis *analysis)
{
    struct trace *trace = (struct trace *)analysis;
    end_image(trace);
    for (uint32_t index = 0; index < trace->files->len; index++)
        close_file(trace, index);
    if (trace->is_left_out)
        process_tell(trace->process, "Child processes are not in the trace: each needs a file of "
                                     "its own, and -o names a pipe or a device.");
    else if (!analysis->error)
        trace_tell_remarks(trace);
}

/* What is written cannot be forgotten. */
static void trace_zero(struct analysis *analysis)
{
}

const struct analysis_kind trace_analysis = {
    .name = "trace",
    .options = trace_options,
    .check = trace_check,
    .create = trace_create,
    .consume = trace_consume,
    .change = trace_change,
    .exec = trace_exec,
    .end = trace_end,
    .zero = trace_zero,
    .destroy = trace_destroy,
};
