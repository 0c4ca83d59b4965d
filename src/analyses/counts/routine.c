#include "analyses/counts/routine.h"

#include "base/numbers.h"

/* The evidence for one line. */
struct line_total {
    uint64_t entries;
    uint64_t busiest;
};

struct counter {
    struct routine_graph *routine;
    const struct places *places;
    GHashTable *totals; /* place to struct line_total */
};

/* Null for index 0, which ends a node's list. */
static struct edge *edge_at(const struct routine_graph *routine, uint32_t index)
{
    return index ? &g_array_index(routine->edges, struct edge, index) : NULL;
}

static int compare_address(const void *address, const void *node)
{
    return compare_unsigned(*(const uint64_t *)address, ((const struct node *)node)->address);
}

int64_t routine_find(const struct routine_graph *routine, uint64_t address)
{
    const struct node *nodes = routine_node(routine, 0);
    const struct node *found =
        bsearch(&address, nodes, routine->nodes->len, sizeof *nodes, compare_address);
    return found ? found - nodes : -1;
}

void routine_add_edge(struct routine_graph *routine, uint32_t from, uint32_t to, uint64_t count)
{
    struct node *target = routine_node(routine, to);
    struct edge edge = {.from = from, .to = to, .next = target->first_edge, .count = count};
    target->first_edge = routine->edges->len;
    g_array_append_val(routine->edges, edge);
}

static bool has_line(const struct counter *counter, uint32_t place)
{
    return places_get(counter->places, place)->position->line != 0;
}

static uint32_t caller_of(const struct counter *counter, uint32_t place)
{
    return places_get(counter->places, place)->inlined_at;
}

/* Whether `place` is `line`, or code that it inlined. */
static bool is_within(const struct counter *counter, uint32_t place, uint32_t line)
{
    while (place && place != line)
        place = caller_of(counter, place);
    return place != 0;
}

static struct line_total *total_of(struct counter *counter, uint32_t line)
{
    struct line_total *total = g_hash_table_lookup(counter->totals, GUINT_TO_POINTER(line));
    if (!total) {
        total = g_new0(struct line_total, 1);
        g_hash_table_insert(counter->totals, GUINT_TO_POINTER(line), total);
    }
    return total;
}

static uint32_t statement_at(const struct routine_graph *routine, const struct node *node,
                             uint32_t index)
{
    return g_array_index(routine->statements, uint32_t, node->first_statement + index);
}

static bool follows_previous(const struct routine_graph *routine, uint32_t index)
{
    if (!index)
        return false;
    const struct node *previous = routine_node(routine, index - 1);
    return previous->falls_through &&
           previous->address + previous->length == routine_node(routine, index)->address;
}

/* Taking what is left over, rather than counting returns, also covers a call that began in an
 * earlier part, a second return from setjmp, and an instruction that resumes after a signal. */
static void add_fall_throughs(struct routine_graph *routine)
{
    for (uint32_t index = 0; index < routine->nodes->len; index++) {
        const struct node *node = routine_node(routine, index);
        uint64_t left = node->count;
        for (struct edge *edge = edge_at(routine, node->first_edge); edge;
             edge = edge_at(routine, edge->next))
            left -= MIN(left, edge->count);
        if (left && follows_previous(routine, index))
            routine_add_edge(routine, index - 1, index, left);
    }
}

/* Sends the edges that arrive at a node straight on to where `out` leads, and empties that. */
static void bypass(struct routine_graph *routine, struct node *node, struct edge *out)
{
    struct node *target = routine_node(routine, out->to);
    for (struct edge *edge; (edge = edge_at(routine, node->first_edge));) {
        uint32_t index = node->first_edge;
        node->first_edge = edge->next;
        edge->to = out->to;
        edge->next = target->first_edge;
        target->first_edge = index;
    }
    node->count = out->count = 0;
}

/* Compilers give the jump that skips an `else` or leaves a loop to a line of the statement, such as
 * that of the `if`, which does not run again by it. A line of nothing but jumps is a `break` or the
 * like, and does. */
static void bypass_connecting_jumps(struct routine_graph *routine)
{
    for (uint32_t index = 0; index < routine->nodes->len; index++) {
        const struct node *node = routine_node(routine, index);
        if (!node->only_jumps)
            g_hash_table_add(routine->working, GUINT_TO_POINTER(node->place));
    }
    for (uint32_t index = 1; index < routine->edges->len; index++) {
        struct edge *edge = edge_at(routine, index);
        struct node *node = routine_node(routine, edge->from);
        if (node->only_jumps && edge->to != edge->from &&
            g_hash_table_contains(routine->working, GUINT_TO_POINTER(node->place)))
            bypass(routine, node, edge);
    }
}

/* The line that an instruction which begins none inherits: that of most of its visitors. */
static uint32_t inherited_line(const struct routine_graph *routine, uint32_t index)
{
    uint32_t line = follows_previous(routine, index) ? routine_node(routine, index - 1)->line : 0;
    uint64_t most = 0;
    for (struct edge *edge = edge_at(routine, routine_node(routine, index)->first_edge); edge;
         edge = edge_at(routine, edge->next)) {
        if (edge->from < index && edge->count > most) {
            most = edge->count;
            line = routine_node(routine, edge->from)->line;
        }
    }
    return line;
}

/* Line 0 is no line: passing through it neither leaves a line nor enters one. */
static void follow_instructions(struct counter *counter)
{
    for (uint32_t index = 0; index < counter->routine->nodes->len; index++) {
        struct node *node = routine_node(counter->routine, index);
        node->line =
            has_line(counter, node->place) ? node->place : inherited_line(counter->routine, index);
    }
}

