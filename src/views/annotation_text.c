/* Annotated source as text. A wide page has each line's partners and data beside it, and a narrow
 * one below it. */
#include "base/text.h"
#include "views/annotation.h"
#include "views/lines.h"
#include "views/parts.h"
#include "views/present.h"

#include <inttypes.h>

/* The narrowest pages that have every figure, and partners beside the source. Misses and cycles
 * need more room. */
#define ROOMY_PAGE 100
#define WIDE_PAGE 150
#define CACHE_WIDTH 30
#define FIGURES_WIDTH 38 /* roughly, on a narrow page */
#define PARTNER_WIDTH 36
#define HOTTEST_LINES 5
#define LONG_EXCERPT 50 /* lines with code */
/* In a file that the user did not name, lines with a smaller share of it are cold. */
#define LINE_THRESHOLD 0.01
/* A fold takes a line itself, so it must hide more than this many. */
#define SHORTEST_FOLD 3

static const struct measure_column {
    enum line_measure measure;
    const char *title;
    enum column_type type;
    bool only_if_roomy;
} measure_columns[] = {
    {LINE_EXECUTIONS, "Line executions", COLUMN_COUNT, false},
    {LINE_INSTRUCTIONS, "Instructions", COLUMN_COUNT, true},
    {LINE_CALLED, "In its calls", COLUMN_COUNT, true},
    {LINE_BYTES_IN, "Bytes in", COLUMN_BYTES, false},
    {LINE_BYTES_OUT, "Bytes out", COLUMN_BYTES, false},
    {LINE_FIRST_LEVEL_MISSES, "L1 misses", COLUMN_COUNT, false},
    {LINE_LAST_LEVEL_MISSES, "LL misses", COLUMN_COUNT, false},
    {LINE_CYCLES, "Modelled cycles", COLUMN_COUNT, true},
};

struct listing {
    const struct annotation *annotation;
    const struct excerpt *excerpt;
    struct grid *grid;
    int width; /* of the page, less what the cache's figures need */
};

static int plain_width(const struct annotation *annotation, const struct page *page)
{
    return page->width - (annotation->totals[LINE_CYCLES] > 0 ? CACHE_WIDTH : 0);
}

static void add_columns(const struct listing *listing)
{
    for (size_t i = 0; i < G_N_ELEMENTS(measure_columns); i++)
        grid_column(listing->grid, GRID_NUMBER, measure_columns[i].title);
    grid_column(listing->grid, GRID_NUMBER, "Line");
    grid_column(listing->grid, GRID_TEXT, "Source");
    grid_column(listing->grid, GRID_TEXT, "Mostly from");
    grid_column(listing->grid, GRID_TEXT, "Mostly to");
    grid_column(listing->grid, GRID_NAME, "Data");
}

static struct figure format_measure(const struct listing *listing,
                                    const struct measure_column *column, int64_t amount)
{
    bool is_executions = column->measure == LINE_EXECUTIONS;
    if ((amount == 0 && !is_executions) || (column->only_if_roomy && listing->width < ROOMY_PAGE))
        return (struct figure){0};
    if (column->type == COLUMN_COUNT && !is_executions)
        return format_brief_count(amount);
    return format_cell(column->type, (union cell){amount});
}

/* `line` is null for a row without figures. */
static void add_measures(const struct listing *listing, const struct annotated_line *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(measure_columns); i++) {
        const struct measure_column *column = &measure_columns[i];
        int64_t amount = line ? line->measures[column->measure] : 0;
        enum line_measure whole =
            column->measure == LINE_CALLED ? LINE_INSTRUCTIONS : column->measure;
        bool large = amount > 0 && amount >= listing->annotation->totals[whole] / 20;
        grid_cell(listing->grid,
                  large    ? STYLE_STRONG
                  : amount ? STYLE_PLAIN
                           : STYLE_FAINT,
                  "%s", line ? format_measure(listing, column, amount).text : "");
    }
}

/* Leaves out the file and the function if they are the line's own. */
static char *name_partner(const struct listing *listing, const struct annotated_line *line,
                          const struct location *location)
{
    if (location->file->path != listing->excerpt->file->path || location->line == NO_NUMBER)
        return location_describe(location, PARTNER_WIDTH);
    if (location->line == line->number)
        return g_strdup("itself");
    const char *function = location->function->name;
    bool is_elsewhere = function && function != line->function->name;
    g_autofree char *name = text_printable(is_elsewhere ? function : location->via ?: "");
    g_autofree char *brief = text_shorten_name(name, PARTNER_WIDTH / 2);
    return g_strdup_printf("line %" PRId64 "%s%s", location->line,
                           is_elsewhere ? " "
                           : *name      ? " via "
                                        : "",
                           brief);
}

/* The share comes first, where a cut spares it. */
static char *describe_partner(const struct listing *listing, const struct annotated_line *line,
                              const struct main_partner *partner, int64_t whole)
{
    if (!partner->location)
        return g_strdup("");
    g_autofree char *name = name_partner(listing, line, partner->location);
    if (partner->bytes >= whole - whole / 100)
        return g_steal_pointer(&name);
    return g_strdup_printf("%.0f%% %s", 100 * (double)partner->bytes / (double)whole, name);
}

