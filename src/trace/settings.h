/* What the user asked of a trace. */
#pragma once

#include "analyses/cache/machine.h"
#include "trace/simulators.h"

/* The formats that have every access, before the caches. */
enum listing_format {
    LISTING_LACKEY,
    LISTING_DIN,
    LISTING_CSV,
    LISTING_FORMATS
};

enum address_kind {
    ADDRESSES_VIRTUAL,
    ADDRESSES_PACKED,
    ADDRESSES_PHYSICAL
};

/* Strings are borrowed from the analysis's settings. */
struct trace_settings {
    const struct simulator *simulator; /* for memory traffic; null for a listing */
    enum listing_format listing;
    const char *output;
    int descriptor; /* of an output that the command has opened, or -1 */
    struct cache_machine machine;
    enum address_kind addresses;
    uint64_t capacity;
    uint64_t cpu_hertz, dram_hertz;
    bool flushes;
    bool lists_fetches;
    uint64_t skip, limit;
    const GPtrArray *focus; /* or null */
};

extern const struct analysis_option trace_options[];

bool trace_settings_read(struct trace_settings *trace, const struct analysis_settings *settings,
                         GError **error);

/* Whether the trace has times and levels, and so runs the cache model. */
static inline bool trace_is_timed(const struct trace_settings *trace)
{
    return trace->simulator || trace->listing == LISTING_CSV;
}
