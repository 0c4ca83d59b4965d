/* The text form of a diff: old and new side by side, with their difference, for what changed. */
#pragma once

#include "compare/diff.h"

void diff_print(const struct diff *diff, struct page *page);

/* "reads went from 100 to 150 (+50, +50.0%)". A new string. */
char *describe_change(const struct compared_total *total);
