/* Follows the lines of a source file through an edit.
 *
 * Lines that occur once in each version are paired first, wherever they moved, and pairs spread to
 * equal neighbours. Within each stretch that is left, lines are paired by likeness, so an edited
 * line keeps its history. Indentation is ignored. The time is linear in the size of the files. */
#pragma once

#include <glib.h>

/* Takes two arrays of strings. In the new array, entry N is the number in `after` of line N of
 * `before`, or 0 if the line is gone; lines count from 1, and no two share a number. */
unsigned *line_map_create(const GPtrArray *before, const GPtrArray *after);
