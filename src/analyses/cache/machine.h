/* The modelled machine, as the options describe it: the geometry of its caches and its clock. */
#pragma once

#include "engine/analysis.h"
#include "profile/clock.h"

enum cache_name {
    CACHE_I1,
    CACHE_D1,
    CACHE_L2,
    CACHE_LL,
    CACHE_COUNT
};

#define MAX_WAYS 4096
#define FIRST_LEVEL_LINE_BITS 16 /* I1 and D1 have no more lines than this can number */

/* As in options and in a profile's settings. */
extern const char *const cache_names[CACHE_COUNT];

/* The line size is a power of two. The size is a multiple of a set's, or 0 if the cache is absent.
 */
struct geometry {
    uint64_t size;
    uint32_t ways;
    uint32_t line_size;
};

struct cache_machine {
    struct geometry caches[CACHE_COUNT];
    struct clock_weights weights;
    bool splits_threads;  /* each thread has a clock and all caches but the last to itself */
    bool bypasses_caches; /* every access goes to memory, and fetches are free */
};

/* Entries for an array of an analysis's options. */
/* clang-format off */
#define MACHINE_OPTIONS \
    {"I1", "SIZE,WAYS,LINE", "The instruction cache (32K,8,64)"}, \
    {"D1", "SIZE,WAYS,LINE", "The first-level data cache (32K,8,64)"}, \
    {"L2", "SIZE,WAYS,LINE", "A cache between those and the last level (none)"}, \
    {"LL", "SIZE,WAYS,LINE", "The last-level cache (8M,16,64)"}, \
    {"host-caches", NULL, "Model this machine's caches, where the options above are silent"}, \
    {"split-threads", NULL, "Give each thread its own clock, I1, D1 and L2"}, \
    CLOCK_OPTIONS
/* clang-format on */

bool machine_read(struct cache_machine *machine, const struct analysis_settings *settings,
                  GError **error);

/* Reads the caches of a processor from a folder like /sys/devices/system/cpu/cpu0/cache. */
bool machine_read_sysfs(struct cache_machine *machine, const char *folder, GError **error);

void machine_save(const struct cache_machine *machine, struct profile_writer *writer);