static void follow_statements(const struct routine_graph *routine)
{
    for (uint32_t index = 0; index < routine->nodes->len; index++) {
        struct node *node = routine_node(routine, index);
        node->line = node->statement_count ? statement_at(routine, node, node->statement_count - 1)
                                           : inherited_line(routine, index);
    }
}

/* How often control came to a node from outside a line. */
static uint64_t entries_at(const struct counter *counter, const struct node *node, uint32_t line)
{
    uint64_t entries = node->count;
    for (struct edge *edge = edge_at(counter->routine, node->first_edge); edge;
         edge = edge_at(counter->routine, edge->next)) {
        if (is_within(counter, routine_node(counter->routine, edge->from)->line, line))
            entries -= MIN(entries, edge->count);
    }
    return entries;
}

/* Looks for a way round a loop from `back`, over edges with counts left and within `line`. Takes
 * the trips that it carries from its edges, and returns them. */
static uint64_t take_trips(const struct counter *counter, struct edge *back, uint32_t line)
{
    const struct routine_graph *routine = counter->routine;
    /* The search runs against the edges, and notes by which edge each node goes on. */
    g_autoptr(GHashTable) onward = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    struct node *head = routine_node(routine, back->to);
    g_hash_table_insert(onward, routine_node(routine, back->from), back);
    g_ptr_array_add(queue, routine_node(routine, back->from));
    for (guint next = 0; next < queue->len && !g_hash_table_contains(onward, head); next++) {
        const struct node *node = queue->pdata[next];
        for (struct edge *edge = edge_at(routine, node->first_edge); edge;
             edge = edge_at(routine, edge->next)) {
            struct node *source = routine_node(routine, edge->from);
            if (edge->count && is_within(counter, source->line, line) &&
                !g_hash_table_contains(onward, source)) {
                g_hash_table_insert(onward, source, edge);
                g_ptr_array_add(queue, source);
            }
        }
    }
    if (!g_hash_table_contains(onward, head))
        return 0;

    g_autoptr(GPtrArray) loop = g_ptr_array_new();
    uint64_t trips = back->count;
    struct edge *edge = back;
    do {
        edge = g_hash_table_lookup(onward, routine_node(routine, edge->to));
        trips = MIN(trips, edge->count);
        g_ptr_array_add(loop, edge);
    } while (edge != back);
    for (guint i = 0; i < loop->len; i++)
        ((struct edge *)loop->pdata[i])->count -= trips;
    return trips;
}

/* A backward jump within a line is not enough: Clang jumps from the step of a `for` to its test,
 * and that loop runs through the lines of the body. */
static void count_loops(struct counter *counter)
{
    const struct routine_graph *routine = counter->routine;
    for (uint32_t index = 1; index < routine->edges->len; index++) {
        struct edge *edge = edge_at(routine, index);
        uint32_t from = routine_node(routine, edge->from)->line;
        uint32_t to = routine_node(routine, edge->to)->line;
        if (edge->to > edge->from || !from || !to)
            continue;
        uint32_t line = is_within(counter, from, to) ? to : is_within(counter, to, from) ? from : 0;
        for (uint64_t trips; line && edge->count && (trips = take_trips(counter, edge, line));)
            total_of(counter, line)->entries += trips;
    }
}

static void count_instruction(struct counter *counter, const struct node *node)
{
    const struct routine_graph *routine = counter->routine;
    for (uint32_t line = node->place; line; line = caller_of(counter, line)) {
        if (!has_line(counter, line))
            continue;
        struct line_total *total = total_of(counter, line);
        if (routine->marked && g_hash_table_contains(routine->marked, GUINT_TO_POINTER(line)))
            continue;
        if (!routine->is_optimised)
            total->entries += has_line(counter, node->place) ? entries_at(counter, node, line) : 0;
        else if (line == node->place)
            total->busiest = MAX(total->busiest, node->count);
        else /* The inlined code may have loops of its own. */
            total->busiest = MAX(total->busiest, entries_at(counter, node, line));
    }
}

/* Several marks of one line in a row are one execution, unless a loop leads back to them. */
static void count_statements(struct counter *counter, const struct node *node)
{
    for (uint32_t i = 0; i < node->statement_count; i++) {
        uint32_t line = statement_at(counter->routine, node, i);
        struct line_total *total = total_of(counter, line);
        total->busiest = MAX(total->busiest, node->count);
        if (i == 0)
            total->entries += entries_at(counter, node, line);
        else if (!is_within(counter, statement_at(counter->routine, node, i - 1), line))
            total->entries += node->count;
    }
}

static void count_nodes(struct counter *counter,
                        void (*count)(struct counter *counter, const struct node *node))
{
    for (uint32_t index = 0; index < counter->routine->nodes->len; index++) {
        const struct node *node = routine_node(counter->routine, index);
        if (node->count)
            count(counter, node);
    }
}

void routine_count(struct routine_graph *routine, const struct places *places,
                   execution_visitor *visit, void *context)
{
    g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct counter counter = {routine, places, totals};
    add_fall_throughs(routine);
    if (!routine->is_optimised)
        bypass_connecting_jumps(routine);
    follow_instructions(&counter);
    count_nodes(&counter, count_instruction);
    if (!routine->is_optimised)
        count_loops(&counter);
    if (routine->marked) {
        follow_statements(routine);
        count_nodes(&counter, count_statements);
    }

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, totals);
    for (void *line, *value; g_hash_table_iter_next(&iterator, &line, &value);) {
        const struct line_total *total = value;
        visit(GPOINTER_TO_UINT(line), MAX(total->entries, total->busiest), routine->is_optimised,
              context);
    }

    g_array_set_size(routine->edges, 1);
    for (uint32_t index = 0; index < routine->nodes->len; index++) {
        struct node *node = routine_node(routine, index);
        node->count = node->first_edge = 0;
    }
}
