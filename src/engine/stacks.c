#include "engine/stacks.h"

#include "base/numbers.h"

#define FIRST_DEPTH 32

static void free_stack(void *stack)
{
    g_free(((struct stack *)stack)->frames);
    g_free(stack);
}

void stacks_init(struct stacks *stacks)
{
    stacks->all = g_ptr_array_new_with_free_func(free_stack);
    stacks->unused = g_ptr_array_new();
    stacks->suspended = g_tree_new(compare_direct);
}

void stacks_deinit(struct stacks *stacks)
{
    g_tree_unref(stacks->suspended);
    g_ptr_array_unref(stacks->unused);
    g_ptr_array_unref(stacks->all);
}

struct stack *stacks_take(struct stacks *stacks)
{
    if (stacks->unused->len)
        return g_ptr_array_steal_index_fast(stacks->unused, stacks->unused->len - 1);
    struct stack *stack = g_new0(struct stack, 1);
    stack->top = stack->frames = g_new0(struct frame, FIRST_DEPTH);
    stack->top->address = UINT64_MAX;
    stack->last = stack->frames + FIRST_DEPTH - 1;
    stack->number = stacks->all->len;
    g_ptr_array_add(stacks->all, stack);
    return stack;
}

void stacks_give_back(struct stacks *stacks, struct stack *stack)
{
    stack->departure.kind = DEPART_NOWHERE;
    stack->has_root = false;
    stack->interrupted = NULL;
    g_ptr_array_add(stacks->unused, stack);
}

void stacks_suspend(struct stacks *stacks, struct stack *stack)
{
    g_tree_insert(stacks->suspended, GSIZE_TO_POINTER(stack->top->address), stack);
}

void stacks_resume(struct stacks *stacks, struct stack *stack)
{
    g_tree_remove(stacks->suspended, GSIZE_TO_POINTER(stack->top->address));
}

struct stack *stacks_suspended_below(const struct stacks *stacks, uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(stacks->suspended, GSIZE_TO_POINTER(address));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(stacks->suspended);
    return node ? g_tree_node_value(node) : NULL;
}

void stack_grow(struct stack *stack)
{
    size_t depth = stack->top - stack->frames;
    size_t room = 2 * (size_t)(stack->last - stack->frames + 1);
    stack->frames = g_renew(struct frame, stack->frames, room);
    stack->top = stack->frames + depth;
    stack->last = stack->frames + room - 1;
}
