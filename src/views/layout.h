/* The layouts of the structs in a data report by field: every member, used or not, in order, with
 * the padding between them. */
#pragma once

#include "views/view.h"

/* The busiest type comes first, and each one's rows follow each other. */
struct table *layouts_create(const struct report *report);

/* Draws the first `limit` types of that table. */
void layouts_print(const struct table *layouts, size_t limit, struct page *page);
