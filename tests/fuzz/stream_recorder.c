/* Linked into a copy of Bandsaw, this appends what the engine takes to the file `stream`. */
#include "engine/engine.h"

#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
typeof(engine_feed) __real_engine_feed, __wrap_engine_feed;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

size_t __wrap_engine_feed(struct engine *engine, const uint64_t *words, size_t count,
                          enum engine_request *request_ret)
{
    size_t taken = __real_engine_feed(engine, words, count, request_ret);
    FILE *stream = fopen("stream", "a");
    if (!stream || fwrite(words, sizeof *words, taken, stream) != taken || fclose(stream) != 0)
        abort();
    return taken;
}