static char *describe_data(const struct annotated_line *line)
{
    if (!line->object)
        return g_strdup("");
    return g_strdup(member_label(line->object, line->field->name));
}

static void flush_asides(const struct listing *listing, GString *row)
{
    if (row->len == 0)
        return;
    add_measures(listing, NULL);
    grid_blank(listing->grid);
    grid_span(listing->grid, STYLE_NAME, "%s", row->str);
    g_string_truncate(row, 0);
}

/* Asides share a row as far as they fit. */
static void add_aside(const struct listing *listing, GString *row, const char *mark,
                      const char *text)
{
    if (!*text)
        return;
    g_autofree char *printable = text_printable(text);
    g_autofree char *aside = g_strdup_printf("  %s %s", mark, printable);
    if (text_width(row->str) + text_width(aside) > listing->width - FIGURES_WIDTH)
        flush_asides(listing, row);
    g_string_append(row, aside);
}

static void add_line(const struct listing *listing, int64_t number,
                     const struct annotated_line *line)
{
    struct grid *grid = listing->grid;
    const char *source =
        profile_source_line(listing->annotation->query->profile, listing->excerpt->file, number);
    add_measures(listing, line);
    grid_cell(grid, STYLE_PLACE, "%" PRId64, number);
    if (!line || (!line->source.location && !line->destination.location && !line->object)) {
        grid_span(grid, STYLE_PLAIN, "%s", source ? source : "");
        return;
    }

    g_autofree char *from =
        describe_partner(listing, line, &line->source, line->measures[LINE_BYTES_IN]);
    g_autofree char *to =
        describe_partner(listing, line, &line->destination, line->measures[LINE_BYTES_OUT]);
    g_autofree char *data = describe_data(line);
    if (listing->width >= WIDE_PAGE) {
        grid_cell(grid, STYLE_PLAIN, "%s", source ? source : "");
        grid_cell(grid, STYLE_NAME, "%s", from);
        grid_cell(grid, STYLE_NAME, "%s", to);
        grid_cell(grid, STYLE_DATA, "%s", data);
        return;
    }
    grid_span(grid, STYLE_PLAIN, "%s", source ? source : "");
    if (heat_of(line->measures, listing->excerpt->measures) < LINE_THRESHOLD)
        return;
    g_autoptr(GString) row = g_string_new(NULL);
    add_aside(listing, row, "←", from);
    add_aside(listing, row, "→", to);
    add_aside(listing, row, "·", data);
    flush_asides(listing, row);
}

static bool is_of_interest(const struct listing *listing, const struct annotated_line *line)
{
    if (listing->annotation->named)
        return line->measures[LINE_EXECUTIONS] > 0 ||
               heat_of(line->measures, listing->excerpt->measures) > 0;
    return heat_of(line->measures, listing->excerpt->measures) >= LINE_THRESHOLD;
}

/* Adds the lines from `first` to `last`, or a fold in their place. `next` walks through the
 * excerpt's lines. Beyond the recorded text, only lines with figures are listed. */
static void add_stretch(const struct listing *listing, int64_t first, int64_t last, bool fold,
                        size_t *next)
{
    const GPtrArray *lines = listing->excerpt->lines;
    const GPtrArray *source =
        profile_source(listing->annotation->query->profile, listing->excerpt->file);
    fold = fold && last - first >= SHORTEST_FOLD;
    for (int64_t number = first; number <= last; number++) {
        const struct annotated_line *line = *next < lines->len ? lines->pdata[*next] : NULL;
        if (fold || !source || number > source->len) {
            if (!line || line->number > last)
                break;
            number = line->number;
        }
        line = line && line->number == number ? line : NULL;
        *next += line != NULL;
        if (!fold)
            add_line(listing, number, line);
    }
    if (fold) {
        add_measures(listing, NULL);
        grid_cell(listing->grid, STYLE_FAINT, "⋮");
        grid_span(listing->grid, STYLE_FAINT, "%s lines", format_count(last - first + 1).text);
    }
}

static void add_lines(const struct listing *listing, int context)
{
    const struct excerpt *excerpt = listing->excerpt;
    const GPtrArray *source = profile_source(listing->annotation->query->profile, excerpt->file);
    int64_t end = source ? source->len : 0;
    if (excerpt->lines->len > 0)
        end =
            MAX(end, ((const struct annotated_line *)excerpt->lines->pdata[excerpt->lines->len - 1])
                         ->number);
    end = MIN(end, excerpt->last);

    bool folds = context != CONTEXT_ALL && !excerpt->function;
    int64_t done = excerpt->first - 1;
    size_t next = 0;
    for (size_t i = 0; folds && i < excerpt->lines->len; i++) {
        const struct annotated_line *line = excerpt->lines->pdata[i];
        if (!is_of_interest(listing, line))
            continue;
        int64_t first = MAX(line->number - context, done + 1),
                last = MIN(line->number + context, end);
        add_stretch(listing, done + 1, first - 1, true, &next);
        add_stretch(listing, first, last, false, &next);
        done = last;
    }
    add_stretch(listing, done + 1, end, folds && done >= excerpt->first, &next);
}

