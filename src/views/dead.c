/* The lines whose writes are never read, and what overwrote or freed them. */
#include "views/listing.h"
#include "views/partners.h"

#define LABEL_WIDTH 14

enum {
    PLACE,
    BYTES_WRITTEN,
    DEAD_BYTES,
    /* Four shares of the dead bytes, with none in common, that text leaves out. */
    LOCAL_BYTES,
    LEFT_AT_EXIT,
    ALLOCATOR_BYTES,
    OVERLAP_BYTES,
    FATE,
    ENDED_BY,
    SHOWN_BYTES,
    COLUMN_TOTAL
};

static const struct column columns[] = {
    [PLACE] = {"", "Line", COLUMN_PLACE, .role = ROLE_KEY},
    [BYTES_WRITTEN] = {"bytes_written", "Bytes written", COLUMN_BYTES, .role = ROLE_MEASURE},
    [DEAD_BYTES] = {"dead_bytes", "Dead bytes", COLUMN_BYTES, .role = ROLE_MEASURE},
    [LOCAL_BYTES] = {"local_bytes", "Local bytes", COLUMN_BYTES, .role = ROLE_MEASURE},
    [LEFT_AT_EXIT] = {"left_at_exit", "Left at exit", COLUMN_BYTES, .role = ROLE_MEASURE},
    [ALLOCATOR_BYTES] = {"allocator_bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [OVERLAP_BYTES] = {"overlap_bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [FATE] = {"fate", NULL, COLUMN_TEXT, .role = ROLE_DETAIL},
    [ENDED_BY] = {"ended_by_", NULL, COLUMN_PLACE, .role = ROLE_DETAIL},
    [SHOWN_BYTES] = {"shown_bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE, .hidden = true},
};

/* The fates of the profile, and how text introduces the place that caused each. */
static const struct fate {
    const char *name, *relation;
} fates[] = {
    {"overwritten", "overwritten by"}, {"freed", "freed by"},    {"unmapped", "unmapped by"},
    {"overlap", "overlapped by"},      {"exit", "left at exit"},
};

/* By its name or its relation; null if a profile has invented it. */
static const struct fate *find_fate(const char *word)
{
    for (size_t i = 0; word && i < G_N_ELEMENTS(fates); i++)
        if (g_str_equal(word, fates[i].name) || g_str_equal(word, fates[i].relation))
            return &fates[i];
    return NULL;
}

/* The column that sets such bytes apart, or DEAD_BYTES. */
static size_t share_of(const struct fate *fate, const char *kind)
{
    return g_strcmp0(kind, "local") == 0        ? LOCAL_BYTES
           : g_strcmp0(kind, "allocator") == 0  ? ALLOCATOR_BYTES
           : g_str_equal(fate->name, "overlap") ? OVERLAP_BYTES
           : g_str_equal(fate->name, "exit")    ? LEFT_AT_EXIT
                                                : DEAD_BYTES;
}

/* Text shows a share that it would leave out when the user sorts by it. */
static bool is_shown(const struct report *report, size_t share)
{
    const struct selection *selection = report->query->selection;
    return share == DEAD_BYTES || (share == LOCAL_BYTES && selection->locals) ||
           g_strcmp0(selection->sort, columns[share].key) == 0;
}

static void add_dead_writes(struct report *report, struct partners *shown, struct partners *hidden)
{
    g_autoptr(Scan) scan = profile_scan(
        report->query->profile, "SELECT part, place, ended_by, bytes, fate, kind FROM dead_writes");
    for (const struct location *place; (place = next_selected_place(report, scan));) {
        const struct fate *fate = find_fate(scan_text(scan, 4));
        if (!fate)
            continue;
        size_t share = share_of(fate, scan_text(scan, 5));
        int64_t bytes = scan_count(scan, 3);
        union cell row[COLUMN_TOTAL] = {[PLACE].location = place, [DEAD_BYTES].number = bytes};
        row[share].number = bytes;
        row[SHOWN_BYTES].number = is_shown(report, share) ? bytes : 0;
        table_add(report->table, row);
        if (is_shown(report, share) || hidden)
            partners_add(
                is_shown(report, share) ? shown : hidden, place,
                (struct partner){partner_location(report, scan, 2), fate->relation, bytes});
    }
}

static bool build(struct report *report, GError **error)
{
    const struct selection *selection = report->query->selection;
    bool is_text = selection->format == FORMAT_TEXT;
    struct table *table = report->table = table_create(columns, COLUMN_TOTAL);
    table->rank = is_text ? SHOWN_BYTES : DEAD_BYTES;
    if (is_text && g_strcmp0(selection->sort, "dead_bytes") == 0)
        report->sort = NULL; /* the bytes that text shows */
    report->screenful = 12;
    report->details = partners_create();
    report->destroy_details = (GDestroyNotify)partners_destroy;

    g_autoptr(Scan) scan =
        profile_scan(report->query->profile, "SELECT part, place, bytes FROM writes");
    for (const struct location *place; (place = next_selected_place(report, scan));)
        table_add(table,
                  (union cell[COLUMN_TOTAL]){
                      [PLACE].location = place, [BYTES_WRITTEN].number = scan_count(scan, 2)});
    g_autoptr(Partners) hidden = is_text ? NULL : partners_create();
    add_dead_writes(report, report->details, hidden);

    table_merge(table);
    for (size_t i = 0; i < table->row_count; i++) {
        union cell *row = table_row(table, i);
        struct partner ender = partners_main(report->details, row[PLACE].location);
        if (!ender.relation && hidden)
            ender = partners_main(hidden, row[PLACE].location);
        row[FATE].text = ender.relation ? g_intern_string(find_fate(ender.relation)->name) : NULL;
        row[ENDED_BY].location = ender.location;
    }
    return true;
}

static void print_row(const struct report *report, const union cell *row, struct page *page)
{
    const struct location *place = row[PLACE].location;
    listing_bytes(page, STYLE_STRONG, row[SHOWN_BYTES].number);
    page_place(page, place, page_room(page));
    listing_aside(page, STYLE_PLAIN, "%s of %s written",
                  format_share(row[SHOWN_BYTES].number, row[BYTES_WRITTEN].number).text,
                  format_bytes(row[BYTES_WRITTEN].number).text);
    page_newline(page);
    listing_source(page, "wrote", LABEL_WIDTH, location_source(report->query->profile, place));
    partners_print(report->details, place, LABEL_WIDTH, page);
}

static void print_share(const struct report *report, size_t share, const char *words,
                        struct page *page)
{
    if (!is_shown(report, share))
        listing_remainder(page, report_total(report, columns[share].key), "%s", words);
}

static void print(const struct report *report, struct page *page)
{
    page_paragraph(page, STYLE_STRONG, "Bytes that nothing read, by the %s that wrote them",
                   report->by);
    page_gap(page);
    size_t end = listing_end_of_findings(report, SHOWN_BYTES);
    for (size_t i = 0; i < end; i++)
        if (table_row(report->table, i)[SHOWN_BYTES].number > 0)
            print_row(report, table_row(report->table, i), page);
    page_gap(page);
    listing_rest(report, SHOWN_BYTES, end, report->by, page);
    print_share(report, LEFT_AT_EXIT, "left at exit (--sort left_at_exit shows them)", page);
    print_share(report, LOCAL_BYTES, "in local variables and saved registers (--locals shows them)",
                page);
    print_share(report, ALLOCATOR_BYTES, "in the allocator's bookkeeping", page);
    print_share(report, OVERLAP_BYTES, "written twice within one memcpy, memset or the like", page);
    listing_bytes(page, STYLE_STRONG, report_total(report, "dead_bytes"));
    page_line(page, STYLE_PLAIN, "dead, of %s written",
              format_bytes(report_total(report, "bytes_written")).text);
}

const struct view dead_view = {
    .name = "dead",
    .purpose = "bytes that were written and never read",
    .by = (const char *const[]){"line", "function", NULL},
    .analysis = "transfer",
    .build = build,
    .print = print,
};
