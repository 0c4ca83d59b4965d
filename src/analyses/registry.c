#include "analyses/registry.h"

/* `data` comes first, since it names the objects that the others report by. */
const struct registration analysis_registry[] = {
    {&data_analysis, "accesses by variable, heap block, type and field", true, NULL},
    {&flow_analysis, "which line wrote the bytes that each line reads", true, NULL},
    {&transfer_analysis, "unique bytes, dead bytes and copies", false, &flow_analysis},
    {&counts_analysis, "executions of lines, calls and inclusive costs", true, NULL},
    {&align_analysis, "sizes and alignment of accesses", true, NULL},
    {&cache_analysis, "misses and cycles in a model of the caches", false, NULL},
    {0},
};
