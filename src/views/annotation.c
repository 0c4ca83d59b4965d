/* Sums every line first, to choose the excerpts; finds partners and data only for their lines. */
#include "views/annotation.h"

#include "base/glob.h"
#include "views/cache_cost.h"
#include "views/lines.h"
#include "views/table.h"

#define HOTTEST_FILES 3
/* A file with less heat than this, next to the hottest one's, is shown only on request. */
#define FILE_THRESHOLD 0.01

struct flow {
    const struct profile_place *writer, *reader;
    int64_t bytes;
};

/* Null for a place without a line. */
static struct annotated_line *line_of(struct annotation *annotation,
                                      const struct profile_place *place)
{
    const struct profile *profile = annotation->query->profile;
    struct annotated_line **known = &annotation->lines_by_place[place - profile->places];
    if (*known || place->line == NO_NUMBER)
        return *known;

    GHashTable **lines = &annotation->lines_by_file[place->file - profile->files];
    if (!*lines)
        *lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    *known = g_hash_table_lookup(*lines, &place->line);
    if (!*known) {
        *known = g_new0(struct annotated_line, 1);
        (*known)->number = place->line;
        (*known)->function = place->function;
        (*known)->measures[LINE_EXECUTIONS] = NO_NUMBER;
        g_hash_table_insert(*lines, &(*known)->number, *known);
    }
    return *known;
}

static void add_to_line(struct annotation *annotation, const struct profile_place *place,
                        enum line_measure measure, int64_t amount)
{
    struct annotated_line *line = line_of(annotation, place);
    if (line)
        line->measures[measure] = add_counts(line->measures[measure], amount);
}

/* The cost of inlined library code also stands beside the own line that it came from, as its flows
 * do: the library's text is not in the profile. */
static void charge(struct annotation *annotation, const struct profile_place *place,
                   enum line_measure measure, int64_t amount)
{
    annotation->totals[measure] = add_counts(annotation->totals[measure], amount);
    add_to_line(annotation, place, measure, amount);
    const struct profile_place *caller = place;
    while (!caller->own && caller->inlined_at)
        caller = caller->inlined_at;
    if (caller != place && caller->own && measure != LINE_EXECUTIONS)
        add_to_line(annotation, caller, measure, amount);
}

static void gather_counts(struct annotation *annotation)
{
    struct query *query = annotation->query;
    g_autoptr(Scan) scan = profile_scan(
        query->profile, "SELECT part, place, executions, instructions, optimised FROM line_counts");
    for (const struct profile_place *place; (place = query_next_place(query, scan));) {
        charge(annotation, place, LINE_EXECUTIONS, query_executions(query, scan, 1, 2));
        charge(annotation, place, LINE_INSTRUCTIONS, scan_count(scan, 3));
        if (place->line != NO_NUMBER && scan_count(scan, 4))
            line_of(annotation, place)->optimised = true;
    }
    g_autoptr(Scan) calls =
        profile_scan(query->profile, "SELECT part, site, outermost_instructions FROM calls");
    for (const struct profile_place *place; (place = query_next_place(query, calls));)
        charge(annotation, place, LINE_CALLED, scan_count(calls, 2));
    g_autoptr(Scan) code = profile_scan(query->profile, "SELECT place FROM code_lines");
    while (scan_next(code)) {
        const struct profile_place *place = query_place(query, code, 0);
        if (query_keeps(query, query_marks(query, place)))
            charge(annotation, place, LINE_EXECUTIONS, 0);
    }
}

static GArray *gather_flows(struct annotation *annotation)
{
    struct query *query = annotation->query;
    GArray *flows = g_array_new(FALSE, FALSE, sizeof(struct flow));
    g_autoptr(Scan) scan =
        profile_scan(query->profile, "SELECT part, writer, reader, bytes, local_bytes FROM flows");
    while (query_next(query, scan)) {
        struct flow flow = {query_place(query, scan, 1), query_place(query, scan, 2),
                            scan_count(scan, 3)};
        if (!query->selection->locals)
            flow.bytes -= scan_count(scan, 4);
        if (flow.bytes <= 0 ||
            !query_keeps(query, query_marks(query, flow.writer) | query_marks(query, flow.reader)))
            continue;
        charge(annotation, flow.writer, LINE_BYTES_OUT, flow.bytes);
        charge(annotation, flow.reader, LINE_BYTES_IN, flow.bytes);
        g_array_append_val(flows, flow);
    }
    return flows;
}

