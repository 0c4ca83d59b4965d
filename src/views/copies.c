/* The lines that copy: how much, from where, for whom, and how much of it in vain. */
#include "views/listing.h"
#include "views/partners.h"

#define LABEL_WIDTH 7

enum {
    PLACE,
    BYTES_COPIED,
    DEAD_BYTES,
    RECOPIED_BYTES,
    SOURCE,
    READER,
    COLUMN_TOTAL
};

static const struct column columns[] = {
    [PLACE] = {"", "Line", COLUMN_PLACE, .role = ROLE_KEY},
    [BYTES_COPIED] = {"bytes_copied", "Bytes copied", COLUMN_BYTES, .role = ROLE_MEASURE},
    [DEAD_BYTES] = {"dead_bytes", "Never read", COLUMN_BYTES, .role = ROLE_MEASURE},
    [RECOPIED_BYTES] = {"recopied_bytes", "Copied again", COLUMN_BYTES, .role = ROLE_MEASURE},
    [SOURCE] = {"source_", NULL, COLUMN_PLACE, .role = ROLE_DETAIL},
    [READER] = {"reader_", NULL, COLUMN_PLACE, .role = ROLE_DETAIL},
};

struct ends {
    struct partners *sources, *readers;
};

static void destroy_ends(void *data)
{
    struct ends *ends = data;
    partners_destroy(ends->sources);
    partners_destroy(ends->readers);
    g_free(ends);
}

/* `select` yields a part, a place and bytes. */
static void add_measure(struct report *report, size_t column, const char *select)
{
    g_autoptr(Scan) scan = profile_scan(report->query->profile, select);
    for (const struct location *place; (place = next_selected_place(report, scan));) {
        union cell row[COLUMN_TOTAL] = {[PLACE].location = place};
        row[column].number = scan_count(scan, 2);
        table_add(report->table, row);
    }
}

/* `select` yields those three and the other place. */
static struct partners *read_partners(struct report *report, const char *relation,
                                      const char *select)
{
    struct partners *partners = partners_create();
    g_autoptr(Scan) scan = profile_scan(report->query->profile, select);
    for (const struct location *place; (place = next_selected_place(report, scan));)
        partners_add(
            partners, place,
            (struct partner){partner_location(report, scan, 3), relation, scan_count(scan, 2)});
    return partners;
}

static bool build(struct report *report, GError **error)
{
    struct table *table = report->table = table_create(columns, COLUMN_TOTAL);
    table->rank = BYTES_COPIED;
    report->screenful = 10;
    add_measure(report, BYTES_COPIED,
                "SELECT part, place, copied_bytes FROM writes WHERE copied_bytes > 0");
    add_measure(report, DEAD_BYTES,
                "SELECT part, place, bytes FROM dead_writes "
                "WHERE kind = 'copy' AND fate <> 'overlap'");
    add_measure(report, RECOPIED_BYTES,
                "SELECT part, place, bytes FROM copy_readers WHERE is_copy");

    struct ends *ends = report->details = g_new(struct ends, 1);
    report->destroy_details = destroy_ends;
    ends->sources =
        read_partners(report, "from", "SELECT part, place, bytes, source FROM copy_sources");
    ends->readers =
        read_partners(report, "read by", "SELECT part, place, bytes, reader FROM copy_readers");
    table_merge(table);
    for (size_t i = 0; i < table->row_count; i++) {
        union cell *row = table_row(table, i);
        row[SOURCE].location = partners_main(ends->sources, row[PLACE].location).location;
        row[READER].location = partners_main(ends->readers, row[PLACE].location).location;
    }
    return true;
}

/* "25.0% never read, 75.0% copied again", without the shares that are 0. */
static void print_shares(struct page *page, int64_t copied, int64_t dead, int64_t recopied)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (dead > 0)
        g_string_append_printf(text, "%s never read", format_share(dead, copied).text);
    if (recopied > 0)
        g_string_append_printf(text, "%s%s copied again", text->len ? ", " : "",
                               format_share(recopied, copied).text);
    if (text->len > 0)
        listing_aside(page, STYLE_STRONG, "%s", text->str);
    page_newline(page);
}

static void print_row(const struct report *report, const union cell *row, struct page *page)
{
    const struct ends *ends = report->details;
    const struct location *place = row[PLACE].location;
    listing_bytes(page, STYLE_STRONG, row[BYTES_COPIED].number);
    page_place(page, place, page_room(page));
    print_shares(page, row[BYTES_COPIED].number, row[DEAD_BYTES].number,
                 row[RECOPIED_BYTES].number);
    listing_source(page, "copied", LABEL_WIDTH, location_source(report->query->profile, place));
    partners_print(ends->sources, place, LABEL_WIDTH, page);
    partners_print(ends->readers, place, LABEL_WIDTH, page);
}

static void print(const struct report *report, struct page *page)
{
    page_paragraph(page, STYLE_STRONG,
                   "Copies, with the line that wrote the bytes and the first to read the copy");
    page_gap(page);
    size_t end = listing_end_of_findings(report, BYTES_COPIED);
    for (size_t i = 0; i < end; i++)
        if (table_row(report->table, i)[BYTES_COPIED].number > 0)
            print_row(report, table_row(report->table, i), page);
    page_gap(page);
    listing_rest(report, BYTES_COPIED, end, "line", page);
    listing_bytes(page, STYLE_STRONG, report_total(report, "bytes_copied"));
    page_add(page, STYLE_PLAIN, "copied in all");
    print_shares(page, report_total(report, "bytes_copied"), report_total(report, "dead_bytes"),
                 report_total(report, "recopied_bytes"));
}

const struct view copies_view = {
    .name = "copies",
    .purpose = "what was copied, and how much of it in vain",
    .by = (const char *const[]){"line", NULL},
    .analysis = "transfer",
    .build = build,
    .print = print,
};
