/* The control flow of one stretch of machine code that is one function, and the rules that turn
 * counts of instructions and jumps into executions of source lines.
 *
 * Unoptimised code follows gcov: entries into a line, plus trips round loops that lie within it.
 * In optimised code the instructions of several lines are interleaved, so entries would count a
 * statement many times. There a line counts as its statement marks are passed or, if the compiler
 * left it none, as often as its busiest instruction. A line that calls inlined code holds all of
 * that code's instructions. */
#pragma once

#include "engine/places.h"

/* One machine instruction. */
struct node {
    uint64_t address;
    uint32_t length;
    uint32_t place;
    uint32_t first_statement, statement_count;
    bool falls_through; /* the next instruction can follow, maybe after a call has returned */
    bool only_jumps;    /* it always goes to one address, and touches no memory */

    /* For the part being counted. */
    uint64_t count;
    uint32_t first_edge; /* of those that arrive here, or 0 */
    uint32_t line;       /* the place that control is in after this instruction, or 0 */
};

struct edge {
    uint32_t from, to; /* indices of nodes */
    uint32_t next;     /* with the same `to`, or 0 */
    uint64_t count;
};

struct routine_graph {
    struct module *module;
    const struct code_range *range;
    bool is_optimised;
    GArray *nodes;      /* those that have been translated, in order of address */
    GArray *edges;      /* from 1 */
    GArray *statements; /* the places of the nodes' statement marks, in the order they are passed */
    GHashTable *marked; /* the set of the nodes' places whose lines have marks; null if none has */
    GHashTable *working; /* the set of those whose lines are known to have more than jumps */
};

static inline struct node *routine_node(const struct routine_graph *routine, uint32_t index)
{
    return &g_array_index(routine->nodes, struct node, index);
}

/* The index of the node at an address, or -1. */
int64_t routine_find(const struct routine_graph *routine, uint64_t address);

/* Records jumps. Arrivals that no jump explains are taken to come from the instruction before. */
void routine_add_edge(struct routine_graph *routine, uint32_t from, uint32_t to, uint64_t count);

/* Calls `visit` for each line that the part touched, and resets the routine for the next part. */
typedef void execution_visitor(uint32_t place, uint64_t executions, bool is_optimised,
                               void *context);
void routine_count(struct routine_graph *routine, const struct places *places,
                   execution_visitor *visit, void *context);
