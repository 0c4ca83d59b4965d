#include "analyses/flow/shadow.h"
#include "support/scene.h"

#include <string.h>

#define PAGE ((int)PAGE_BYTES)
#define PAGES 12
#define SPACE (PAGES * PAGE)
/* The space lies across two leaves, of which only the first is in the flat table. */
#define BASE (LOW_LIMIT - SPACE / 2)
#define VALUES 100
#define AGENTS 6
#define UNMAPPED (VALUES - 1)

struct naive_byte {
    uint8_t value, origin;
    bool is_mapped, is_shared;
};

/* Bytes by value, agent, direction, and whether they were counted. */
struct meetings {
    uint64_t bytes[VALUES][AGENTS][2][2];
    bool keeps_last_write;
};

struct pair {
    struct shadow shadow;
    struct meetings found, expected;
    struct naive_byte bytes[SPACE];
    GRand *random;
};

/* A write leaves its agent, and agent 1 changes what it reads unless only the last write is
 * to be kept. */
static uint32_t meet(void *context, uint32_t value, uint32_t action, uint32_t bytes)
{
    struct meetings *meetings = context;
    uint32_t agent = action % (1U << AGENT_BITS);
    bool is_write = action & ACTION_WRITE;
    if (!is_write || !meetings->keeps_last_write)
        meetings->bytes[value][agent][is_write][!!(action & ACTION_COUNTED)] += bytes;
    if (is_write)
        return agent;
    return agent == 1 && value < 40 && !meetings->keeps_last_write ? value + 40 : value;
}

static int pick(struct pair *pair, int limit)
{
    return g_rand_int_range(pair->random, 0, limit);
}

static void act_naively(struct pair *pair, int start, int size, uint32_t action)
{
    for (struct naive_byte *byte = &pair->bytes[start]; size--; byte++) {
        uint32_t next = meet(&pair->expected, byte->value, action, 1);
        byte->value = byte->is_shared ? byte->value : next;
    }
}

/* A batch keeps to a few words, so that it repeats itself. */
static void run_a_batch(struct pair *pair)
{
    static uint64_t addresses[BATCH_CAPACITY + BATCH_SLACK];
    static uint16_t shapes[BATCH_CAPACITY + BATCH_SLACK];
    static uint32_t agents[BATCH_CAPACITY + BATCH_SLACK];
    struct batch batch = {.counting = pick(pair, 4), .address = addresses, .shape = shapes};
    int count = pick(pair, 600), window = pick(pair, SPACE - 2 * PAGE), span = 8 << pick(pair, 9);
    for (int i = 0; i < count; i++) {
        int size = pick(pair, 500) ? 1 << pick(pair, 5) : 1 + pick(pair, PAGE);
        int start = (window + pick(pair, span)) & (pick(pair, 10) ? -size : -1);
        bool is_write = !pick(pair, 3);
        addresses[i] = BASE + start;
        shapes[i] = shape_make(size, is_write);
        agents[i] = 1 + pick(pair, AGENTS - 1);
        act_naively(pair, start, size,
                    agents[i] | (is_write ? ACTION_WRITE : 0) |
                        (batch.counting ? ACTION_COUNTED : 0));
    }
    int middle = pick(pair, count + 1);
    shadow_follow(&pair->shadow, &batch, agents, 0, middle);
    shadow_follow(&pair->shadow, &batch, agents, middle, count);
}

static void move(struct pair *pair, int to, int from, int size)
{
    struct change change = {CHANGE_MOVE, .address = BASE + to, .source = BASE + from, .size = size};
    shadow_change(&pair->shadow, &change, 0);
    memcpy(&pair->bytes[to], &pair->bytes[from], size * sizeof *pair->bytes);
    for (int i = from; i < from + size; i++)
        pair->bytes[i].value = pair->bytes[i].origin;
}

static void change_mappings(struct pair *pair)
{
    int size = (1 + pick(pair, 3)) * PAGE, kind = pick(pair, 8);
    int start = pick(pair, PAGES - 3) * PAGE, other = pick(pair, PAGES - 3) * PAGE;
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
    for (struct naive_byte *byte = pair->bytes; byte < pair->bytes + (size_t)SPACE; byte++) {
        if (byte->is_mapped && !byte->is_shared)
            byte->origin = value;
        byte->value = byte->origin;
    }
}

static void compare_with_byte_map(uint32_t patterns, bool keeps_last_write)
{
    g_autofree struct pair *pair = g_new0(struct pair, 1);
    shadow_init(&pair->shadow, patterns, UNMAPPED, meet, &pair->found);
    pair->shadow.keeps_last_write = keeps_last_write;
    pair->found.keeps_last_write = pair->expected.keeps_last_write = keeps_last_write;
    pair->random = g_rand_new_with_seed(2);
    for (int i = 0; i < SPACE; i++)
        pair->bytes[i] = (struct naive_byte){.value = UNMAPPED, .origin = UNMAPPED};
    for (int step = 1; step <= 1500; step++) {
        run_a_batch(pair);
        if (step % 10 == 0)
            change_mappings(pair);
        if (step % 400 == 0)
            reset(pair, 30 + step / 400);
        if (step % 100 == 0) {
            shadow_act(&pair->shadow, BASE, SPACE, 0);
            act_naively(pair, 0, SPACE, 0);
            shadow_collect(&pair->shadow, NULL, NULL);
            assert_memory_equal(&pair->found, &pair->expected, sizeof pair->found);
        }
    }
    g_rand_free(pair->random);
    shadow_deinit(&pair->shadow);
}

static void equals_a_byte_map(void **state)
{
    compare_with_byte_map(SHADOW_PATTERNS, false);
    compare_with_byte_map(SHADOW_PATTERNS, true);
}

static void equals_a_byte_map_when_patterns_run_out(void **state)
{
    compare_with_byte_map(256, false);
    compare_with_byte_map(256, true);
}

static void count_bytes(void *bytes_by_value, uint32_t value, uint32_t bytes)
{
    ((uint64_t *)bytes_by_value)[value] += bytes;
}

static void a_terabyte_costs_what_is_changed(void **state)
{
    const uint64_t size = UINT64_C(1) << 40, start = ADDRESS_LIMIT - size;
    g_autofree struct meetings *meetings = g_new0(struct meetings, 1);
    struct shadow shadow;
    shadow_init(&shadow, 256, UNMAPPED, meet, meetings);
    shadow_change(&shadow, &(struct change){CHANGE_MAP, .address = start, .size = size}, 50);
    shadow_act(&shadow, start + size / 4, SPACE, 2);
    shadow_act(&shadow, start + size / 2 + 1, 10, ACTION_WRITE | 2);
    shadow_act(&shadow, ADDRESS_LIMIT - 4, 8, ACTION_WRITE | 3);

    uint64_t bytes[VALUES] = {0};
    shadow_visit(&shadow, start, size, count_bytes, bytes);
    assert_int_equal(bytes[2], 10);
    assert_int_equal(bytes[3], 4);
    assert_int_equal(bytes[50], 2 * PAGE - 14);
    shadow_deinit(&shadow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_a_byte_map),
        cmocka_unit_test(equals_a_byte_map_when_patterns_run_out),
        cmocka_unit_test(a_terabyte_costs_what_is_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
