/* The calls view's two tables. Functions are those that hold the machine code, so inlined code
 * counts towards its host. */
#pragma once

#include "views/view.h"

/* The table by arc. A report by function with --focus also has it, as its section "arcs". */
enum arc_column {
    ARC_CALLER_PLACE, /* null, as the site is, for a thread's start or a signal */
    ARC_CALLEE_PLACE,
    ARC_SITE_PLACE,
    ARC_CALLER,
    ARC_CALLEE,
    ARC_FILE,
    ARC_LINE,
    ARC_BINARY,
    ARC_BINARY_OFFSET,
    ARC_CALLEE_FILE,
    ARC_CALLEE_BINARY,
    ARC_CALLEE_BINARY_OFFSET,
    ARC_CALLS,
    ARC_INSTRUCTIONS,
    ARC_INCLUSIVE_INSTRUCTIONS,
    ARC_COLUMN_COUNT,
};

/* The column of the table by function that holds its location. */
enum {
    CALLS_FUNCTION
};

void calls_print(const struct report *report, struct page *page);
