/* Estimates how long a DRAM simulator must run to serve a trace. */
#pragma once

#include "trace/simulators.h"

#define RECENT_READS 251

/* An upper bound on when a simulator that takes requests in order has served those so far. */
struct backlog {
    double seconds;
    uint64_t pages[2]; /* of the last read and the last write */
    uint64_t read_count;
    struct recent_read {
        uint64_t address, number;
    } reads[RECENT_READS]; /* by a hash of the address */
    bool overtakes_reads;
};

void backlog_add(struct backlog *backlog, const struct dram_request *request, double seconds);
uint64_t backlog_clocks(const struct backlog *backlog, uint64_t hertz);
