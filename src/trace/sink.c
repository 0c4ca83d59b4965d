#include "trace/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define PIPE_SIZE (1 << 20)
#define COMPRESSION_LEVEL 1 /* a trace is written while the program waits */

bool sink_compresses(const char *path)
{
    return g_str_has_suffix(path, COMPRESSED_SUFFIX);
}

struct sink *sink_open(const char *path, int descriptor, GError **error)
{
    if (descriptor < 0)
        descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        (void)fail(error, "cannot write the trace to %s: %s", path, g_strerror(errno));
        return NULL;
    }
    /* A closed pipe and a limit on file size are to be errors, not deaths. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* This fails harmlessly on anything but a pipe. */
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE);

    struct sink *sink = g_new0(struct sink, 1);
    sink->cursor = sink->buffer = g_malloc(SINK_SIZE);
    sink->name = g_strdup(path);
    sink->descriptor = descriptor;
    if (sink_compresses(path)) {
        sink->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(sink->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(sink->compressor, ZSTD_c_checksumFlag, 1);
    }
    return sink;
}

static void note_failure(struct sink *sink, int number)
{
    if (sink->error)
        return;
    if (number == EPIPE)
        (void)fail(&sink->error,
                   "the reader of %s closed it before the trace ended; to take only "
                   "the start of a trace, use --limit",
                   sink->name);
    else
        (void)fail(&sink->error,
                   "cannot write the trace to %s: %s. It is incomplete; a name that "
                   "ends in .zst, or --limit, makes a trace smaller",
                   sink->name, g_strerror(number));
}

static void write_out(struct sink *sink, const char *bytes, size_t length)
{
    while (length && !sink->error) {
        ssize_t written = write(sink->descriptor, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= written;
        } else if (errno == EAGAIN) {
            /* Someone else made the pipe non-blocking. */
            g_poll(&(GPollFD){.fd = sink->descriptor, .events = G_IO_OUT}, 1, -1);
        } else if (errno != EINTR) {
            note_failure(sink, errno);
        }
    }
}

static void drain(struct sink *sink, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {sink->buffer, sink->cursor - sink->buffer, 0};
    sink->cursor = sink->buffer;
    if (!sink->compressor) {
        write_out(sink, input.src, input.size);
        return;
    }
    for (bool done = false; !done && !sink->error;) {
        char compressed[1 << 16];
        ZSTD_outBuffer output = {compressed, sizeof compressed, 0};
        size_t left = ZSTD_compressStream2(sink->compressor, &output, &input, directive);
        if (ZSTD_isError(left))
            (void)fail(&sink->error, "cannot compress %s: %s", sink->name, ZSTD_getErrorName(left));
        write_out(sink, compressed, output.pos);
        done = directive == ZSTD_e_end ? !left : input.pos == input.size;
    }
}

void sink_drain(struct sink *sink)
{
    drain(sink, ZSTD_e_continue);
}

void sink_write(struct sink *sink, const char *text, size_t length)
{
    for (size_t piece; length; text += piece, length -= piece) {
        piece = MIN(length, SINK_MAX_RESERVE);
        sink->cursor = mempcpy(sink_reserve(sink, piece), text, piece);
    }
}

bool sink_close(struct sink *sink, GError **error)
{
    drain(sink, ZSTD_e_end);
    if (close(sink->descriptor) != 0)
        note_failure(sink, errno);
    sink->descriptor = -1;
    bool is_whole = !sink->error;
    if (!is_whole)
        g_propagate_error(error, g_steal_pointer(&sink->error));
    sink_abandon(sink);
    return is_whole;
}

void sink_abandon(struct sink *sink)
{
    if (sink->descriptor >= 0)
        close(sink->descriptor);
    ZSTD_freeCCtx(sink->compressor);
    g_clear_error(&sink->error);
    g_free(sink->buffer);
    g_free(sink->name);
    g_free(sink);
}
