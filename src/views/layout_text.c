/* The text form of struct layouts. */
#include "base/text.h"
#include "views/layout.h"
#include "views/present.h"

#include <inttypes.h>

/* A longer run of unused members takes one line of text. */
#define MOST_UNUSED_LISTED 6

static bool is_unused_member(const union cell *row)
{
    return !row[LAYOUT_USED].number && !row[LAYOUT_PADDING].number;
}

static void print_heading(const struct table *layouts, size_t first, size_t end, struct page *page)
{
    int64_t padding = 0, unused = 0, members = 0;
    for (size_t i = first; i < end; i++) {
        const union cell *row = table_row(layouts, i);
        padding = add_counts(padding, row[LAYOUT_PADDING].number ? row[LAYOUT_SIZE].number : 0);
        members += !row[LAYOUT_PADDING].number;
        unused += is_unused_member(row);
    }
    const union cell *row = table_row(layouts, first);
    g_autofree char *printable = text_printable(row[LAYOUT_TYPE].text ?: "");
    g_autofree char *name = text_shorten_name(printable, page->width / 2);
    page_gap(page);
    page_add(page, STYLE_DATA, "%s", name);
    page_line(page, STYLE_PLAIN,
              ": %s bytes, %s of padding; %" PRId64 " of %" PRId64 " member%s never used",
              format_count(MAX(row[LAYOUT_TYPE_SIZE].number, 0)).text, format_count(padding).text,
              unused, members, plural(members));
}

static void add_member(struct grid *grid, const union cell *row)
{
    enum style style = row[LAYOUT_USED].number ? STYLE_PLAIN : STYLE_FAINT;
    int64_t bytes = add_counts(row[LAYOUT_BYTES_READ].number, row[LAYOUT_BYTES_WRITTEN].number);
    grid_cell(grid, style, "%" PRId64, row[LAYOUT_OFFSET].number);
    grid_cell(grid, style, "%" PRId64, row[LAYOUT_SIZE].number);
    grid_cell(grid, style, "%s", bytes ? format_count(row[LAYOUT_READS].number).text : "");
    grid_cell(grid, style, "%s", bytes ? format_count(row[LAYOUT_WRITES].number).text : "");
    grid_cell(grid, STYLE_STRONG, "%s", bytes ? format_bytes(bytes).text : "");
    if (row[LAYOUT_PADDING].number) {
        grid_span(grid, STYLE_FAINT, "(padding)");
        return;
    }
    grid_cell(grid, bytes ? STYLE_DATA : style, "%s", row[LAYOUT_FIELD].text ?: "(any member)");
    grid_cell(grid, style, "%s", row[LAYOUT_FIELD_TYPE].text ?: "");
    grid_cell(grid, STYLE_WARNING, "%s",
              !row[LAYOUT_USED].number            ? "never used"
              : !bytes                            ? ""
              : !row[LAYOUT_BYTES_READ].number    ? "never read"
              : !row[LAYOUT_BYTES_WRITTEN].number ? "never written"
                                                  : "");
}

/* Adds one line for the rows from `first` on, if many of them in a row are unused. Returns the
 * number of those rows, or 0. */
static size_t add_unused_run(struct grid *grid, const struct table *layouts, size_t first,
                             size_t end)
{
    size_t last = first, members = 0;
    for (size_t i = first; i < end && !table_row(layouts, i)[LAYOUT_USED].number; i++) {
        members += is_unused_member(table_row(layouts, i));
        last = is_unused_member(table_row(layouts, i)) ? i : last;
    }
    if (members <= MOST_UNUSED_LISTED || !is_unused_member(table_row(layouts, first)))
        return 0;
    grid_cell(grid, STYLE_FAINT, "%" PRId64, table_row(layouts, first)[LAYOUT_OFFSET].number);
    for (int i = 0; i < 4; i++)
        grid_blank(grid);
    grid_span(grid, STYLE_FAINT, "%zu members never used, from %s to %s", members,
              table_row(layouts, first)[LAYOUT_FIELD].text ?: "",
              table_row(layouts, last)[LAYOUT_FIELD].text ?: "");
    return last + 1 - first;
}

static void print_struct(const struct table *layouts, size_t first, size_t end, struct page *page)
{
    print_heading(layouts, first, end, page);
    g_autoptr(Grid) grid = grid_create();
    static const char *const numbers[] = {"Offset", "Size", "Reads", "Writes", "Bytes"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        grid_column(grid, GRID_NUMBER, numbers[i]);
    grid_column(grid, GRID_NAME, "Member");
    grid_column(grid, GRID_NAME, "Type");
    grid_column(grid, GRID_WORD, "");
    int64_t cache_line = 0;
    for (size_t i = first; i < end;) {
        const union cell *row = table_row(layouts, i);
        if (row[LAYOUT_CACHE_LINE].number > cache_line) {
            cache_line = row[LAYOUT_CACHE_LINE].number;
            grid_span(grid, STYLE_FAINT, "────── cache line %" PRId64 ", from offset %" PRId64,
                      cache_line, cache_line * LAYOUT_LINE_BYTES);
        }
        size_t folded = add_unused_run(grid, layouts, i, end);
        if (!folded)
            add_member(grid, row);
        i += MAX(folded, 1);
    }
    grid_print(grid, page);
}

void layouts_print(const struct table *layouts, size_t limit, struct page *page)
{
    size_t types = 0;
    for (size_t first = 0, end = 0; first < layouts->row_count; first = end) {
        const void *type = table_row(layouts, first)[LAYOUT_TYPE_ROW].pointer;
        while (end < layouts->row_count && table_row(layouts, end)[LAYOUT_TYPE_ROW].pointer == type)
            end++;
        if (types++ < limit)
            print_struct(layouts, first, end, page);
    }
    if (types > limit) {
        page_gap(page);
        page_paragraph(page, STYLE_FAINT, "%zu more struct%s; see one with --focus TYPE.",
                       types - limit, plural((int64_t)(types - limit)));
    }
}