static void gather_misses(struct annotation *annotation, const struct clock_weights *weights)
{
    struct query *query = annotation->query;
    g_autoptr(Scan) scan = profile_scan(
        query->profile, "SELECT part, place, instructions, " MISS_COLUMNS " FROM cache_misses");
    for (const struct profile_place *place; (place = query_next_place(query, scan));) {
        struct misses misses = {0};
        misses_add_scan(&misses, scan, 3);
        charge(annotation, place, LINE_FIRST_LEVEL_MISSES, misses_first_level(&misses));
        charge(annotation, place, LINE_LAST_LEVEL_MISSES, misses_last_level(&misses));
        charge(annotation, place, LINE_CYCLES,
               modelled_cycles(weights, scan_count(scan, 2), &misses));
    }
}

/* Without optimisation, a loop's counter would otherwise be the main data of its every line. */
static bool is_worth_naming(const struct query *query, const struct profile_object *object,
                            const struct profile_field *field)
{
    if (!object->name || g_strcmp0(object->kind, "unknown") == 0)
        return false;
    return query->selection->locals || g_strcmp0(object->kind, "stack") != 0 || object->is_array ||
           field->name;
}

/* Rows of a line, its object, the object's busiest field there, and bytes. */
static struct table *gather_data(struct annotation *annotation)
{
    static const struct column columns[] = {
        {.type = COLUMN_POINTER, .role = ROLE_KEY},
        {.type = COLUMN_POINTER, .role = ROLE_KEY},
        {.type = COLUMN_POINTER, .role = ROLE_DETAIL},
        {.type = COLUMN_BYTES, .role = ROLE_MEASURE},
    };
    struct query *query = annotation->query;
    struct table *table = table_create(columns, G_N_ELEMENTS(columns));
    g_autoptr(Scan) scan = profile_scan(
        query->profile,
        "SELECT part, place, object, field, bytes_read, bytes_written FROM data_accesses");
    for (const struct profile_place *place; (place = query_next_place(query, scan));) {
        const struct profile_object *object = profile_object(query->profile, scan_number(scan, 2));
        const struct profile_field *field = profile_field(query->profile, scan_number(scan, 3));
        if (!is_worth_naming(query, object, field))
            continue;
        int64_t bytes = add_counts(scan_count(scan, 4), scan_count(scan, 5));
        charge(annotation, place, LINE_DATA_BYTES, bytes);
        if (place->line != NO_NUMBER)
            table_add(table, (union cell[]){{.pointer = line_of(annotation, place)},
                                            {.pointer = object},
                                            {.pointer = field},
                                            {bytes}});
    }
    table_merge(table);
    return table;
}

static void name_data(struct annotation *annotation)
{
    g_autoptr(Table) table = gather_data(annotation);
    for (size_t i = 0; i < table->row_count; i++) {
        const union cell *row = table_row(table, i);
        struct annotated_line *line = (struct annotated_line *)row[0].pointer;
        if (row[3].number > line->object_bytes) {
            line->object = row[1].pointer;
            line->field = row[2].pointer;
            line->object_bytes = row[3].number;
        }
    }
}

