/* Where one trace goes: a file, a .zst file or a pipe, behind a buffer of fixed size.
 *
 * Records are formatted straight into the buffer. The first failure sticks, and later output is
 * dropped, so writers need not check each record. */
#pragma once

#include "base/error.h"

/* The most that sink_reserve() can promise. */
#define SINK_MAX_RESERVE (128 << 10)
#define SINK_SIZE (2 * SINK_MAX_RESERVE)

#define COMPRESSED_SUFFIX ".zst"

struct sink {
    char *cursor; /* a writer moves it past what it wrote */
    char *buffer;
    char *name;
    int descriptor;
    struct ZSTD_CCtx_s *compressor;
    GError *error;
};

/* Replaces the file. With a `descriptor` other than -1, takes that over, and `path` only names it.
 * Compresses if the path ends in .zst. */
struct sink *sink_open(const char *path, int descriptor, GError **error);

/* Frees the sink whatever the result. */
bool sink_close(struct sink *sink, GError **error);

/* Frees it and writes nothing more, as a forked child must. */
void sink_abandon(struct sink *sink);

bool sink_compresses(const char *path);

void sink_drain(struct sink *sink);

/* Makes room for `size` bytes, and returns the cursor. */
static inline char *sink_reserve(struct sink *sink, size_t size)
{
    if (G_UNLIKELY(size > (size_t)(sink->buffer + SINK_SIZE - sink->cursor)))
        sink_drain(sink);
    return sink->cursor;
}

void sink_write(struct sink *sink, const char *text, size_t length);
