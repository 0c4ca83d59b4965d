#include "trace/backlog.h"

#include <math.h>

/* What DDR3 and DDR4 need at worst, with refresh: for a request near the one before it, for one
 * that must close and open a row, and to empty their queues at the end. */
#define NEAR_REQUEST_SECONDS 25e-9
#define FAR_REQUEST_SECONDS 75e-9
#define DRAIN_SECONDS 10e-6
#define NEAR_BITS 12

/* Twice what DRAMsim3's queue holds, since reads can pass one another there. */
#define WAITING_READS 64

void backlog_add(struct backlog *backlog, const struct dram_request *request, double seconds)
{
    uint64_t *page = &backlog->pages[request->is_write];
    bool is_near = *page == request->address >> NEAR_BITS;
    *page = request->address >> NEAR_BITS;
    backlog->seconds =
        MAX(backlog->seconds, seconds) + (is_near ? NEAR_REQUEST_SECONDS : FAR_REQUEST_SECONDS);

    struct recent_read *read = &backlog->reads[request->address % RECENT_READS];
    if (request->is_write)
        backlog->overtakes_reads |=
            read->address == request->address && backlog->read_count - read->number < WAITING_READS;
    else
        *read = (struct recent_read){request->address, ++backlog->read_count};
}

uint64_t backlog_clocks(const struct backlog *backlog, uint64_t hertz)
{
    return (uint64_t)ceil((backlog->seconds + DRAIN_SECONDS) * (double)hertz);
}