static void find_partners(struct annotation *annotation, const GArray *flows)
{
    static const struct column columns[] = {
        {.type = COLUMN_POINTER, .role = ROLE_KEY}, /* the struct main_partner to fill in */
        {.type = COLUMN_PLACE, .role = ROLE_KEY},
        {.type = COLUMN_BYTES, .role = ROLE_MEASURE},
    };
    struct query *query = annotation->query;
    g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < flows->len; i++) {
        const struct flow *flow = &g_array_index(flows, struct flow, i);
        struct annotated_line *writer = line_of(annotation, flow->writer);
        struct annotated_line *reader = line_of(annotation, flow->reader);
        if (writer && writer->wanted)
            table_add(table,
                      (union cell[]){{.pointer = &writer->destination},
                                     {.location = query_locate(query, flow->reader, GRAIN_LINE)},
                                     {flow->bytes}});
        if (reader && reader->wanted)
            table_add(table,
                      (union cell[]){{.pointer = &reader->source},
                                     {.location = query_locate(query, flow->writer, GRAIN_LINE)},
                                     {flow->bytes}});
    }
    table_sort(table, NULL, NULL);
    for (size_t i = table->row_count; i-- > 0;) { /* so that the largest is written last */
        const union cell *row = table_row(table, i);
        *(struct main_partner *)row[0].pointer =
            (struct main_partner){row[1].location, row[2].number};
    }
}

double heat_of(const int64_t *measures, const int64_t *totals)
{
    double heat = 0;
    for (int i = LINE_INSTRUCTIONS; i < LINE_MEASURE_COUNT; i++)
        if (totals[i] > 0)
            heat = MAX(heat, (double)measures[i] / (double)totals[i]);
    return heat;
}

static int compare_lines(const void *a, const void *b)
{
    return compare_numbers((*(struct annotated_line *const *)a)->number,
                           (*(struct annotated_line *const *)b)->number);
}

static void add_excerpt(struct annotation *annotation, struct excerpt range)
{
    GHashTable *lines = annotation->lines_by_file[range.file - annotation->query->profile->files];
    if (!lines)
        return;
    struct excerpt *excerpt = g_memdup2(&range, sizeof range);
    excerpt->lines = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lines);
    for (struct annotated_line *line; g_hash_table_iter_next(&iterator, NULL, (void **)&line);) {
        if (line->number < range.first || line->number > range.last)
            continue;
        g_ptr_array_add(excerpt->lines, line);
        for (int i = 0; i < LINE_MEASURE_COUNT; i++)
            excerpt->measures[i] = add_counts(excerpt->measures[i], line->measures[i]);
    }
    g_ptr_array_sort(excerpt->lines, compare_lines);
    excerpt->heat = heat_of(excerpt->measures, annotation->totals);
    g_ptr_array_add(annotation->excerpts, excerpt);
}

static void free_excerpt(void *excerpt)
{
    g_ptr_array_unref(((struct excerpt *)excerpt)->lines);
    g_free(excerpt);
}

static void add_files(struct annotation *annotation, const char *glob)
{
    const struct profile *profile = annotation->query->profile;
    for (size_t i = 1; i < profile->file_count; i++) {
        const struct profile_file *file = &profile->files[i];
        if (glob ? glob_matches_path(glob, file->path) : file->own)
            add_excerpt(annotation, (struct excerpt){.file = file, .first = 1, .last = INT32_MAX});
    }
}

/* Returns whether any function matches, even one without lines. */
static bool add_functions(struct annotation *annotation, const char *glob)
{
    const struct profile *profile = annotation->query->profile;
    g_autofree struct excerpt *ranges = g_new0(struct excerpt, profile->function_count);
    for (size_t i = 1; i < profile->place_count; i++) {
        const struct profile_place *place = &profile->places[i];
        const struct profile_function *function = place->function;
        struct excerpt *range = &ranges[function - profile->functions];
        if (place->line == NO_NUMBER || place->file != function->file)
            continue;
        if (!range->file)
            *range = (struct excerpt){place->file, function,
                                      .first = function->line > 0 ? function->line : place->line};
        range->first = MIN(range->first, place->line);
        range->last = MAX(range->last, place->line);
    }

    bool any = false;
    for (size_t i = 1; i < profile->function_count; i++) {
        const char *name = profile->functions[i].name;
        if (!name || !glob_matches_name(glob, name))
            continue;
        any = true;
        if (ranges[i].file)
            add_excerpt(annotation, ranges[i]);
    }
    return any;
}

