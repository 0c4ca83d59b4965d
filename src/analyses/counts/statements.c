#include "analyses/counts/statements.h"

/* How many instructions either side of a mark may tell which inlined copy it belongs to. */
#define NEIGHBOURS 24
#define LONGEST_JUMP 5 /* bytes, on either architecture */

static void add_row(const struct line_row *row, void *rows)
{
    if (row->line)
        g_array_append_vals(rows, row, 1);
}

static const struct line_row *row_at(const GArray *rows, guint index)
{
    return &g_array_index(rows, struct line_row, index);
}

/* Whether the table tells a statement's start from its instructions. */
static bool has_true_marks(const GArray *rows)
{
    for (guint i = 1; i < rows->len; i++) {
        const struct line_row *previous = row_at(rows, i - 1), *row = row_at(rows, i);
        if (!row->is_statement && (row->line != previous->line ||
                                   (previous->is_statement && previous->address == row->address)))
            return true;
    }
    return false;
}

/* The likelier of two positions to be in the function that holds a row: functions do not overlap,
 * so it is the last one that begins before the row. */
static const struct source_position *likelier(const struct source_position *best,
                                              const struct source_position *other,
                                              const struct line_row *row)
{
    const struct source_function *function = other->function;
    bool may_hold = function->file == row->file && function->line <= row->line;
    return may_hold && (!best || function->line > best->function->line) ? other : best;
}

/* A row names only a file and a line, so the function and the inlined copy come from the nearest
 * instructions. Returns 0 for a function of which nothing is left nearby. */
static uint32_t place_of_mark(const struct routine_graph *routine, struct places *places,
                              int64_t index, const struct line_row *row)
{
    const struct source_position *best = NULL;
    for (int step = 0; step <= 2 * NEIGHBOURS; step++) {
        int64_t near = index + (step % 2 ? (step + 1) / 2 : -step / 2);
        if (near < 0 || near >= routine->nodes->len)
            continue;
        for (uint32_t id = routine_node(routine, near)->place; id;) {
            const struct place *place = places_get(places, id);
            if (place->position->line == row->line && place->position->file == row->file)
                return id;
            best = likelier(best, place->position, row);
            id = place->inlined_at;
        }
    }
    if (!best)
        return 0;
    struct source_position position = {best->function, row->file, row->line, best->inlined_at};
    return places_intern(places, routine->module,
                         binary_intern_position(routine->module->binary, &position));
}

static void attach_marks(struct routine_graph *routine, struct places *places, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct line_row *row = row_at(rows, i);
        int64_t index =
            row->is_statement ? routine_find(routine, row->address + routine->module->bias) : -1;
        uint32_t place = index < 0 ? 0 : place_of_mark(routine, places, index, row);
        if (!place)
            continue;
        struct node *node = routine_node(routine, index);
        if (!node->statement_count++)
            node->first_statement = routine->statements->len;
        g_array_append_val(routine->statements, place);
    }
}

static guint hash_line(const void *pointer)
{
    const struct line_row *row = pointer;
    return g_direct_hash(row->file) * 31 + row->line;
}

static gboolean lines_equal(const void *left, const void *right)
{
    const struct line_row *a = left, *b = right;
    return a->file == b->file && a->line == b->line;
}

static bool is_mark(const struct line_row *row)
{
    return row->is_statement;
}

static bool is_more_than_a_jump(const struct line_row *row)
{
    return row->end - row->address > LONGEST_JUMP;
}

/* The set of the nodes' places whose lines have a wanted row, whether or not that row ran. */
static GHashTable *find_places(const struct routine_graph *routine, const struct places *places,
                               const GArray *rows, bool (*is_wanted)(const struct line_row *row))
{
    g_autoptr(GHashTable) lines = g_hash_table_new(hash_line, lines_equal);
    for (guint i = 0; i < rows->len; i++)
        if (is_wanted(row_at(rows, i)))
            g_hash_table_add(lines, (void *)row_at(rows, i));

    GHashTable *found = g_hash_table_new(NULL, NULL);
    for (guint index = 0; index < routine->nodes->len; index++) {
        for (uint32_t id = routine_node(routine, index)->place; id;) {
            const struct place *place = places_get(places, id);
            struct line_row line = {.file = place->position->file, .line = place->position->line};
            if (g_hash_table_contains(lines, &line))
                g_hash_table_add(found, GUINT_TO_POINTER(id));
            id = place->inlined_at;
        }
    }
    return found;
}

void routine_read_statements(struct routine_graph *routine, struct places *places)
{
    struct binary *binary = routine->module->binary;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct line_row));
    binary_visit_lines(binary, routine->range->start, routine->range->end, add_row, rows);
    routine->is_optimised = binary_is_optimised(binary, routine->range->start);
    g_array_set_size(routine->statements, 0);
    g_clear_pointer(&routine->marked, g_hash_table_unref);
    if (!routine->is_optimised) {
        g_hash_table_unref(routine->working);
        routine->working = find_places(routine, places, rows, is_more_than_a_jump);
    } else if (has_true_marks(rows)) {
        attach_marks(routine, places, rows);
        /* A mark that never ran shows that an instruction which did run was only hoisted. */
        routine->marked = find_places(routine, places, rows, is_mark);
    }
}
