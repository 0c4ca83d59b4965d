/* The flow view as text: "40.0 MB  file.c:12 fill → file.c:31 sum", then both ends' source. */
#include "base/text.h"
#include "views/flow.h"
#include "views/present.h"

#include <inttypes.h>

#define BYTES_WIDTH 8
#define INDENT (BYTES_WIDTH + 2)
#define ARROW_WIDTH 3
#define CARRIERS_NAMED 3

static void print_bytes(struct page *page, enum style style, int64_t bytes)
{
    page_add(page, style, "%*s", BYTES_WIDTH, format_bytes(bytes).text);
    page_add(page, STYLE_PLAIN, "  ");
}

static void print_indent(struct page *page, int width)
{
    page_add(page, STYLE_PLAIN, "%*s", width, "");
}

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
        print_indent(page, INDENT - ARROW_WIDTH);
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

/* On the flow's own line if it fits there. */
static void print_aside(struct page *page, enum style style, const char *text)
{
    g_autofree char *printable = text_printable(text);
    if (text_width(printable) + 2 > page_room(page)) {
        page_newline(page);
        print_indent(page, INDENT);
    }
    g_autofree char *cut = text_cut_end(printable, page_room(page) - 2);
    print_indent(page, 2);
    page_add(page, style, "%s", cut);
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
        print_aside(page, STYLE_DATA, text->str);
}

static void print_source(struct page *page, const char *verb, const char *source)
{
    if (!source)
        return;
    page_add(page, STYLE_FAINT, "%*s  %-7s", INDENT, "", verb);
    page_line(page, STYLE_PLAIN, "%s", source);
}

static void print_flow(const struct report *report, const union cell *row, GHashTable *carriers,
                       struct page *page)
{
    const struct location *writer = row[FLOW_WRITER].location, *reader = row[FLOW_READER].location;
    int64_t shown = row[FLOW_SHOWN_BYTES].number;
    print_bytes(page, STYLE_STRONG, shown);
    if (writer) {
        print_places(page, writer, reader);
    } else {
        print_thread(page, row[FLOW_WRITER_THREAD].number);
        page_add(page, STYLE_PLAIN, " → ");
        print_thread(page, row[FLOW_READER_THREAD].number);
    }

    if (!report->table->columns[FLOW_UNIQUE_BYTES].hidden) {
        g_autofree char *unique =
            g_strdup_printf("%s unique", format_bytes(row[FLOW_UNIQUE_BYTES].number).text);
        print_aside(page, STYLE_STRONG, unique);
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
        print_source(page, same ? "both" : "wrote", location_source(profile, writer));
        print_source(page, "read", same ? NULL : location_source(profile, reader));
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
    int64_t others = 0, other_bytes = 0, own_bytes = 0;
    bool locals = report->query->selection->locals;
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        int64_t shown = row[FLOW_SHOWN_BYTES].number;
        if (shown > 0 && i >= first_unshown) {
            others++;
            other_bytes = add_counts(other_bytes, shown);
        } else if (shown == 0 && row[FLOW_BYTES].number > 0 && row[FLOW_LOCAL_BYTES].number >= 0) {
            own_bytes =
                add_counts(own_bytes, row[FLOW_BYTES].number - row[FLOW_LOCAL_BYTES].number);
        }
    }
    if (others > 0) {
        print_bytes(page, STYLE_FAINT, other_bytes);
        page_line(page, STYLE_FAINT, "in %s more flow%s", format_count(others).text,
                  plural(others));
    }
    if (own_bytes > 0) {
        print_bytes(page, STYLE_FAINT, own_bytes);
        page_line(page, STYLE_FAINT, "from a %s to itself (--locals shows them)", report->by);
    }
    if (!locals && report_total(report, "local_bytes") > 0) {
        print_bytes(page, STYLE_FAINT, report_total(report, "local_bytes"));
        page_line(page, STYLE_FAINT,
                  "in local variables and saved registers (--locals shows them)");
    }
    print_bytes(page, STYLE_STRONG, report_total(report, "bytes"));
    const struct selection *selection = report->query->selection;
    page_line(page, STYLE_PLAIN, "read in %s",
              selection->focus || selection->ignore ? "the selected flows" : "all");
}

void flow_print(const struct report *report, struct page *page)
{
    const struct table *table = report->table;
    size_t wanted = report_row_limit(report, table->row_count), end = 0;
    for (size_t found = 0; end < table->row_count && found < wanted; end++)
        found += table_row(table, end)[FLOW_SHOWN_BYTES].number > 0;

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
