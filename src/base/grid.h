/* Lays out columns of text to fit a page. Declare the columns, then add cells row by row, left to
 * right. When the page is too narrow, titles wrap, names and paths are shortened, and optional
 * columns go, then if need be the last of the others. A column whose cells are all empty is left
 * out. Cells are made printable. */
#pragma once

#include "base/page.h"

enum grid_kind {
    GRID_NUMBER,          /* right-aligned and never cut */
    GRID_OPTIONAL_NUMBER, /* the same, but dropped, last first, when names would get too short */
    GRID_WORD,            /* left-aligned and never cut */
    GRID_TEXT,            /* loses its end */
    GRID_PATH,            /* loses its start */
    GRID_NAME,            /* of a function or type; see text_shorten_name() */
    GRID_OPTIONAL_NAME,   /* the same, but dropped like an optional number */
};

typedef struct grid Grid;

struct grid *grid_create(void);
void grid_destroy(struct grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_destroy)

/* If every title is empty, there is no heading. */
void grid_column(struct grid *grid, enum grid_kind kind, const char *title);
void grid_cell(struct grid *grid, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void grid_blank(struct grid *grid);
/* Ends the row with text that runs from the next cell to the page's edge and widens no column:
 * a source line, a rule, or the words of a remainder. */
void grid_span(struct grid *grid, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Ends the row with a line of source, or null: as a span if there is room, and else below it. */
void grid_source(struct grid *grid, const char *source);

void grid_print(const struct grid *grid, struct page *page);
