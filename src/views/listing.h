/* The text of the flow, dead and copies views: an amount of bytes and a place, then details. */
#pragma once

#include "views/present.h"

#define LISTING_INDENT 10 /* the width of an amount and the space after it */

void listing_bytes(struct page *page, enum style style, int64_t bytes);
/* Continues the line with a remark, or starts another if there is no room. */
void listing_aside(struct page *page, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Starts a line of detail with a word that is padded to `width`. */
void listing_label(struct page *page, const char *label, int width);
/* A line of detail, unless `source` is null. */
void listing_source(struct page *page, const char *label, int width, const char *source);
/* A line that accounts for bytes that the list leaves out, if there are any. */
void listing_remainder(struct page *page, int64_t bytes, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* How many of the report's rows hold the ones to list: those in which `column` is above 0. */
size_t listing_end(const struct report *report, size_t column);
/* The same, but unless the user has chosen the rows it stops at those too small to matter. */
size_t listing_end_of_findings(const struct report *report, size_t column);
/* The remainder for such rows from `end` on: "in 12 more NOUNs". */
void listing_rest(const struct report *report, size_t column, size_t end, const char *noun,
                  struct page *page);
