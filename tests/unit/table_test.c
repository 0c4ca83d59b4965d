#include "views/table.h"

#include "support/scene.h"

#define KEYS 700
#define DETAILS 3

enum {
    KEY,
    DETAIL,
    AMOUNT,
    LEAST
};

static const struct column columns[] = {
    [KEY] = {"key", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [DETAIL] = {"detail", NULL, COLUMN_INTEGER, .role = ROLE_DETAIL},
    [AMOUNT] = {"amount", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [LEAST] = {"least", NULL, COLUMN_INTEGER, .role = ROLE_MINIMUM},
};

struct model {
    int64_t sum, by_detail[DETAILS];
    int64_t least; /* 0 if the key has no facts */
};

static size_t add_facts(struct table *table, GRand *random, struct model *models)
{
    size_t keys = 0;
    for (int left = g_rand_int_range(random, 1, 5000); left > 0; left--) {
        int key = g_rand_int_range(random, 0, KEYS), detail = g_rand_int_range(random, 0, DETAILS);
        int amount = g_rand_int_range(random, 0, 9), value = g_rand_int_range(random, 1, 99);
        table_add(table, (union cell[]){{key}, {detail}, {amount}, {value}});
        struct model *model = &models[key];
        keys += !model->least;
        model->sum += amount;
        model->by_detail[detail] += amount;
        model->least = model->least ? MIN(model->least, value) : value;
    }
    return keys;
}

static void rows_agree_with_an_array(void **state)
{
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
        struct model models[KEYS] = {0};
        size_t keys = add_facts(table, random, models);
        assert_true(table_sort(table, NULL, NULL));
        assert_int_equal(table->row_count, keys);
        for (size_t i = 0; i < keys; i++) {
            const union cell *row = table_row(table, i), *above = table_row(table, i - (i > 0));
            const struct model *model = &models[row[KEY].number];
            assert_int_equal(row[AMOUNT].number, model->sum);
            assert_int_equal(row[LEAST].number, model->least);
            for (int detail = 0; detail < DETAILS; detail++)
                assert_true(model->by_detail[row[DETAIL].number] >= model->by_detail[detail]);
            assert_true(
                i == 0 || above[AMOUNT].number > model->sum ||
                (above[AMOUNT].number == model->sum && above[KEY].number < row[KEY].number));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_agree_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
