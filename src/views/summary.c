/* The first thing a user sees: totals, the largest flows, what is amiss, and what to type next. */
#include "base/shell.h"
#include "base/text.h"
#include "views/cache_cost.h"
#include "views/parts.h"
#include "views/patterns.h"
#include "views/present.h"

#include <inttypes.h>
#include <string.h>

#define HEADLINE_ROWS 5
#define LISTED_ROWS 10
#define PROCESS_NOTES 5

static struct table *processes_of(const struct report *report)
{
    return g_array_index(report->sections, struct section, 0).table;
}

static bool can_run(const struct view *view, const struct profile *profile)
{
    return view->analysis && profile_has_analysis(profile, view->analysis);
}

/* The first view whose analysis ran: flows, unless they were off. */
static bool run_headline(struct report *report, GError **error)
{
    const struct view *const *view = view_list();
    while (*view && !can_run(*view, report->query->profile))
        view++;
    if (!*view)
        return true;
    const char *by = g_strv_contains((*view)->by, report->by) ? report->by : (*view)->by[0];
    struct report *headline = view_run(*view, report->query, by, error);
    if (!headline)
        return false;
    headline->screenful = HEADLINE_ROWS;
    report->details = headline;
    report->destroy_details = (GDestroyNotify)report_destroy;
    return true;
}

/* One sentence at most, since a program without lines often has many such libraries. */
static void advise_on_lines(struct report *report)
{
    const struct profile *profile = report->query->profile;
    const struct profile_binary *first = NULL;
    bool any_has_lines = false;
    int64_t count = 0;
    for (size_t i = 1; i < profile->binary_count; i++) {
        const struct profile_binary *binary = &profile->binaries[i];
        if (!binary->own || binary->path[0] == '[')
            continue;
        any_has_lines |= binary->has_lines;
        if (binary->has_lines && !binary->note)
            continue;
        count++;
        first = first ? first : binary;
    }
    if (!first)
        return;
    g_autofree char *others =
        g_strdup_printf(" (like %" PRId64 " other binar%s)", count - 1, count == 2 ? "y" : "ies");
    const char *name = path_base_name(first->path), *like = count > 1 ? others : "";
    if (first->has_lines)
        report_add_note(report, "%s Some of the code of %s%s is shown without lines.", first->note,
                        name, like);
    else
        report_add_note(report,
                        "%s%s has no debug information, so %s shown by function. For source "
                        "lines, build with -g%s%s",
                        name, like, any_has_lines ? "its code is" : "code is",
                        first->note ? " or install its debug file. " : ".", first->note ?: "");
}

/* Returns whether the recording had a pattern for the setting that no call can have matched. */
static bool check_triggers(struct report *report, const char *setting)
{
    const struct profile *profile = report->query->profile;
    g_auto(GStrv) globs = g_strsplit(profile_setting(profile, setting) ?: "", "\n", 0);
    g_autofree char *option = g_strdelimit(g_strdup(setting), "_", '-');
    bool any_missed = false;
    for (char **glob = globs; *glob; glob++) {
        g_autofree char *reason = explain_absence(*glob, profile);
        if (reason)
            report_add_note(report, "--%s '%s' matched no call%s.", option, *glob, reason);
        any_missed |= reason != NULL;
    }
    return any_missed;
}

static void advise_on_selection(struct report *report)
{
    bool is_explained = check_triggers(report, "toggle_collect");
    check_triggers(report, "zero_before");
    check_triggers(report, "dump_before");
    check_triggers(report, "dump_after");
    if (report_total(report, "instructions") == 0 && query_is_complete(report->query) &&
        !is_explained)
        report_add_note(report, "Nothing was counted. After --collect-atstart=no or "
                                "--instr-atstart=no, the program or `bandsaw control` must turn "
                                "counting on.");
}

static void note_processes(struct report *report)
{
    const struct query *query = report->query;
    int64_t noted = 0;
    for (size_t i = 1; i < query->profile->process_count; i++) {
        const struct profile_process *process = &query->profile->processes[i];
        if (query_has_process(query, process) && process->complete && process->note &&
            noted++ < PROCESS_NOTES)
            report_add_note(report, "Process %" PRId64 ": %s.", process->pid, process->note);
    }
}

static bool add_cache_totals(struct report *report, GError **error)
{
    const struct query *query = report->query;
    struct clock_weights weights;
    if (!query_clock_weights(query, &weights, error))
        return false;
    struct misses misses = {0};
    int64_t instructions = 0;
    g_autoptr(Scan) scan = profile_scan(query->profile, "SELECT part, instructions, " MISS_COLUMNS
                                                        " FROM cache_misses");
    while (query_next(query, scan)) {
        instructions = add_counts(instructions, scan_count(scan, 1));
        misses_add_scan(&misses, scan, 2);
    }
    report_add_total(report, "first_level_misses", COLUMN_COUNT, misses_first_level(&misses));
    report_add_total(report, "last_level_misses", COLUMN_COUNT, misses_last_level(&misses));
    report_add_total(report, "cycles", COLUMN_COUNT,
                     modelled_cycles(&weights, instructions, &misses));
    g_autofree char *model = cache_model_describe(query->profile, &weights);
    report_add_note(report, "%s", model);
    return true;
}

