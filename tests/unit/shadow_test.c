#include "analyses/flow/shadow.h"
#include "support/scene.h"

#include <string.h>

#define PAGES 160
#define SPACE (PAGES * (int)SHADOW_PAGE)
/* The space lies across two leaves of the page table. */
#define BASE (3 * SHADOW_PAGE * SHADOW_LEAF_PAGES - SPACE / 2)
#define UNMAPPED 99

struct naive_byte {
    uint8_t value, origin;
    bool is_mapped, is_shared;
};

struct pair {
    struct shadow shadow;
    struct naive_byte bytes[SPACE];
    GRand *random;
};

static int pick(struct pair *pair, int limit)
{
    return g_rand_int_range(pair->random, 0, limit);
}

static void assert_same(struct pair *pair, int start, int size)
{
    struct shadow_spot spot;
    if (shadow_locate(&pair->shadow, BASE + start, size, &spot)) {
        bool is_even = true;
        for (int i = 0; i < size; i++)
            is_even &= pair->bytes[start + i].value == pair->bytes[start].value;
        assert_int_equal(*spot.first, pair->bytes[start].value);
        assert_int_equal(shadow_spot_holds(&spot, *spot.first), is_even);
    }
    for (int end = start + size; start < end;) {
        uint32_t value, run = shadow_run(&pair->shadow, BASE + start, end - start, &value);
        assert_in_range(run, 1, end - start);
        for (; run; run--, start++)
            if (pair->bytes[start].value != value)
                fail_msg("byte %d is %u, not %u", start, value, pair->bytes[start].value);
    }
}

static void store(struct pair *pair, int start, int size, uint8_t value)
{
    struct shadow_spot spot;
    if (!shadow_locate(&pair->shadow, BASE + start, size, &spot) ||
        !shadow_spot_store(&spot, value))
        shadow_fill(&pair->shadow, BASE + start, size, value);
    for (int i = start; i < start + size; i++)
        if (!pair->bytes[i].is_shared)
            pair->bytes[i].value = value;
}

/* Pages differ in the smallest size that they are written in. */
static void access_somewhere(struct pair *pair)
{
    int page = pick(pair, PAGES - 1), unit = 1 << page % 5;
    int size = unit * (1 + pick(pair, pick(pair, 50) ? 4 : (int)SHADOW_PAGE / unit));
    int start = page * (int)SHADOW_PAGE + unit * pick(pair, (int)SHADOW_PAGE / unit);
    if (pick(pair, 2))
        store(pair, start, size, 1 + pick(pair, 3));
    else
        assert_same(pair, start + !pick(pair, 8), size);
}

static void sweep_a_page(struct pair *pair)
{
    int start = pick(pair, PAGES) * (int)SHADOW_PAGE, size = 1 << pick(pair, 13);
    int stripe = 1 << pick(pair, 13);
    for (int offset = 0; offset < (int)SHADOW_PAGE; offset += size)
        store(pair, start + offset, size, 4 + offset / stripe % 2);
}

static void move(struct pair *pair, int to, int from, int size)
{
    shadow_change(
        &pair->shadow,
        &(struct change){CHANGE_MOVE, .address = BASE + to, .source = BASE + from, .size = size},
        0);
    memcpy(&pair->bytes[to], &pair->bytes[from], size * sizeof *pair->bytes);
    for (int i = from; i < from + size; i++)
        pair->bytes[i].value = pair->bytes[i].origin;
}

