/* The flow view as text: "40.0 MB  file.c:12 fill → file.c:31 sum", then both ends' source. */
#include "base/text.h"
#include "views/flow.h"
#include "views/listing.h"

#include <inttypes.h>

#define ARROW_WIDTH 3
#define LABEL_WIDTH 6
#define CARRIERS_NAMED 3

static int brief_name_width(const char *name)
{
    g_autofree char *bare = name_without_parameters(name);
    g_autofree char *plain = name_without_templates(bare, "<…>");
    return text_width(plain);
}

/* The least room in which an end still has its whole file name and all its scopes. */
static int brief_width(const struct location *location)
{
    g_auto(LocationWords) words = location_words(location, G_MAXINT16);
    return text_width(words.where) + (*words.where && *words.name) + brief_name_width(words.name) +
           (*words.via ? text_width(" via ") + brief_name_width(words.via) : 0);
}

static void print_places(struct page *page, const struct location *writer,
                         const struct location *reader)
{
    int writer_least = brief_width(writer), reader_least = brief_width(reader);
    int spare = page_room(page) - ARROW_WIDTH - writer_least - reader_least;
    if (spare < 0) {
        page_place(page, writer, page_room(page));
        page_newline(page);
        page_pad(page, LISTING_INDENT - ARROW_WIDTH);
    } else {
        g_autofree char *whole_reader = location_describe(reader, G_MAXINT16);
        int reader_extra = MIN(text_width(whole_reader) - reader_least, spare / 2);
        page_place(page, writer, writer_least + spare - MAX(reader_extra, 0));
    }
    page_add(page, STYLE_PLAIN, " → ");
    page_place(page, reader, page_room(page));
}

static void print_thread(struct page *page, int64_t thread)
{
    if (thread == NO_NUMBER)
        page_add(page, STYLE_NAME, "[no thread]");
    else
        page_add(page, STYLE_NAME, "thread %" PRId64, thread);
}

/* `carriers` holds rows by data, largest first. */
static void print_carriers(struct page *page, const GPtrArray *carriers, int64_t shown)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; carriers && i < MIN(carriers->len, CARRIERS_NAMED); i++) {
        const union cell *row = carriers->pdata[i];
        const char *label = object_label(row[FLOW_OBJECT].pointer);
        int64_t bytes = row[FLOW_SHOWN_BYTES].number;
        if (!label || bytes <= 0 || (i > 0 && bytes < shown / 10))
            continue;
        g_autofree char *name = text_shorten_name(label, page->width / 2);
        g_string_append_printf(text, "%s%s", text->len ? ", " : "through ", name);
        if (bytes < shown - shown / 100)
            g_string_append_printf(text, " (%s)", format_share(bytes, shown).text);
    }
    if (text->len > 0)
        listing_aside(page, STYLE_DATA, "%s", text->str);
}

static void print_flow(const struct report *report, const union cell *row, GHashTable *carriers,
                       struct page *page)
{
    const struct location *writer = row[FLOW_WRITER].location, *reader = row[FLOW_READER].location;
    int64_t shown = row[FLOW_SHOWN_BYTES].number;
    listing_bytes(page, STYLE_STRONG, shown);
    if (writer) {
        print_places(page, writer, reader);
    } else {
        print_thread(page, row[FLOW_WRITER_THREAD].number);
        page_add(page, STYLE_PLAIN, " → ");
        print_thread(page, row[FLOW_READER_THREAD].number);
    }

    if (!report->table->columns[FLOW_UNIQUE_BYTES].hidden) {
        listing_aside(page, STYLE_STRONG, "%s unique",
                      format_bytes(row[FLOW_SHOWN_UNIQUE_BYTES].number).text);
    }
    if (carriers) {
        print_carriers(page, g_hash_table_lookup(carriers, flow_pair_key(row)), shown);
    } else if (row[FLOW_OBJECT].pointer) {
        g_autoptr(GPtrArray) itself = g_ptr_array_new();
        g_ptr_array_add(itself, (void *)row);
        print_carriers(page, itself, shown);
    }
    page_newline(page);

    if (writer) {
        struct profile *profile = report->query->profile;
        bool same = location_same_code(writer, reader);
        listing_source(page, same ? "both" : "wrote", LABEL_WIDTH,
                       location_source(profile, writer));
        listing_source(page, "read", LABEL_WIDTH, same ? NULL : location_source(profile, reader));
    }
}

/* From flow_pair_key() to that pair's rows. */
static GHashTable *group_by_pair(const struct table *table)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < table->row_count; i++) {
        union cell *row = table_row(table, i);
        if (!g_hash_table_contains(groups, flow_pair_key(row)))
            g_hash_table_insert(groups, flow_pair_key(row), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, flow_pair_key(row)), row);
    }
    return groups;
}

static void print_remainders(const struct report *report, size_t first_unshown, struct page *page)
{
    const struct table *table = report->table;
    int64_t own_bytes = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        if (row[FLOW_SHOWN_BYTES].number == 0 && row[FLOW_BYTES].number > 0 &&
            row[FLOW_LOCAL_BYTES].number >= 0)
            own_bytes =
                add_counts(own_bytes, row[FLOW_BYTES].number - row[FLOW_LOCAL_BYTES].number);
    }
    listing_rest(report, FLOW_SHOWN_BYTES, first_unshown, "flow", page);
    listing_remainder(page, own_bytes, "from a %s to itself (--locals shows them)", report->by);
    if (!report->query->selection->locals)
        listing_remainder(page, report_total(report, "local_bytes"),
                          "in local variables and saved registers (--locals shows them)");
    listing_bytes(page, STYLE_STRONG, report_total(report, "bytes"));
    const struct selection *selection = report->query->selection;
    page_line(page, STYLE_PLAIN, "read in %s",
              selection->focus || selection->ignore ? "the selected flows" : "all");
}

void flow_print(const struct report *report, struct page *page)
{
    const struct table *table = report->table;
    size_t end = listing_end(report, FLOW_SHOWN_BYTES);
    g_autoptr(Table) by_data = NULL;
    g_autoptr(GHashTable) carriers = NULL;
    if (profile_has_analysis(report->query->profile, "data") && !report_is_by(report, "data") &&
        !report_is_by(report, "thread")) {
        by_data = flow_carriers(report, end);
        carriers = group_by_pair(by_data);
    }

    const char *unit = report_is_by(report, "data") ? "line" : report->by;
    page_paragraph(page, STYLE_STRONG,
                   "%s, from the %s that wrote the bytes to the one that read them",
                   report->sort ? "Flows" : "Largest flows", unit);
    page_gap(page);
    for (size_t i = 0; i < end; i++)
        if (table_row(table, i)[FLOW_SHOWN_BYTES].number > 0)
            print_flow(report, table_row(table, i), carriers, page);
    page_gap(page);
    print_remainders(report, end, page);
}
