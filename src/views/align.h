/* What the two halves of the `align` view share: align.c builds its tables, align_text.c prints. */
#pragma once

#include "views/view.h"

/* The columns of every table here. The place is null by size. */
enum align_column {
    ALIGN_PLACE,
    ALIGN_OWN,
    ALIGN_ACCESS,
    ALIGN_SIZE,
    ALIGN_ELEMENT_SIZE,
    ALIGN_ALIGNMENT,
    ALIGN_MISALIGNED,
    ALIGN_COUNT,
    ALIGN_MISALIGNED_COUNT,
    ALIGN_LINE_SPLITS,
    ALIGN_PAGE_SPLITS,
    ALIGN_COLUMNS
};

/* When an access is misaligned: if its alignment is below what the rule requires. */
struct align_rule {
    bool by_element;
    int64_t cap; /* in bytes; 0 for none */
};

/* The report's details. */
struct align_details {
    struct align_rule rule;
    /* For text, by grain or null: one row for each place, sorted, with the direction, size and
     * alignment that add most to its rank. */
    struct table *places[GRAIN_COUNT];
};

void align_print(const struct report *report, struct page *page);