static int compare_excerpts(const void *left, const void *right)
{
    const struct excerpt *a = *(struct excerpt *const *)left, *b = *(struct excerpt *const *)right;
    return (a->heat < b->heat) - (a->heat > b->heat)   ?:
           compare_texts(a->file->path, b->file->path) ?:
           compare_numbers(a->first, b->first)         ?: compare_numbers(a->last, b->last);
}

/* The instances of a template share their lines, and so one excerpt. */
static void sort_excerpts(GPtrArray *excerpts)
{
    g_ptr_array_sort(excerpts, compare_excerpts);
    for (size_t i = excerpts->len; i-- > 1;)
        if (compare_excerpts(&excerpts->pdata[i - 1], &excerpts->pdata[i]) == 0)
            g_ptr_array_remove_index(excerpts, i);
}

static bool choose_excerpts(struct annotation *annotation, char *const *globs, GError **error)
{
    GPtrArray *excerpts = annotation->excerpts;
    annotation->named = *globs;
    for (; *globs; globs++) {
        size_t before = excerpts->len;
        add_files(annotation, *globs);
        bool is_function = excerpts->len == before && add_functions(annotation, *globs);
        if (excerpts->len == before)
            return fail(error,
                        is_function ? "'%s' has no source lines in this profile; build it with -g, "
                                      "or see `bandsaw report calls`"
                                    : "no file or function matches '%s'; `bandsaw report lines "
                                      "--by function` lists them",
                        *globs);
    }
    if (!annotation->named)
        add_files(annotation, NULL);
    if (excerpts->len == 0)
        return fail(error,
                    "the profile has no lines of the program's own source; build with -g and "
                    "record again, or see `bandsaw report calls`");
    sort_excerpts(excerpts);

    int top = annotation->query->selection->top;
    annotation->shown = top > 0 ? MIN(excerpts->len, (size_t)top) : excerpts->len;
    if (top == 0 && !annotation->named) {
        const struct excerpt *const *list = (const struct excerpt *const *)excerpts->pdata;
        for (annotation->shown = 1;
             annotation->shown < MIN(excerpts->len, HOTTEST_FILES) &&
             list[annotation->shown]->heat >= FILE_THRESHOLD * list[0]->heat;)
            annotation->shown++;
    }
    for (size_t i = 0; i < annotation->shown; i++) {
        const GPtrArray *lines = ((const struct excerpt *)excerpts->pdata[i])->lines;
        for (size_t j = 0; j < lines->len; j++)
            ((struct annotated_line *)lines->pdata[j])->wanted = true;
    }
    return true;
}

struct annotation *annotation_create(struct query *query, char *const *globs, GError **error)
{
    const struct profile *profile = query->profile;
    if (!profile_has_analysis(profile, "flow") && !profile_has_analysis(profile, "data") &&
        !profile_has_analysis(profile, "cache") &&
        !require_analysis(profile, "counts", "annotate", error))
        return NULL;
    struct clock_weights weights;
    if (!query_clock_weights(query, &weights, error))
        return NULL;
    g_autoptr(Annotation) annotation = g_new0(struct annotation, 1);
    annotation->query = query;
    annotation->excerpts = g_ptr_array_new_with_free_func(free_excerpt);
    annotation->lines_by_file = g_new0(GHashTable *, profile->file_count);
    annotation->lines_by_place = g_new0(struct annotated_line *, profile->place_count);

    gather_counts(annotation);
    gather_misses(annotation, &weights);
    name_data(annotation);
    g_autoptr(GArray) flows = gather_flows(annotation);
    if (!profile_check(profile, error) || !choose_excerpts(annotation, globs, error))
        return NULL;
    find_partners(annotation, flows);
    return g_steal_pointer(&annotation);
}

void annotation_destroy(struct annotation *annotation)
{
    if (!annotation)
        return;
    for (size_t i = 0; i < annotation->query->profile->file_count; i++)
        g_clear_pointer(&annotation->lines_by_file[i], g_hash_table_unref);
    g_free(annotation->lines_by_file);
    g_free(annotation->lines_by_place);
    g_ptr_array_unref(annotation->excerpts);
    g_free(annotation);
}
