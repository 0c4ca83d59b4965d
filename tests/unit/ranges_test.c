#include "base/ranges.h"

#include <glib.h>
#include <string.h>

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SPACE 128

/* `values` is 0 where nothing is set. */
static void assert_same(const struct ranges *ranges, const uint8_t *values)
{
    for (uint64_t address = 0; address < SPACE; address++) {
        const struct range *range = ranges_at(ranges, address);
        assert_int_equal(range ? range->value : 0, values[address]);
    }
    uint8_t walked[SPACE] = {0};
    for (const struct range *range = ranges_from(ranges, 0); range;
         range = ranges_from(ranges, range->end)) {
        assert_true(range->start < range->end);
        memset(walked + range->start, (int)range->value, range->end - range->start);
    }
    assert_memory_equal(walked, values, SPACE);
}

static void equals_an_array(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct ranges *ranges = ranges_create();
    uint8_t values[SPACE] = {0};
    for (int step = 0; step < 2000; step++) {
        int size = g_rand_int_range(random, 0, SPACE / 4);
        int start = g_rand_int_range(random, 0, SPACE - size);
        int other = g_rand_int_range(random, 1, SPACE - size);
        if (step % 4 == 0) {
            ranges_clear(ranges, start, start + size);
            memset(values + start, 0, size);
        } else if (step % 4 == 1) {
            ranges_copy(ranges, start, other, size);
            memmove(values + start, values + other, size);
        } else {
            ranges_set(ranges, start, start + size, other);
            memset(values + start, other, size);
        }
        assert_same(ranges, values);
    }
    ranges_destroy(ranges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(equals_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
