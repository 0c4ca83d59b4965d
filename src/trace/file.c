#include "trace/file.h"

#include "base/file_pattern.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/rows.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static size_t uncompressed_length(const char *path)
{
    return strlen(path) - (sink_compresses(path) ? strlen(COMPRESSED_SUFFIX) : 0);
}

char *trace_file_name(const char *output, uint32_t pid, bool is_first, uint32_t thread,
                      GError **error)
{
    g_autofree char *path = file_pattern_expand(output, pid, error);
    if (!path)
        return NULL;
    g_autofree char *other_path = file_pattern_expand(output, pid + 1, NULL);
    size_t length = uncompressed_length(path);
    const char *dot = memrchr(path, '.', length);
    size_t stem = dot && dot > path_base_name(path) ? (size_t)(dot - path) : length;

    GString *name = g_string_new_len(path, (gssize)stem);
    if (!is_first && g_str_equal(path, other_path))
        g_string_append_printf(name, ".%u", pid);
    if (thread)
        g_string_append_printf(name, ".t%u", thread);
    return g_string_free(g_string_append(name, path + stem), false);
}

bool trace_file_check(const struct trace_settings *settings, GError **error)
{
    g_autofree char *path = trace_file_name(settings->output, getpid(), true, 0, error);
    if (!path)
        return false;
    if (g_regex_match_simple("\\.(gz|bz2|xz|lz4)$", path, 0, 0))
        return fail_usage(error,
                          "%s would not be compressed as its name says; end the name in .zst, "
                          "or pipe -o - into a compressor",
                          path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_usage(error, "%s is a folder; -o takes the name of a file", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK | X_OK) == 0) ||
           fail(error, "cannot write the trace to %s: %s", path, g_strerror(errno));
}

struct trace_file *trace_file_open(const struct trace_settings *settings,
                                   const struct process *process, uint32_t thread, GError **error)
{
    g_autofree char *path =
        settings->descriptor >= 0
            ? g_strdup(settings->output)
            : trace_file_name(settings->output, process->pid, process->is_first, thread, error);
    struct sink *sink = path ? sink_open(path, settings->descriptor, error) : NULL;
    if (!sink)
        return NULL;
    if (settings->listing == LISTING_CSV)
        sink_write(sink, ROWS_HEADER, strlen(ROWS_HEADER));
    struct trace_file *file = g_new(struct trace_file, 1);
    *file = (struct trace_file){settings, g_steal_pointer(&path), sink, .cycle = 0};
    return file;
}

bool trace_file_close(struct trace_file *file, GError **error)
{
    if (!file->sink)
        return true;
    const struct simulator *simulator = file->settings->simulator;
    if (simulator)
        sink_write(file->sink, simulator->trailer, strlen(simulator->trailer));
    return sink_close(g_steal_pointer(&file->sink), error);
}

void trace_file_destroy(void *file)
{
    struct trace_file *self = file;
    if (!self)
        return;
    if (self->sink)
        sink_abandon(self->sink);
    g_free(self->path);
    g_free(self);
}

static double seconds_at(const struct trace_file *file, uint64_t cycle)
{
    return (double)(cycle - file->origin) / (double)file->settings->cpu_hertz;
}

void trace_file_request(struct trace_file *file, uint64_t address, bool is_write, uint64_t cycle)
{
    const struct trace_settings *settings = file->settings;
    struct dram_request request = {
        .address = address,
        .time =
            (unsigned __int128)(cycle - file->origin) * settings->dram_hertz / settings->cpu_hertz,
        .is_write = is_write,
    };
    char *out = sink_reserve(file->sink, REQUEST_MAX_LENGTH);
    file->sink->cursor = settings->simulator->put(out, &request);
    file->counts[is_write ? REFERENCE_WRITE : REFERENCE_READ]++;
    backlog_add(&file->backlog, &request, seconds_at(file, cycle));
}

static void append_count(GString *text, const char *before, uint64_t count, const char *noun)
{
    g_string_append_printf(text, "%s%s %s%s", before, format_count((int64_t)count).text, noun,
                           plural((int64_t)count));
}

void trace_file_describe(const struct trace_file *file, GString *text)
{
    const struct trace_settings *settings = file->settings;
    const uint64_t *counts = file->counts;
    g_string_append_printf(text, "Wrote %s:", file->path);
    if (settings->lists_fetches)
        append_count(text, " ", counts[REFERENCE_FETCH], "instruction");
    append_count(text, settings->lists_fetches ? ", " : " ",
                 counts[REFERENCE_READ] + counts[REFERENCE_MODIFY], "read");
    append_count(text, " and ", counts[REFERENCE_WRITE] + counts[REFERENCE_MODIFY], "write");
    if (settings->simulator)
        g_string_append_printf(text, " of %u-byte lines",
                               settings->machine.caches[CACHE_LL].line_size);
    if (trace_is_timed(settings))
        append_count(text, ", in ", file->cycle - file->origin, "modelled cycle");
    if (settings->simulator && settings->simulator->hertz)
        g_string_append_printf(text, " (%.3g ms at %g MHz; times are in clocks of %g MHz)",
                               1e3 * seconds_at(file, file->cycle),
                               (double)settings->cpu_hertz / 1e6,
                               (double)settings->dram_hertz / 1e6);
    g_string_append(text, ".\n");
}

void trace_file_advise(const struct trace_file *file, uint64_t memory_size, struct process *process)
{
    const struct trace_settings *settings = file->settings;
    if (!settings->simulator || !(file->counts[REFERENCE_READ] + file->counts[REFERENCE_WRITE]))
        return;

    bool is_stream = settings->descriptor >= 0;
    /* The command runs in the simulator's folder. */
    g_autofree char *whole_path =
        is_stream ? g_strdup("TRACE") : g_canonicalize_filename(file->path, NULL);
    g_autofree char *path = g_strndup(whole_path, uncompressed_length(whole_path));
    struct simulation simulation = {
        .path = path,
        .clocks = backlog_clocks(&file->backlog, settings->dram_hertz),
        .hertz = settings->dram_hertz,
        .memory_size = memory_size,
        .overtakes_reads = file->backlog.overtakes_reads,
        .line_size = settings->machine.caches[CACHE_LL].line_size,
    };
    g_autoptr(GString) command = g_string_new(NULL);
    if (!is_stream && sink_compresses(file->path)) {
        g_string_append(command, "zstd -dfq --");
        shell_append_word(command, whole_path);
        g_string_append(command, " && ");
    }
    g_autofree char *remark = NULL;
    settings->simulator->advise(&simulation, command, &remark);
    process_tell(process, "To simulate it, run this in %s's folder:\n  %s",
                 settings->simulator->title, command->str);
    if (remark)
        process_tell(process, "%s", remark);
}
