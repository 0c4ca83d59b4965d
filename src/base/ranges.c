#include "base/ranges.h"

#include "base/numbers.h"

#include <glib.h>
#include <stdbool.h>

/* The tree's keys are ranges, in the order of their ends. */
struct ranges {
    GTree *tree;
};

static int compare_ends(const void *first, const void *second, void *unused)
{
    const struct range *a = first, *b = second;
    return compare_unsigned(a->end, b->end);
}

struct ranges *ranges_create(void)
{
    struct ranges *ranges = g_new(struct ranges, 1);
    ranges->tree = g_tree_new_full(compare_ends, NULL, g_free, NULL);
    return ranges;
}

void ranges_destroy(struct ranges *ranges)
{
    g_tree_unref(ranges->tree);
    g_free(ranges);
}

static struct range *first_from(const struct ranges *ranges, uint64_t address)
{
    GTreeNode *node = g_tree_upper_bound(ranges->tree, &(struct range){.end = address});
    return node ? g_tree_node_key(node) : NULL;
}

const struct range *ranges_from(const struct ranges *ranges, uint64_t address)
{
    return first_from(ranges, address);
}

const struct range *ranges_at(const struct ranges *ranges, uint64_t address)
{
    const struct range *range = first_from(ranges, address);
    return range && range->start <= address ? range : NULL;
}

static void insert(struct ranges *ranges, struct range range)
{
    g_tree_insert(ranges->tree, g_memdup2(&range, sizeof range), NULL);
}

void ranges_clear(struct ranges *ranges, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    for (struct range *range; (range = first_from(ranges, start)) && range->start < end;) {
        struct range below = {range->start, start, range->value};
        if (range->end > end)
            range->start = end;
        else
            g_tree_remove(ranges->tree, range);
        if (below.start < below.end)
            insert(ranges, below);
    }
}

void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    ranges_clear(ranges, start, end);
    if (start < end)
        insert(ranges, (struct range){start, end, value});
}

void ranges_copy(struct ranges *ranges, uint64_t to, uint64_t from, uint64_t size)
{
    if (!size)
        return;
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(struct range));
    for (const struct range *range = first_from(ranges, from); range && range->start < from + size;
         range = first_from(ranges, range->end)) {
        struct range copy = {MAX(range->start, from) - from + to,
                             MIN(range->end, from + size) - from + to, range->value};
        g_array_append_val(copies, copy);
    }
    ranges_clear(ranges, to, to + size);
    for (guint i = 0; i < copies->len; i++)
        insert(ranges, g_array_index(copies, struct range, i));
}
