#include "views/listing.h"

#include "base/text.h"

#define GAP 2
#define NEGLIGIBLE 1000 /* times smaller than the largest row */

void listing_bytes(struct page *page, enum style style, int64_t bytes)
{
    page_add(page, style, "%*s", LISTING_INDENT - GAP, format_bytes(bytes).text);
    page_pad(page, GAP);
}

void listing_aside(struct page *page, enum style style, const char *format, ...)
{
    g_autofree char *printable = PRINTABLE_ARGUMENTS(format);
    if (text_width(printable) + GAP > page_room(page)) {
        page_newline(page);
        page_pad(page, LISTING_INDENT);
    }
    g_autofree char *cut = text_cut_end(printable, page_room(page) - GAP);
    page_pad(page, GAP);
    page_add(page, style, "%s", cut);
}

void listing_label(struct page *page, const char *label, int width)
{
    page_add(page, STYLE_FAINT, "%*s%-*s ", LISTING_INDENT + GAP, "", width, label);
}

void listing_source(struct page *page, const char *label, int width, const char *source)
{
    if (!source)
        return;
    listing_label(page, label, width);
    page_line(page, STYLE_PLAIN, "%s", source);
}

void listing_remainder(struct page *page, int64_t bytes, const char *format, ...)
{
    if (bytes <= 0)
        return;
    g_autofree char *text = FORMATTED_ARGUMENTS(format);
    listing_bytes(page, STYLE_FAINT, bytes);
    page_line(page, STYLE_FAINT, "%s", text);
}

size_t listing_end(const struct report *report, size_t column)
{
    const struct table *table = report->table;
    size_t wanted = report_row_limit(report, table->row_count), end = 0;
    for (size_t found = 0; end < table->row_count && found < wanted; end++)
        found += table_row(table, end)[column].number > 0;
    return end;
}

size_t listing_end_of_findings(const struct report *report, size_t column)
{
    size_t end = listing_end(report, column);
    if (report->query->selection->top || report->sort)
        return end;
    while (end > 1 && table_row(report->table, end - 1)[column].number <
                          table_row(report->table, 0)[column].number / NEGLIGIBLE)
        end--;
    return end;
}

void listing_rest(const struct report *report, size_t column, size_t end, const char *noun,
                  struct page *page)
{
    int64_t count = 0, bytes = 0;
    for (size_t i = end; i < report->table->row_count; i++) {
        int64_t amount = table_row(report->table, i)[column].number;
        if (amount > 0) {
            count++;
            bytes = add_counts(bytes, amount);
        }
    }
    listing_remainder(page, bytes, "in %s more %s%s", format_count(count).text, noun,
                      plural(count));
}
