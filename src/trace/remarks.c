/* What the user is told when a trace ends. */
#include "base/quantity.h"
#include "trace/trace_private.h"

static void tell_of_traffic(const struct trace *trace)
{
    const struct trace_settings *settings = &trace->settings;
    const struct progress *progress = &trace->progress;
    if (settings->addresses != ADDRESSES_PACKED)
        process_tell(trace->process,
                     "A simulator drops the bits of an address above its capacity, so distant "
                     "lines may meet there; --addresses packed avoids that.");
    if (settings->machine.bypasses_caches || progress->evictions || progress->write_backs ||
        trace->base.satisfied)
        return;
    process_tell(trace->process,
                 "The program fitted in the %s last-level cache, so the trace is all first "
                 "touches and %s. For more traffic, give it a larger input, or use a smaller cache "
                 "such as --LL=256K,8,64, %sor --cache-sim=no to leave the caches out.",
                 format_capacity(settings->machine.caches[CACHE_LL].size).text,
                 settings->flushes ? "the final flush" : "no writes",
                 settings->flushes ? "" : "--flush to write the dirty lines at exit, ");
}

/* One message, so that those of other processes cannot come between its lines. */
static void tell_totals(const struct trace *trace)
{
    g_autoptr(GString) files = g_string_new(NULL);
    for (uint32_t index = 0; index < trace->files->len; index++)
        if (trace->files->pdata[index])
            trace_file_describe(trace->files->pdata[index], files);
    process_tell(trace->process, "%sSystem calls read %s and wrote %s of the program's memory, %s.",
                 files->str, format_bytes((int64_t)trace->progress.kernel_bytes[false]).text,
                 format_bytes((int64_t)trace->progress.kernel_bytes[true]).text,
                 trace->settings.simulator ? "past the caches and not in the trace"
                                           : "which is not in the trace");
}

/* Says what the trace lacks, or why it may surprise. */
static void tell_of_surprises(const struct trace *trace)
{
    const struct trace_settings *settings = &trace->settings;
    const struct progress *progress = &trace->progress;
    if (trace->base.satisfied)
        process_tell(trace->process, "The trace ends at its --limit.");
    if (progress->to_skip)
        process_tell(trace->process, "There were only %s records, so --skip left out all of them.",
                     format_count((int64_t)(settings->skip - progress->to_skip)).text);
    if (progress->unplaced)
        process_tell(trace->process,
                     "Records left out because their pages were no longer in memory: %s.",
                     format_count((int64_t)progress->unplaced).text);
    if (progress->has_threads && trace_is_timed(settings) && !settings->machine.splits_threads)
        process_tell(trace->process,
                     "Threads share one clock and one set of caches, as on a single core; "
                     "--split-threads gives each its own, and its own file.");
    if (settings->listing == LISTING_CSV && settings->addresses == ADDRESSES_VIRTUAL)
        process_tell(trace->process,
                     "To fill the column physical_address, use --addresses physical or packed.");
    if (!progress->has_counted && trace->process->is_first)
        process_tell(trace->process,
                     "Counting was never on in the first process, so its trace is empty.");
    if (settings->simulator && progress->has_counted)
        tell_of_traffic(trace);

    g_autoptr(GPtrArray) unmatched = trace->focus ? focus_unmatched(trace->focus) : NULL;
    for (size_t i = 0; unmatched && i < unmatched->len; i++)
        process_tell(trace->process,
                     "--focus %s matched no function, file, line or variable that was used.",
                     (const char *)unmatched->pdata[i]);
}

void trace_tell_remarks(const struct trace *trace)
{
    tell_totals(trace);
    tell_of_surprises(trace);
    for (uint32_t index = 0; index < trace->files->len; index++)
        if (trace->files->pdata[index])
            trace_file_advise(trace->files->pdata[index], trace->progress.packed_size,
                              trace->process);
}
