/* The layouts of the structs in a data report by field: every member, used or not, in order, with
 * the padding between them. */
#pragma once

#include "views/view.h"

#define LAYOUT_LINE_BYTES 64

enum layout_column {
    LAYOUT_TYPE_ROW,
    LAYOUT_TYPE,
    LAYOUT_TYPE_SIZE,
    LAYOUT_FIELD,
    LAYOUT_FIELD_TYPE,
    LAYOUT_OFFSET,
    LAYOUT_SIZE,
    LAYOUT_CACHE_LINE,
    LAYOUT_PADDING,
    LAYOUT_USED,
    LAYOUT_READS, /* these four in the order of the data view; with spanning accesses */
    LAYOUT_WRITES,
    LAYOUT_BYTES_READ,
    LAYOUT_BYTES_WRITTEN,
    LAYOUT_COLUMN_COUNT
};

/* The busiest type comes first, and each one's rows follow each other. */
struct table *layouts_create(const struct report *report);

/* Draws the first `limit` types of that table. */
void layouts_print(const struct table *layouts, size_t limit, struct page *page);
