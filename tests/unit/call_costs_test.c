/* Random calls, returns, stack switches, toggles and zeroes against a model that charges each unit
 * of cost to every open call as it arises. */
#include "analyses/call_costs.h"

#include "support/scene.h"

#include <string.h>

#define WIDTH 2
#define STACKS 4
#define FUNCTIONS 5
#define EXITS 4
#define DEPTH 70

struct totals {
    uint64_t calls;
    uint64_t costs[2 * WIDTH];
};

struct model {
    struct {
        uint32_t exit, callee;
    } frames[STACKS][DEPTH];
    int depths[STACKS];
    int stack;
    struct totals arcs[EXITS][FUNCTIONS + 1];
};

static void model_spend(struct model *model, const uint64_t cost[WIDTH])
{
    bool is_active[FUNCTIONS + 1] = {0};
    for (int depth = 0; depth < model->depths[model->stack]; depth++) {
        uint32_t callee = model->frames[model->stack][depth].callee;
        struct totals *arc = &model->arcs[model->frames[model->stack][depth].exit][callee];
        for (int i = 0; i < WIDTH; i++)
            arc->costs[is_active[callee] * WIDTH + i] += cost[i];
        is_active[callee] = true;
    }
}

static struct mark model_step(struct model *model, GRand *random, bool counting)
{
    int choice = g_rand_int_range(random, 0, 20);
    int *depth = &model->depths[model->stack];
    if (choice < 2) {
        model->stack = g_rand_int_range(random, 0, STACKS);
        return (struct mark){.kind = MARK_STACK, .address = model->stack};
    }
    if (choice < 11 && *depth < DEPTH) {
        struct mark mark = {.kind = MARK_ENTER,
                            .exit = g_rand_int_range(random, 0, EXITS),
                            .function = g_rand_int_range(random, 1, FUNCTIONS + 1)};
        model->frames[model->stack][*depth].exit = mark.exit;
        model->frames[model->stack][(*depth)++].callee = mark.function;
        model->arcs[mark.exit][mark.function].calls += counting;
        return mark;
    }
    *depth -= *depth > 0;
    return (struct mark){.kind = MARK_LEAVE};
}

static void collect(const struct call_arc *arc, void *context)
{
    struct totals *totals = &((struct model *)context)->arcs[arc->exit][arc->callee];
    totals->calls += arc->calls;
    memcpy(totals->costs, arc->costs, sizeof totals->costs);
}

static void agrees_with_the_model(void **state)
{
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct model model = {0};
        struct call_costs costs;
        call_costs_init(&costs, WIDTH);
        uint64_t now[WIDTH] = {0};
        bool counting = true;
        for (int step = 0; step < 10000; step++) {
            uint64_t cost[WIDTH] = {counting * g_rand_int_range(random, 0, 9), counting};
            model_spend(&model, cost);
            for (int i = 0; i < WIDTH; i++)
                now[i] += cost[i];
            struct mark mark = model_step(&model, random, counting);
            call_costs_mark(&costs, WIDTH, &mark, counting, now);

            int choice = g_rand_int_range(random, 0, 200);
            counting ^= choice < 5;
            if (choice == 5) {
                call_costs_zero(&costs, now);
                memset(model.arcs, 0, sizeof model.arcs);
            } else if (choice < 10) {
                struct model found = {0};
                call_costs_visit(&costs, now, collect, &found);
                assert_memory_equal(found.arcs, model.arcs, sizeof model.arcs);
            }
        }
        call_costs_deinit(&costs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
