#include "viewer/slices.h"

#include "base/text.h"
#include "base/units.h"
#include "views/parts.h"

#include <inttypes.h>
#include <sys/stat.h>

#define FEWEST_CHOICES 4
#define MOST_CHOICES 48
/* Each slice scans the whole profile, so the page takes time in proportion to their product. */
#define BYTES_TIMES_CHOICES 150000000
#define LABEL_WIDTH 60

static size_t affordable_choices(const struct profile *profile)
{
    struct stat status;
    off_t size = stat(profile->path, &status) == 0 ? status.st_size : 0;
    return CLAMP(BYTES_TIMES_CHOICES / (size + 1), FEWEST_CHOICES, MOST_CHOICES);
}

static void clear_choice(void *choice)
{
    g_free(((struct choice *)choice)->value);
    g_free(((struct choice *)choice)->label);
}

/* Takes over both strings. */
static void add_choice(GArray *menu, char *value, char *label)
{
    g_autofree char *whole_label = label;
    struct choice choice = {value, text_cut_end(whole_label, LABEL_WIDTH)};
    g_array_append_val(menu, choice);
}

static GArray *create_menu(const char *default_label)
{
    GArray *menu = g_array_new(FALSE, FALSE, sizeof(struct choice));
    g_array_set_clear_func(menu, clear_choice);
    add_choice(menu, g_strdup(""), g_strdup(default_label));
    return menu;
}

/* Groups the parts of the selected processes by a number, with the text of the heaviest. */
static struct table *group_parts(const struct query *query, bool by_process)
{
    static const struct column columns[] = {
        {"number", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
        {"text", NULL, COLUMN_TEXT, .role = ROLE_DETAIL},
        {"instructions", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    };
    struct table *table = table_create(columns, G_N_ELEMENTS(columns));
    for (size_t i = 1; i < query->profile->part_count; i++) {
        const struct profile_part *part = &query->profile->parts[i];
        bool reachable =
            query->selection->part ? query->parts[i] : query_has_process(query, part->process);
        if (by_process && reachable)
            table_add(table, (union cell[]){{part->process->pid},
                                            {.text = part->process->command},
                                            {part->instructions}});
        else if (!by_process && query_has_process(query, part->process) &&
                 part->number != NO_NUMBER)
            table_add(table, (union cell[]){{part->number},
                                            {.text = part->label ?: part->cause},
                                            {part->instructions}});
    }
    table_sort(table, by_process ? NULL : "number", NULL);
    return table;
}

static GArray *process_menu(const struct query *query)
{
    GArray *menu = create_menu(query->selection->process ? "Chosen processes" : "All processes");
    g_autoptr(Table) processes = group_parts(query, true);
    for (size_t i = 0; processes->row_count > 1 && i < processes->row_count; i++) {
        const union cell *row = table_row(processes, i);
        add_choice(menu, g_strdup_printf("%" PRId64, row[0].number),
                   g_strdup_printf("%" PRId64 ": %s", row[0].number, row[1].text ?: ""));
    }
    return menu;
}

static GArray *part_menu(const struct query *query)
{
    const char *wanted = query->selection->part;
    GArray *menu = create_menu(wanted ? "The whole run" : "All dumped parts");
    if (!query_was_dumped(query) || (wanted && !g_str_equal(wanted, "all")))
        return menu;
    if (!wanted)
        add_choice(menu, g_strdup("all"), g_strdup("The whole run"));
    g_autoptr(Table) parts = group_parts(query, false);
    for (size_t i = 0; i < parts->row_count; i++) {
        const union cell *row = table_row(parts, i);
        add_choice(menu, g_strdup_printf("%" PRId64, row[0].number),
                   g_strdup_printf("Part %" PRId64 "%s%s", row[0].number, row[1].text ? ": " : "",
                                   row[1].text ?: ""));
    }
    add_choice(menu, g_strdup("rest"), g_strdup("After the last dump"));
    return menu;
}

/* Shortens the longer menu until both together hold `most` choices beside their defaults. */
static void shorten_menus(struct slices *slices, size_t most)
{
    size_t processes = slices->processes->len - 1, parts = slices->parts->len - 1;
    if (processes + parts <= most)
        return;
    size_t kept_parts = MIN(parts, most - MIN(processes, most / 2));
    size_t kept_processes = most - kept_parts;
    g_array_set_size(slices->processes, kept_processes + 1);
    g_array_set_size(slices->parts, kept_parts + 1);
    slices->note = g_strdup_printf("The menus leave out %s of the processes and parts. For one of "
                                   "those, run `bandsaw view` with `--process` or `--part`.",
                                   format_count((int64_t)(processes + parts - most)).text);
}

static void clear_slice(void *slice)
{
    g_free(((struct slice *)slice)->parts);
}

/* Does nothing if the process has no such part. */
static void add_slice(struct slices *slices, const struct query *query, size_t process, size_t part)
{
    char *process_value = g_array_index(slices->processes, struct choice, process).value;
    char *part_value = g_array_index(slices->parts, struct choice, part).value;
    struct selection selection = {
        .process = process ? process_value : query->selection->process,
        .part = part ? part_value : query->selection->part,
    };
    g_autoptr(Query) narrower = query_create(query->profile, &selection, NULL);
    if (!narrower)
        return;
    struct slice slice = {process_value, part_value, g_steal_pointer(&narrower->parts)};
    g_array_append_val(slices->all, slice);
}

struct slices *slices_create(const struct query *query)
{
    struct slices *slices = g_new0(struct slices, 1);
    slices->processes = process_menu(query);
    slices->parts = part_menu(query);
    slices->all = g_array_new(FALSE, FALSE, sizeof(struct slice));
    g_array_set_clear_func(slices->all, clear_slice);

    size_t most = affordable_choices(query->profile);
    shorten_menus(slices, most);
    bool all_pairs = (size_t)slices->processes->len * slices->parts->len <= most + 1;
    for (size_t process = 0; process < slices->processes->len; process++)
        for (size_t part = 0; part < slices->parts->len; part++)
            if (all_pairs || process == 0 || part == 0)
                add_slice(slices, query, process, part);
    return slices;
}

void slices_destroy(struct slices *slices)
{
    g_array_unref(slices->processes);
    g_array_unref(slices->parts);
    g_array_unref(slices->all);
    g_free(slices->note);
    g_free(slices);
}
