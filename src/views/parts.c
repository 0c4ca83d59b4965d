#include "views/parts.h"

#include "base/units.h"

#include <inttypes.h>
#include <string.h>

#define PARTS_NAMED 8

static const struct column count_columns[] = {
    {"instructions", "Instructions", COLUMN_COUNT, .role = ROLE_MEASURE},
    {"reads", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    {"writes", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    {"bytes_read", "Bytes read", COLUMN_BYTES, .role = ROLE_MEASURE, .optional = true},
    {"bytes_written", "Bytes written", COLUMN_BYTES, .role = ROLE_MEASURE, .optional = true},
};

static struct table *create_with_counts(const struct column *columns, size_t count)
{
    struct column all[count + G_N_ELEMENTS(count_columns)];
    memcpy(all, columns, count * sizeof *columns);
    memcpy(all + count, count_columns, sizeof count_columns);
    return table_create(all, G_N_ELEMENTS(all));
}

#define COUNT_CELLS(part)                                                                          \
    {(part)->instructions}, {(part)->reads}, {(part)->writes}, {(part)->bytes_read},               \
    {                                                                                              \
        (part)->bytes_written                                                                      \
    }

static const char *part_label(const struct profile_part *part)
{
    return part->number == NO_NUMBER ? g_intern_static_string("rest") : part->label;
}

struct table *parts_table(const struct query *query)
{
    static const struct column columns[] = {
        {"part", NULL, COLUMN_POINTER, .role = ROLE_KEY},
        {"pid", "Process", COLUMN_INTEGER, .role = ROLE_DETAIL},
        {"number", "Part", COLUMN_INTEGER, .role = ROLE_DETAIL},
        {"label", "Label", COLUMN_TEXT, .role = ROLE_DETAIL},
        {"selected", "Shown", COLUMN_BOOLEAN, .role = ROLE_DETAIL},
        {"cause", "Dumped by", COLUMN_TEXT, .role = ROLE_DETAIL},
    };
    const struct profile *profile = query->profile;
    struct table *table = create_with_counts(columns, G_N_ELEMENTS(columns));
    if (profile->process_count <= 2)
        table->columns[1].label = NULL;
    for (size_t i = 1; i < profile->part_count; i++) {
        const struct profile_part *part = &profile->parts[i];
        if (query_has_process(query, part->process))
            table_add(table, (union cell[]){{.pointer = part},
                                            {part->process->pid},
                                            {part->number},
                                            {.text = part_label(part)},
                                            {query_has_part(query, part)},
                                            {.text = part->cause},
                                            COUNT_CELLS(part)});
    }
    table_merge(table);
    return table;
}

static void add_process(struct table *table, const struct profile_process *process,
                        const struct profile_part *counts)
{
    table_add(table, (union cell[]){{.pointer = process},
                                    {process->pid},
                                    {process->parent_pid},
                                    {process->threads},
                                    {.text = process->architecture},
                                    {process->complete},
                                    {.text = process->note},
                                    {.text = process->command},
                                    COUNT_CELLS(counts)});
}

struct table *processes_table(const struct query *query)
{
    static const struct column columns[] = {
        {"process", NULL, COLUMN_POINTER, .role = ROLE_KEY},
        {"pid", "Process", COLUMN_INTEGER, .role = ROLE_DETAIL},
        {"parent_pid", NULL, COLUMN_INTEGER, .role = ROLE_DETAIL},
        {"threads", "Threads", COLUMN_INTEGER, .role = ROLE_DETAIL},
        {"architecture", NULL, COLUMN_TEXT, .role = ROLE_DETAIL},
        {"complete", NULL, COLUMN_BOOLEAN, .role = ROLE_DETAIL},
        {"note", NULL, COLUMN_TEXT, .role = ROLE_DETAIL},
        {"command", "Command", COLUMN_TEXT, .role = ROLE_DETAIL},
    };
    const struct profile *profile = query->profile;
    struct table *table = create_with_counts(columns, G_N_ELEMENTS(columns));
    for (size_t i = 1; i < profile->process_count; i++)
        if (query_has_process(query, &profile->processes[i]))
            add_process(table, &profile->processes[i], &(struct profile_part){0});
    for (size_t i = 1; i < profile->part_count; i++)
        if (query->parts[i])
            add_process(table, profile->parts[i].process, &profile->parts[i]);
    table_merge(table);
    return table;
}

struct profile_part query_totals(const struct query *query)
{
    struct profile_part sum = {0};
    for (size_t i = 1; i < query->profile->part_count; i++) {
        const struct profile_part *part = &query->profile->parts[i];
        if (!query->parts[i])
            continue;
        sum.instructions = add_counts(sum.instructions, part->instructions);
        sum.reads = add_counts(sum.reads, part->reads);
        sum.writes = add_counts(sum.writes, part->writes);
        sum.bytes_read = add_counts(sum.bytes_read, part->bytes_read);
        sum.bytes_written = add_counts(sum.bytes_written, part->bytes_written);
    }
    return sum;
}

bool query_was_dumped(const struct query *query)
{
    for (size_t i = 1; i < query->profile->part_count; i++) {
        const struct profile_part *part = &query->profile->parts[i];
        if (part->number != NO_NUMBER && query_has_process(query, part->process))
            return true;
    }
    return false;
}

char *describe_parts(const struct query *query)
{
    if (!query_was_dumped(query))
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    int64_t count = 0;
    for (size_t i = 1; i < query->profile->part_count; i++) {
        const struct profile_part *part = &query->profile->parts[i];
        if (!query->parts[i] || ++count > PARTS_NAMED)
            continue;
        g_string_append(names, count > 1 ? ", " : "");
        if (part->number == NO_NUMBER)
            g_string_append(names, "rest");
        else
            g_string_append_printf(names, "%" PRId64, part->number);
        if (part->label)
            g_string_append_printf(names, " (%s)", part->label);
    }
    if (count > PARTS_NAMED)
        g_string_append_printf(names, " and %s more", format_count(count - PARTS_NAMED).text);
    return g_strdup_printf("%s %s.%s", count == 1 ? "Part" : "The sum of parts", names->str,
                           query->selection->part
                               ? ""
                               : " What came after the last dump is left out; see --part rest.");
}

static int64_t count_incomplete(const struct query *query, const struct profile_process **first)
{
    int64_t count = 0;
    for (size_t i = query->profile->process_count; i-- > 1;) {
        const struct profile_process *process = &query->profile->processes[i];
        if (!process->complete && query_has_process(query, process)) {
            *first = process;
            count++;
        }
    }
    return count;
}

bool query_is_complete(const struct query *query)
{
    const struct profile_process *first;
    return count_incomplete(query, &first) == 0;
}

char *describe_incompleteness(const struct query *query)
{
    const struct profile_process *first;
    int64_t count = count_incomplete(query, &first);
    if (count == 0)
        return NULL;
    g_autofree char *others = g_strdup_printf(" and %s more", format_count(count - 1).text);
    return g_strdup_printf("The profile is incomplete for process %" PRId64 "%s: %s.", first->pid,
                           count > 1 ? others : "", first->note ?: "events were lost");
}
