/* The largest flows as a graph for Graphviz. A node's id is its whole name, and its label a shorter
 * one; `via` goes on the edges, so that a function is one node whatever it calls. */
#include "base/text.h"
#include "exports/export.h"
#include "views/flow.h"
#include "views/present.h"

#include <inttypes.h>

#define DEFAULT_EDGES 40
#define NEGLIGIBLE 1000 /* times smaller than the largest flow, as the loader's usually are */
#define LABEL_WIDTH 44
#define WIDEST_PEN 10.0
#define STRING_PIECE 4000 /* Graphviz refuses a quoted string of more than 16 KiB */

static void append_quoted(GString *text, const char *printable)
{
    g_string_append_c(text, '"');
    for (size_t i = 0; printable[i]; i++) {
        if (i && i % STRING_PIECE == 0)
            g_string_append(text, "\" + \"");
        if (printable[i] == '"' || printable[i] == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, printable[i]);
    }
    g_string_append_c(text, '"');
}

/* Adds a line to the text of a label, where Graphviz would expand escapes and entities. */
static void add_label_line(GString *label, const char *prefix, const char *words, int width)
{
    if (!words || !*words)
        return;
    g_autofree char *printable = text_printable(words);
    g_autofree char *brief = text_shorten_name(printable, width);
    g_autoptr(GString) line = g_string_new(brief);
    g_string_replace(line, "\\", "\\\\", 0);
    g_string_replace(line, "\"", "\\\"", 0);
    g_string_replace(line, "&", "&amp;", 0);
    g_string_append_printf(label, "%s%s%s", label->len ? "\\n" : "", prefix, line->str);
}

/* Declares the node at one end of a flow if it is new, and returns its id, which is interned. */
static const char *add_node(GHashTable *nodes, const struct location *location, int64_t thread,
                            GString *text)
{
    g_autofree char *where = location ? location_where(location) : g_strdup("");
    g_autofree char *name = location              ? location_name(location)
                            : thread == NO_NUMBER ? g_strdup("[no thread]")
                                                  : g_strdup_printf("thread %" PRId64, thread);
    g_autofree char *whole = g_strconcat(where, *where && *name ? " " : "", name, NULL);
    g_autofree char *printable = text_printable(whole);
    const char *id = g_intern_string(printable);
    if (!g_hash_table_add(nodes, (void *)id))
        return id;

    g_autoptr(GString) label = g_string_new(NULL);
    add_label_line(label, "", name, LABEL_WIDTH);
    add_label_line(label, "", where, 2 * LABEL_WIDTH);
    bool is_code = location ? *where != '\0' : thread != NO_NUMBER;
    g_string_append(text, "  ");
    append_quoted(text, id);
    g_string_append_printf(text, " [label=\"%s\"%s];\n", label->str,
                           !is_code                     ? ", shape=ellipse, style=dashed"
                           : location && !location->own ? ", style=rounded"
                                                        : "");
    return id;
}

static void add_edge(GHashTable *nodes, const union cell *row, int64_t largest, GString *text)
{
    const struct location *writer = row[FLOW_WRITER].location, *reader = row[FLOW_READER].location;
    const char *from = add_node(nodes, writer, row[FLOW_WRITER_THREAD].number, text);
    const char *to = add_node(nodes, reader, row[FLOW_READER_THREAD].number, text);
    int64_t bytes = row[FLOW_SHOWN_BYTES].number;
    g_autoptr(GString) label = g_string_new(format_bytes(bytes).text);
    if (row[FLOW_OBJECT].pointer)
        add_label_line(label, "through ", object_label(row[FLOW_OBJECT].pointer), LABEL_WIDTH);
    if (writer) {
        add_label_line(label, "written via ", writer->via, LABEL_WIDTH);
        add_label_line(label, "read via ", reader->via, LABEL_WIDTH);
    }
    g_string_append(text, "  ");
    append_quoted(text, from);
    g_string_append(text, " -> ");
    append_quoted(text, to);
    g_string_append_printf(text, " [label=\"%s\", penwidth=%.2f, bytes=%" PRId64 "];\n", label->str,
                           MAX(WIDEST_PEN * bytes / largest, 0.5), bytes);
}

static void add_caption(const struct report *report, int64_t drawn, GString *text)
{
    int64_t ranked = add_counts(table_sum(report->table, FLOW_SHOWN_BYTES), 0);
    int64_t folded = add_counts(report_total(report, "bytes"), -ranked);
    g_string_append_printf(text, "  label=\"Bytes from writer to reader: %s drawn",
                           format_bytes(drawn).text);
    if (ranked > drawn)
        g_string_append_printf(text, ", %s in smaller flows", format_bytes(ranked - drawn).text);
    if (folded > 0)
        g_string_append_printf(text, ", %s local or within a node", format_bytes(folded).text);
    g_string_append(text, "\";\n");
}

static bool write_dot(struct query *query, GString *text, GError **error)
{
    const struct selection *selection = query->selection;
    g_autoptr(Report) report = view_run(&flow_view, query, selection->by ?: "function", error);
    if (!report)
        return false;
    g_string_append(text, "digraph flows {\n"
                          "  graph [fontname=\"sans-serif\"];\n"
                          "  node [fontname=\"sans-serif\", shape=box, style=\"rounded,filled\", "
                          "fillcolor=\"#dce8f5\"];\n"
                          "  edge [fontname=\"sans-serif\", fontsize=11, color=\"#4a6f98\"];\n");

    const struct table *table = report->table;
    size_t limit = selection->top == TOP_ALL ? SIZE_MAX : (size_t)(selection->top ?: DEFAULT_EDGES);
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    int64_t drawn = 0;
    for (size_t i = 0; i < MIN(limit, table->row_count); i++) {
        const union cell *row = table_row(table, i);
        int64_t largest = table_row(table, 0)[FLOW_SHOWN_BYTES].number;
        if (row[FLOW_SHOWN_BYTES].number <= (selection->top ? 0 : largest / NEGLIGIBLE))
            break;
        add_edge(nodes, row, largest, text);
        drawn = add_counts(drawn, row[FLOW_SHOWN_BYTES].number);
    }
    add_caption(report, drawn, text);
    g_string_append(text, "}\n");
    return true;
}

const struct exporter dot_export = {
    .name = "dot",
    .purpose = "the largest flows as a graph, for Graphviz",
    .is_graph = true,
    .write = write_dot,
};
