/* An lcov tracefile of the own source files: executions of lines and calls of functions. */
#include "exports/export.h"

#include <inttypes.h>

/* A count of one line or, if it has a name, of the function that begins at that line. */
struct record {
    const struct profile_file *file;
    const char *name; /* interned */
    int64_t line;
    int64_t count;
};

/* What is known of a function. */
struct usage {
    bool has_code; /* of its own, not only inlined */
    int64_t calls;
    int64_t first_line, first_executions; /* of the first of its lines that ran */
};

struct coverage {
    struct query *query;
    GArray *records;
    struct usage *usages; /* by index in the profile's functions */
};

static struct usage *usage_of(struct coverage *coverage, const struct profile_function *function)
{
    return &coverage->usages[function - coverage->query->profile->functions];
}

static void add_line(struct coverage *coverage, const struct profile_place *place, int64_t count)
{
    struct query *query = coverage->query;
    if (!place->own || !place->file->path || place->line <= 0 ||
        (query->selection->fold_inlined && place->inlined_at) ||
        !query_keeps(query, query_marks(query, place)))
        return;
    struct record record = {.file = place->file, .line = place->line, .count = count};
    g_array_append_val(coverage->records, record);

    struct usage *usage = usage_of(coverage, place->function);
    usage->has_code |= !place->inlined_at;
    if (count && (!usage->first_line || place->line < usage->first_line))
        *usage = (struct usage){.has_code = usage->has_code, .first_line = place->line};
    if (place->line == usage->first_line)
        usage->first_executions = add_counts(usage->first_executions, count);
}

static void add_lines(struct coverage *coverage)
{
    struct profile *profile = coverage->query->profile;
    g_autoptr(Scan) known = profile_scan(profile, "SELECT place FROM code_lines");
    while (scan_next(known))
        add_line(coverage, profile_place(profile, scan_number(known, 0)), 0);
    g_autoptr(Scan) ran = profile_scan(profile, "SELECT part, place, executions FROM line_counts");
    while (query_next(coverage->query, ran))
        add_line(coverage, profile_place(profile, scan_number(ran, 1)), scan_count(ran, 2));
}

static void add_functions(struct coverage *coverage)
{
    struct profile *profile = coverage->query->profile;
    g_autoptr(Scan) scan = profile_scan(profile, "SELECT part, callee, calls FROM calls");
    while (query_next(coverage->query, scan)) {
        struct usage *usage = usage_of(coverage, profile_function(profile, scan_number(scan, 1)));
        usage->calls = add_counts(usage->calls, scan_count(scan, 2));
    }
    for (size_t i = 1; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        const struct usage *usage = &coverage->usages[i];
        /* lcov cuts a name at its first comma, and mangled names have none. */
        g_autofree char *name = g_strdup(function->symbol ?: function->name);
        if (!usage->has_code || !name || !*name || !function->file->own || function->line <= 0)
            continue;
        /* A function that ran with no call was inlined, or was entered before the part began. */
        struct record record = {function->file, g_intern_string(g_strdelimit(name, ",", ';')),
                                function->line, usage->calls ?: usage->first_executions};
        g_array_append_val(coverage->records, record);
    }
}

/* Equal for records that are to be summed. Lines come before functions. */
static int compare_subjects(const struct record *a, const struct record *b)
{
    return compare_texts(a->file->path, b->file->path) ?:
           compare_numbers(a->name != NULL, b->name != NULL) ?:
           (a->name ? compare_texts(a->name, b->name) : compare_numbers(a->line, b->line));
}

static int compare_records(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    return compare_subjects(a, b) ?: compare_numbers(a->line, b->line);
}

static void merge_records(GArray *records)
{
    g_array_sort(records, compare_records);
    struct record *all = (struct record *)records->data;
    guint kept = 0;
    for (guint i = 0; i < records->len; i++) {
        if (kept && compare_subjects(&all[kept - 1], &all[i]) == 0)
            all[kept - 1].count = add_counts(all[kept - 1].count, all[i].count);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(records, kept);
}

static size_t count_hit(const struct record *records, size_t count)
{
    size_t hit = 0;
    for (size_t i = 0; i < count; i++)
        hit += records[i].count != 0;
    return hit;
}

static void write_file(const struct record *records, size_t count, GString *text)
{
    size_t lines = 0;
    while (lines < count && !records[lines].name)
        lines++;
    if (!lines)
        return;
    export_line(text, "TN:\nSF:", records->file->path);
    for (size_t i = lines; i < count; i++) {
        g_string_append_printf(text, "FN:%" PRId64, records[i].line);
        export_line(text, ",", records[i].name);
    }
    for (size_t i = lines; i < count; i++) {
        g_string_append_printf(text, "FNDA:%" PRIu64, records[i].count);
        export_line(text, ",", records[i].name);
    }
    g_string_append_printf(text, "FNF:%zu\nFNH:%zu\n", count - lines,
                           count_hit(records + lines, count - lines));
    for (size_t i = 0; i < lines; i++)
        g_string_append_printf(text, "DA:%" PRId64 ",%" PRIu64 "\n", records[i].line,
                               records[i].count);
    g_string_append_printf(text, "LF:%zu\nLH:%zu\nend_of_record\n", lines,
                           count_hit(records, lines));
}

static bool has_any_source(struct profile *profile)
{
    for (size_t i = 1; i < profile->file_count; i++)
        if (profile_source(profile, &profile->files[i]))
            return true;
    return false;
}

static bool write_lcov(struct query *query, GString *text, GError **error)
{
    struct profile *profile = query->profile;
    if (!require_analysis(profile, "counts", "this export", error))
        return false;
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(struct record));
    g_autofree struct usage *usages = g_new0(struct usage, profile->function_count);
    struct coverage coverage = {query, records, usages};
    add_lines(&coverage);
    if (!records->len)
        return fail(error,
                    "%s has no selected lines of own code; build the program with -g, or "
                    "choose its sources with `record --own`",
                    profile->path);
    add_functions(&coverage);
    merge_records(records);

    /* genhtml gives up at a file that it cannot read, such as one of a library's debug package. */
    bool needs_source = has_any_source(profile);
    const struct record *all = (struct record *)records->data;
    for (size_t first = 0, end = 0; first < records->len; first = end) {
        while (end < records->len && all[end].file->path == all[first].file->path)
            end++;
        if (!needs_source || profile_source(profile, all[first].file))
            write_file(&all[first], end - first, text);
    }
    return true;
}

const struct exporter lcov_export = {
    .name = "lcov",
    .purpose = "line and function coverage of own code, for genhtml",
    .write = write_lcov,
};
