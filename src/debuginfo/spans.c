#include "debuginfo/spans.h"

#include "base/numbers.h"

#include <string.h>

static struct span *span_at(const GArray *spans, size_t size, size_t index)
{
    return (struct span *)(spans->data + index * size);
}

static int compare_starts(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return compare_unsigned(a->start, b->start);
}

void spans_sort(GArray *spans)
{
    g_array_sort(spans, compare_starts); /* stable */
    size_t size = g_array_get_element_size(spans), kept = 0;
    uint64_t covered = 0;
    for (size_t i = 0; i < spans->len; i++) {
        struct span *span = span_at(spans, size, i);
        span->start = MAX(span->start, covered);
        if (span->start >= span->end)
            continue;
        covered = span->end;
        memmove(span_at(spans, size, kept++), span, size);
    }
    g_array_set_size(spans, kept);
}

size_t spans_rank(GArray *spans, uint64_t address)
{
    size_t size = g_array_get_element_size(spans), low = 0, high = spans->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (span_at(spans, size, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *spans_find(GArray *spans, uint64_t address)
{
    size_t rank = spans_rank(spans, address);
    if (rank == 0)
        return NULL;
    struct span *span = span_at(spans, g_array_get_element_size(spans), rank - 1);
    return address < span->end ? span : NULL;
}

uint64_t spans_next_start(GArray *spans, uint64_t address)
{
    size_t rank = spans_rank(spans, address);
    return rank < spans->len ? span_at(spans, g_array_get_element_size(spans), rank)->start
                             : UINT64_MAX;
}

void spans_exclude(GArray *spans, uint64_t address, struct span *gap)
{
    size_t size = g_array_get_element_size(spans), rank = spans_rank(spans, address);
    if (rank > 0)
        gap->start = MAX(gap->start, span_at(spans, size, rank - 1)->end);
    gap->end = MIN(gap->end, spans_next_start(spans, address));
}
