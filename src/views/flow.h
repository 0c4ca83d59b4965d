/* The flow view's table, for the code that draws it: its text, annotate, exports and the page. */
#pragma once

#include "views/view.h"

extern const struct view flow_view;

enum flow_column {
    FLOW_WRITER, /* null by thread */
    FLOW_READER,
    FLOW_WRITER_THREAD, /* only by thread */
    FLOW_READER_THREAD,
    FLOW_OBJECT, /* only by data: the struct profile_object, with its name and kind */
    FLOW_NAME,
    FLOW_KIND,
    FLOW_BYTES,
    FLOW_LOCAL_BYTES,
    FLOW_UNIQUE_BYTES,
    /* What people are shown: unless --locals is given, the bytes that are not local, and none if a
     * function, file or thread sent them to itself. It is the rank for FORMAT_TEXT. */
    FLOW_SHOWN_BYTES,
    FLOW_SHOWN_UNIQUE_BYTES, /* of those */
    FLOW_COLUMN_COUNT,
};

/* The table of the report's flows split by the data that carried them, for the pairs of places in
 * its first `limit` rows only. Largest first. */
struct table *flow_carriers(const struct report *report, size_t limit);

/* What tells a row's pair of places from other pairs, as a key for a direct GHashTable. */
void *flow_pair_key(const union cell *row);

void flow_print(const struct report *report, struct page *page);