static void change_mappings(struct pair *pair)
{
    int size = (1 + pick(pair, 8)) * (int)SHADOW_PAGE, kind = pick(pair, 8);
    int start = pick(pair, PAGES - 8) * (int)SHADOW_PAGE;
    int other = pick(pair, PAGES - 8) * (int)SHADOW_PAGE;
    uint8_t value = 10 + pick(pair, 10);
    if (kind == 0) {
        if (abs(other - start) >= size)
            move(pair, other, start, size);
        return;
    }
    if (kind > 1 && pick(pair, 2) && !pair->bytes[start].is_shared &&
        !pair->bytes[start + size - 1].is_shared) {
        start += pick(pair, 2000);
        size -= 2000;
    }
    struct naive_byte fresh = {value, value, true, kind == 1};
    if (kind == 2)
        fresh = (struct naive_byte){.value = UNMAPPED, .origin = UNMAPPED};
    struct change change = {fresh.is_mapped ? CHANGE_MAP : CHANGE_UNMAP, .address = BASE + start,
                            .size = size, .is_shared = fresh.is_shared};
    shadow_change(&pair->shadow, &change, value);
    for (int i = start; i < start + size; i++)
        pair->bytes[i] = fresh;
}

static void reset(struct pair *pair, uint8_t value)
{
    shadow_change(&pair->shadow, &(struct change){.kind = CHANGE_GAP}, value);
    for (struct naive_byte *byte = pair->bytes; byte < pair->bytes + SPACE; byte++) {
        if (byte->is_mapped && !byte->is_shared)
            byte->origin = value;
        byte->value = byte->origin;
    }
}

static void equals_a_byte_map(void **state)
{
    g_autofree struct pair *pair = g_new(struct pair, 1);
    shadow_init(&pair->shadow, UNMAPPED);
    pair->random = g_rand_new_with_seed(2);
    for (int i = 0; i < SPACE; i++)
        pair->bytes[i] = (struct naive_byte){.value = UNMAPPED, .origin = UNMAPPED};
    for (int step = 1; step <= 200000; step++) {
        access_somewhere(pair);
        shadow_tidy(&pair->shadow, 100);
        if (step % 100 == 0)
            sweep_a_page(pair);
        if (step % 400 == 0)
            change_mappings(pair);
        if (step % 10000 == 0)
            assert_same(pair, 0, SPACE);
        if (step % 70000 == 0)
            reset(pair, 50 + step / 70000);
    }
    g_rand_free(pair->random);
    shadow_deinit(&pair->shadow);
}

static void pages_filled_by_bytes_become_coarse_again(void **state)
{
    struct shadow shadow;
    shadow_init(&shadow, UNMAPPED);
    for (int i = 0; i < SPACE; i++) {
        /* The first page has another writer for each word. */
        shadow_fill(&shadow, BASE + i, 1, i < (int)SHADOW_PAGE ? i / 8 : 1);
        shadow_tidy(&shadow, 1);
    }
    assert_int_equal(*shadow_page(&shadow, BASE) & SHADOW_SHIFT, 3);
    assert_int_equal(*shadow_page(&shadow, BASE + SHADOW_PAGE) & SHADOW_SHIFT, SHADOW_COARSEST);
    shadow_deinit(&shadow);
}

static void a_terabyte_costs_what_is_touched(void **state)
{
    const uint64_t size = UINT64_C(1) << 40, start = ADDRESS_LIMIT - size;
    struct shadow shadow;
    shadow_init(&shadow, UNMAPPED);
    shadow_change(&shadow, &(struct change){CHANGE_MAP, .address = start, .size = size}, 1);
    shadow_fill(&shadow, start + size / 2, 8, 2);
    shadow_fill(&shadow, ADDRESS_LIMIT - 4, 8, 3);
    assert_int_equal(shadow.leaf_numbers->len, 3);
    uint32_t value;
    assert_int_equal(shadow_run(&shadow, start + size / 2 + 4, 8, &value), 4);
    assert_int_equal(value, 2);
    assert_int_equal(shadow_run(&shadow, start + size / 4, 8, &value), 8);
    assert_int_equal(value, 1);
    shadow_deinit(&shadow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_a_byte_map),
        cmocka_unit_test(pages_filled_by_bytes_become_coarse_again),
        cmocka_unit_test(a_terabyte_costs_what_is_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