static int compare_heat(const void *left, const void *right, void *totals)
{
    double a = heat_of((*(struct annotated_line *const *)left)->measures, totals);
    double b = heat_of((*(struct annotated_line *const *)right)->measures, totals);
    return (a < b) - (a > b);
}

/* Says where to look in a listing that is longer than a screen. */
static void print_hottest(const struct excerpt *excerpt, struct page *page)
{
    if (excerpt->lines->len <= LONG_EXCERPT || excerpt->heat == 0)
        return;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_ptr_array_extend(lines, excerpt->lines, NULL, NULL);
    g_ptr_array_sort_with_data(lines, compare_heat, (void *)excerpt->measures);
    page_add(page, STYLE_FAINT, "Hottest lines:");
    for (size_t i = 0; i < HOTTEST_LINES; i++) {
        const struct annotated_line *line = lines->pdata[i];
        if (heat_of(line->measures, excerpt->measures) > 0)
            page_add(page, STYLE_PLACE, " %" PRId64, line->number);
    }
    page_newline(page);
}

static void print_heading(const struct annotation *annotation, const struct excerpt *excerpt,
                          struct page *page)
{
    page_gap(page);
    g_autofree char *path = text_printable(excerpt->file->path);
    g_autofree char *cut = text_cut_start(path, page_room(page));
    page_line(page, STYLE_STRONG, "%s", cut);
    if (excerpt->function) {
        g_autofree char *name = text_printable(excerpt->function->name);
        g_autofree char *shortened = text_shorten_name(name, page_room(page));
        page_line(page, STYLE_NAME, "%s", shortened);
    }

    static const char *const words[LINE_MEASURE_COUNT] = {
        [LINE_INSTRUCTIONS] = "the instructions",
        [LINE_BYTES_IN] = "the bytes read",
        [LINE_FIRST_LEVEL_MISSES] = "the first-level misses",
        [LINE_CYCLES] = "the modelled cycles",
    };
    g_autoptr(GString) shares = g_string_new(NULL);
    for (int i = 0; i < LINE_MEASURE_COUNT; i++)
        if (words[i] && annotation->totals[i] > 0)
            g_string_append_printf(shares, "%s%s of %s", shares->len ? ", " : "",
                                   format_share(excerpt->measures[i], annotation->totals[i]).text,
                                   words[i]);
    if (shares->len > 0)
        page_paragraph(page, STYLE_FAINT, "%s", shares->str);
    print_hottest(excerpt, page);
    if (!profile_source(annotation->query->profile, excerpt->file))
        page_paragraph(page, STYLE_WARNING, "The profile does not hold this file's text.");
    page_gap(page);
}

static void print_notes(const struct annotation *annotation, struct page *page)
{
    const struct query *query = annotation->query;
    page_gap(page);
    if (annotation->totals[LINE_BYTES_IN] > 0)
        page_paragraph(
            page, STYLE_FAINT,
            "Bytes in are read by a line; bytes out are its writes as others read them.%s%s",
            plain_width(annotation, page) >= WIDE_PAGE
                ? ""
                : " Below a line are its main writer (←), reader (→) and data (·).",
            query->selection->locals ? "" : " Local variables are left out; --locals adds them.");
    int64_t others = (int64_t)(annotation->excerpts->len - annotation->shown);
    if (others > 0) {
        const struct excerpt *next = annotation->excerpts->pdata[annotation->shown];
        page_paragraph(page, STYLE_FAINT,
                       "Not shown: %s more, of which %s is the hottest. Name a file or function, "
                       "or use --top N.",
                       format_count(others).text, next->file->short_path);
    }

    bool optimised = false;
    for (size_t i = 0; i < annotation->shown; i++) {
        const GPtrArray *lines = ((const struct excerpt *)annotation->excerpts->pdata[i])->lines;
        for (size_t j = 0; j < lines->len; j++)
            optimised |= ((const struct annotated_line *)lines->pdata[j])->optimised;
    }
    if (optimised)
        page_paragraph(page, STYLE_WARNING, OPTIMISED_NOTE);
    if (!profile_has_analysis(query->profile, "counts"))
        page_paragraph(page, STYLE_FAINT,
                       "For line executions, add counts to --analyses when you record.");
    g_autofree char *incomplete = describe_incompleteness(query);
    if (incomplete)
        page_paragraph(page, STYLE_WARNING, "%s", incomplete);
}

void annotation_print(const struct annotation *annotation, int context, struct page *page)
{
    g_autofree char *parts = describe_parts(annotation->query);
    if (parts)
        page_paragraph(page, STYLE_PLAIN, "%s", parts);
    for (size_t i = 0; i < annotation->shown; i++) {
        g_autoptr(Grid) grid = grid_create();
        const struct listing listing = {annotation, annotation->excerpts->pdata[i], grid,
                                        plain_width(annotation, page)};
        print_heading(annotation, listing.excerpt, page);
        add_columns(&listing);
        add_lines(&listing, context);
        grid_print(grid, page);
    }
    print_notes(annotation, page);
}