static bool build(struct report *report, GError **error)
{
    struct query *query = report->query;
    report_add_section(report, "processes", processes_table(query));
    report_add_total(report, "complete", COLUMN_BOOLEAN, query_is_complete(query));
    const struct table *processes = processes_of(report);
    for (size_t i = 0; i < processes->column_count; i++) {
        const struct column *column = &processes->columns[i];
        if (column->role == ROLE_MEASURE)
            report_add_total(report, column->key, column->type, table_sum(processes, i));
    }
    if (profile_has_analysis(query->profile, "cache") && !add_cache_totals(report, error))
        return false;
    advise_on_selection(report);
    advise_on_lines(report);
    note_processes(report);

    /* Scripts get no headline, but a pattern or key that they give is still checked. */
    const struct selection *selection = query->selection;
    bool wanted = selection->format == FORMAT_TEXT || selection->focus || selection->ignore ||
                  selection->sort;
    return !wanted || run_headline(report, error);
}

static void print_totals(const struct report *report, struct page *page)
{
    page_add(page, STYLE_PLAIN, "Profile of ");
    page_line(page, STYLE_STRONG, "%s", profile_setting(report->query->profile, "command") ?: "");
    page_gap(page);

    static const struct {
        const char *count, *noun, *bytes, *verb;
    } lines[] = {
        {"instructions", "instructions", NULL, NULL},
        {"reads", "reads", "bytes_read", "read"},
        {"writes", "writes", "bytes_written", "written"},
        {"first_level_misses", "first-level misses", NULL, NULL},
        {"last_level_misses", "last-level misses", NULL, NULL},
        {"cycles", "modelled cycles", NULL, NULL},
    };
    g_autoptr(Grid) grid = grid_create();
    grid_column(grid, GRID_NUMBER, "");
    grid_column(grid, GRID_WORD, "");
    grid_column(grid, GRID_NUMBER, "");
    grid_column(grid, GRID_WORD, "");
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        int64_t count = report_total(report, lines[i].count);
        int64_t bytes = lines[i].bytes ? report_total(report, lines[i].bytes) : 0;
        if (i > 0 && count == 0 && bytes == 0)
            continue;
        grid_cell(grid, STYLE_STRONG, "  %s", format_count(count).text);
        grid_cell(grid, STYLE_PLAIN, "%s", lines[i].noun);
        grid_cell(grid, STYLE_STRONG, "%s", bytes ? format_bytes(bytes).text : "");
        grid_cell(grid, STYLE_PLAIN, "%s", bytes ? lines[i].verb : "");
    }
    grid_print(grid, page);
}

static void print_list(const struct report *report, const struct table *table, struct page *page)
{
    int top = report->query->selection->top;
    page_gap(page);
    table_print(table, top == TOP_ALL ? SIZE_MAX : (size_t)MAX(top, LISTED_ROWS),
                report->query->profile, page);
}

/* " -i FILE" as a shell needs it, or "" for the default profile. A new string. */
static char *input_option(const char *path)
{
    g_autofree char *given = g_canonicalize_filename(path, NULL);
    g_autofree char *usual = g_canonicalize_filename(DEFAULT_PROFILE, NULL);
    if (g_str_equal(given, usual))
        return g_strdup("");
    size_t folder_length = strlen(usual) - strlen(DEFAULT_PROFILE);
    if (strncmp(path, usual, folder_length) == 0)
        path += folder_length;
    g_autofree char *word = shell_word(path);
    return g_strconcat(" -i ", word, NULL);
}

static void print_command(struct page *page, const char *command, const char *input,
                          const char *purpose)
{
    const int command_width = (int)strlen("report copies");
    page_add(page, STYLE_STRONG, "  bandsaw %s%s", command, input);
    int padding = MAX(command_width - (int)strlen(command), 0) + 2;
    if (page_room(page) - padding >= 20) {
        page_add(page, STYLE_PLAIN, "%*s", padding, "");
        page_line(page, STYLE_FAINT, "%s", purpose);
    } else {
        page_newline(page);
    }
}

static void print_next(const struct report *report, struct page *page)
{
    const struct profile *profile = report->query->profile;
    g_autofree char *input = input_option(profile->path);
    page_gap(page);
    page_line(page, STYLE_PLAIN, "Next:");
    for (const struct view *const *view = view_list(); *view; view++) {
        g_autofree char *command = g_strconcat("report ", (*view)->name, NULL);
        if (can_run(*view, profile))
            print_command(page, command, input, (*view)->purpose);
    }
    bool has_source = false;
    for (size_t i = 1; i < profile->file_count; i++)
        has_source |= profile->files[i].own;
    if (has_source)
        print_command(page, "annotate", input, "the source, with counts and flows beside it");
    print_command(page, "view", input, "all of it in a browser");
}

static void print(const struct report *report, struct page *page)
{
    print_totals(report, page);
    if (processes_of(report)->row_count > 1) {
        g_autoptr(Table) processes = processes_table(report->query);
        table_sort(processes, NULL, NULL);
        print_list(report, processes, page);
    }
    if (query_was_dumped(report->query)) {
        g_autoptr(Table) parts = parts_table(report->query);
        print_list(report, parts, page);
    }
    if (report_total(report, "instructions") == 0)
        return;
    if (report->details) {
        page_gap(page);
        report_print_body(report->details, page);
    }
    print_next(report, page);
}

const struct view summary_view = {
    .name = "summary",
    .purpose = "totals, the largest flows, parts and processes",
    .by = (const char *const[]){"line", "function", "file", "thread", "data", NULL},
    .options = (const struct view_option[]){CLOCK_OPTIONS, {0}},
    .build = build,
    .print = print,
};
