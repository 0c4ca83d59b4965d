/* Between trace.c, which writes a trace, and remarks.c, which tells the user about it. */
#pragma once

#include "trace/addresses.h"
#include "trace/file.h"
#include "trace/plain.h"
#include "trace/rows.h"

/* The records of one process, and what became of them. */
struct progress {
    uint64_t to_skip, to_write;
    uint64_t unplaced;        /* left out for want of a physical address */
    uint64_t write_backs;     /* before any flush */
    uint64_t evictions;       /* from the last level, while counting */
    uint64_t kernel_bytes[2]; /* read and written */
    uint64_t packed_size;
    uint32_t earlier_threads; /* beyond the first, before an exec */
    bool has_counted, has_threads;
};

struct trace {
    struct analysis base;
    struct trace_settings settings;
    struct focus *focus;
    GPtrArray *files; /* by thread, or one at 0; null where there is none */
    struct progress progress;
    bool is_left_out; /* a child, whose parent has the only output */

    /* These last for one program image. */
    struct process *process;
    struct cache_model *model; /* if the trace is timed */
    struct address_map *addresses;
    struct joiner joiner;
    struct gatherer gatherer;
    struct plain_writer *plain; /* for lackey and din */
    struct row_writer *rows;    /* for csv */
};

/* Once its files are closed: the totals, what the trace lacks, and how to simulate it. */
void trace_tell_remarks(const struct trace *trace);
