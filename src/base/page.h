/* Text for people, gathered in memory so that only the command layer prints.
 *
 * Everything added goes through text_printable(), so a name from a profile can be formatted in
 * as it is. That also escapes "\n": end lines with page_line() or page_newline(). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG, /* headings and the figure that a list is ranked by */
    STYLE_FAINT,  /* remainders and asides */
    STYLE_PLACE,  /* file and line */
    STYLE_NAME,   /* functions */
    STYLE_DATA,   /* variables, types and members */
    STYLE_WARNING,
};

struct page {
    GString *text;
    int width;  /* in cells */
    int column; /* how many of them the current line has used */
    bool colour;
    bool wraps; /* false for a file or pipe, where a sentence stays on one line */
};

struct page *page_create(int width, bool colour);
/* A page that suits the stream: its terminal's width or $COLUMNS, and colour on a terminal unless
 * $NO_COLOR is set. */
struct page *page_create_for(FILE *stream);
void page_destroy(struct page *page);
typedef struct page Page;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_destroy)

/* Continues the current line, however long it gets. */
void page_add(struct page *page, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_pad(struct page *page, int spaces);
/* Continues the current line up to the page's edge at most, and ends it. */
void page_line(struct page *page, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Sentences on lines of their own, wrapped between words. */
void page_paragraph(struct page *page, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Ends the current line, without its trailing spaces. */
void page_newline(struct page *page);
/* Leaves one empty line, unless the page is empty or already ends in one. */
void page_gap(struct page *page);
/* The cells left on the current line. */
int page_room(const struct page *page);
