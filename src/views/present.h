/* The pieces that views' text forms share. */
#pragma once

#include "base/grid.h"
#include "base/units.h"
#include "views/view.h"

/* The whole text form: which parts are shown if the run has several, the view's body, its notes. */
void report_print(const struct report *report, struct page *page);

/* Only the body. */
void report_print_body(const struct report *report, struct page *page);

/* A heading such as "Lines, sorted by instructions". */
void report_print_heading(const struct report *report, const char *subjects, struct page *page);

/* The report's table, up to its row limit, through table_print(). */
void report_print_table(const struct report *report, struct page *page);

/* The labelled columns of the first `limit` rows, with the rank's share, one row for all the
 * others and one for the total. Amounts come first. A line's source follows if there is room. */
void table_print(const struct table *table, size_t limit, struct profile *profile,
                 struct page *page);

/* A cell that is not text, a place or a pointer, in readable units; "" if it is unknown. */
struct figure format_cell(enum column_type type, union cell cell);

/* A location takes three columns of a grid: where, function and via. It may be null. */
void grid_place_columns(struct grid *grid, const char *title);
void grid_place(struct grid *grid, const struct location *location);

/* Continues the line with location_describe(), in colour. */
void page_place(struct page *page, const struct location *location, int width);

/* The recorded text of a location's line without its indentation, or null. */
const char *location_source(struct profile *profile, const struct location *location);

/* "a[]" for an array, else the object's name; null for the unknown row. Interned. */
const char *object_label(const struct profile_object *object);
/* "a[].pos.y", or that label if the member is null. Interned. */
const char *member_label(const struct profile_object *object, const char *member);
