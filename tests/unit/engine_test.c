/* The engine on invented records, watched by an analysis that writes down what it is given. */
#include "engine/engine.h"
#include "support/scene.h"

#include <inttypes.h>

#define CODE 0x400000
#define STACK 0x7000000
#define MAX_SITES 24

struct seen_access {
    uint64_t address;
    uint64_t shape;
};

static struct {
    struct engine *engine;
    GArray *words;
    uint64_t next_exit;
    GArray *accesses; /* struct seen_access */
    GString *marks;
    uint64_t kernel_bytes;
    uint64_t counted_instructions;
} rig;

static struct analysis *create(struct process *process, const struct analysis_settings *settings)
{
    struct analysis *analysis = g_new0(struct analysis, 1);
    analysis->needs = NEED_ACCESSES | NEED_RUNS | NEED_CALLS;
    return analysis;
}

static void consume(struct analysis *analysis, struct batch *batch)
{
    assert_true(batch->access_count <= BATCH_CAPACITY && batch->run_count <= BATCH_CAPACITY);
    for (uint32_t i = 0; i < batch->access_count; i++) {
        struct seen_access access = {batch->address[i], batch->shape[i]};
        if (batch->by_kernel)
            rig.kernel_bytes += shape_size(batch->shape[i]);
        else
            g_array_append_val(rig.accesses, access);
    }
    static const char *const names[] = {"enter", "leave", "jump", "stack"};
    for (const struct mark *mark = batch->marks; mark < batch->marks + batch->mark_count; mark++)
        g_string_append_printf(rig.marks, "%s@%" PRIu64 " ", names[mark->kind], mark->clock);
    rig.counted_instructions += batch->counting ? batch->end_clock - batch->start_clock : 0;
}

static void zero(struct analysis *analysis)
{
    rig.counted_instructions = 0;
}

static void destroy(struct analysis *analysis)
{
    g_free(analysis);
}

static void add_record(uint64_t id, const void *payload, size_t size)
{
    guint at = rig.words->len;
    guint length = 1 + (size + 7) / 8;
    g_array_set_size(rig.words, at + length);
    g_array_index(rig.words, uint64_t, at) = record_header(id, length);
    if (size)
        memcpy(&g_array_index(rig.words, uint64_t, at + 1), payload, size);
}

#define ADD(id, type, ...) add_record(id, &(type){__VA_ARGS__}, sizeof(type))

static enum engine_request feed(void)
{
    size_t count = rig.words->len;
    g_array_set_size(rig.words, count + RECORD_MAX_WORDS);
    enum engine_request request;
    size_t taken = engine_feed(rig.engine, (uint64_t *)rig.words->data, count, &request);
    assert_true(request != ENGINE_READ_ON || taken == count);
    g_array_set_size(rig.words, 0);
    return request;
}

/* Also makes the engine hand over its last batch. */
static void feed_all(void)
{
    add_record(EVENT_WAIT, NULL, 0);
    assert_int_equal(feed(), ENGINE_REPLY);
}

static int set_up(void **state)
{
    static const struct analysis_kind watcher = {
        .name = "watcher", .create = create, .consume = consume, .zero = zero, .destroy = destroy};
    static const struct analysis_kind *const analyses[] = {&watcher, NULL};
    static const struct engine_settings settings = {.analyses = analyses,
                                                    .triggers.collect_at_start = true};
    memset(&rig, 0, sizeof rig);
    rig.engine = engine_create(&settings);
    rig.words = g_array_new(false, true, sizeof(uint64_t));
    rig.next_exit = FIRST_EXIT;
    rig.accesses = g_array_new(false, false, sizeof(struct seen_access));
    rig.marks = g_string_new(NULL);
    ADD(EVENT_START, struct start_event, .version = STREAM_VERSION, .pid = 7);
    ADD(EVENT_INSTRUMENTATION, uint64_t, 1);
    ADD(EVENT_THREAD, struct thread_event, .number = 1, .stack_pointer = STACK);
    return 0;
}

static int tear_down(void **state)
{
    engine_destroy(rig.engine);
    g_array_unref(rig.words);
    g_array_unref(rig.accesses);
    g_string_free(rig.marks, true);
    return 0;
}

/* A block with one exit, whose instructions of one byte make one access each, if there are any. */
static uint64_t add_block(struct exit_form exit, const struct access_form *sites, uint16_t count,
                          uint16_t words)
{
    uint16_t instructions = MAX(count, 1);
    struct block_event form = {.address = CODE,
                               .instructions = instructions,
                               .accesses = count,
                               .exits = 1,
                               .words = words};
    exit.instructions = instructions;
    exit.accesses = count;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, (uint8_t *)&form, sizeof form);
    g_byte_array_append(bytes, (uint8_t *)&exit, sizeof exit);
    for (uint16_t i = 0; i < count; i++) {
        struct access_form site = sites[i];
        site.instruction = i;
        site.element_size = 1;
        g_byte_array_append(bytes, (uint8_t *)&site, sizeof site);
    }
    for (uint16_t i = 0; i < instructions; i++)
        g_byte_array_append(bytes, &(uint8_t){1}, 1);
    add_record(EVENT_BLOCK, bytes->data, bytes->len);
    return rig.next_exit++;
}

/* One instruction that goes to a computed address, and leaves the stack this deep. */
static void go(enum exit_kind kind, int64_t depth)
{
    struct exit_form exit = {.target.word = 1, .stack_pointer.word = 2, .kind = kind};
    uint64_t id = add_block(exit, NULL, 0, 3);
    add_record(id, (uint64_t[]){CODE, STACK - depth}, 2 * sizeof(uint64_t));
}

static void step(void)
{
    add_record(add_block((struct exit_form){0}, NULL, 0, 1), NULL, 0);
}

static void assert_marks(const char *expected)
{
    feed_all();
    assert_string_equal(g_strchomp(rig.marks->str), expected);
}

struct model_block {
    uint64_t id;
    uint16_t count, words;
    struct access_form sites[MAX_SITES];
};

static void invent_block(GRand *random, struct model_block *block)
{
    bool is_small = g_rand_boolean(random);
    block->count = g_rand_int_range(random, 0, is_small ? 9 : MAX_SITES);
    block->words = g_rand_int_range(random, 1, is_small ? 9 : MAX_SITES);
    for (int i = 0; i < block->count; i++) {
        struct access_form *site = &block->sites[i];
        *site = (struct access_form){
            .address = {g_rand_int_range(random, -1000, 1000),
                        g_rand_int_range(random, 0, block->words)},
            .size = g_rand_int_range(random, 1, 65),
            .flags = g_rand_boolean(random) ? ACCESS_WRITE : 0,
        };
        if (!site->address.word && g_rand_int_range(random, 0, 8) == 0)
            site->address.offset += INT64_C(1) << 40;
        if (site->address.word && g_rand_int_range(random, 0, 40) == 0) {
            site->flags |= ACCESS_GUARDED;
            site->address.offset = 0;
        }
    }
    block->id = add_block((struct exit_form){0}, block->sites, block->count, block->words);
}

static void test_runs_become_the_accesses_that_their_blocks_describe(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) expected = g_array_new(false, false, sizeof(struct seen_access));
    static struct model_block blocks[200];
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        invent_block(random, &blocks[i]);
    for (int runs = 0; runs < 20000; runs++) {
        const struct model_block *block = &blocks[g_rand_int(random) % G_N_ELEMENTS(blocks)];
        uint64_t words[MAX_SITES] = {0};
        for (int i = 1; i < block->words; i++)
            words[i] = g_rand_int_range(random, 0, 4) ? (uint64_t)g_rand_int(random) << 14 : 0;
        add_record(block->id, words + 1, (block->words - 1) * sizeof *words);
        for (const struct access_form *site = block->sites; site < block->sites + block->count;
             site++) {
            struct seen_access access = {(words[site->address.word] + site->address.offset) %
                                             ADDRESS_LIMIT,
                                         shape_make(site->size, site->flags & ACCESS_WRITE)};
            if (access.address || !(site->flags & ACCESS_GUARDED))
                g_array_append_val(expected, access);
        }
    }
    feed_all();
    assert_int_equal(rig.accesses->len, expected->len);
    assert_memory_equal(rig.accesses->data, expected->data,
                        expected->len * sizeof(struct seen_access));
}

static void test_a_fault_keeps_what_came_before_it(void **state)
{
    struct access_form sites[11];
    for (int i = 0; i < 11; i++)
        sites[i] = (struct access_form){.address.offset = 0x1000 + i, .size = 1};
    uint64_t id = add_block((struct exit_form){0}, sites, 11, 1);
    ADD(EVENT_FAULT, uint64_t, CODE + 10);
    add_record(id, NULL, 0);
    feed_all();
    assert_int_equal(rig.accesses->len, 10);
    assert_int_equal(rig.counted_instructions, 10);
}

static void test_a_return_ends_its_call(void **state)
{
    go(EXIT_CALL, 24);
    step();
    go(EXIT_RETURN, 16);
    assert_marks("stack@0 enter@0 enter@1 leave@3");
}

static void test_a_long_jump_ends_the_calls_that_it_skips(void **state)
{
    go(EXIT_CALL, 24);
    go(EXIT_CALL, 48);
    go(EXIT_CALL, 72);
    go(EXIT_JUMP, 40);
    step();
    assert_marks("stack@0 enter@0 enter@1 enter@2 enter@3 leave@4 leave@4 jump@4");
}

static void test_a_handler_has_a_stack_of_its_own(void **state)
{
    go(EXIT_CALL, 24);
    ADD(EVENT_SIGNAL, struct signal_event, CODE, STACK - 5000);
    go(EXIT_RETURN, 4992);
    step();
    add_record(EVENT_SIGNAL_RETURN, NULL, 0);
    step();
    assert_marks("stack@0 enter@0 stack@1 enter@1 leave@2 stack@3 enter@3");
}

static void test_coroutines_keep_their_calls(void **state)
{
    enum {
        OTHER = 1 << 20
    };
    go(EXIT_CALL, 24);
    go(EXIT_RETURN, OTHER);
    go(EXIT_CALL, OTHER + 8);
    go(EXIT_RETURN, 16);
    go(EXIT_CALL, 24);
    go(EXIT_RETURN, OTHER);
    step();
    assert_marks("stack@0 enter@0 enter@1 stack@2 jump@2 enter@3 stack@4 leave@4 enter@5 stack@6 "
                 "leave@6");
}

static void test_a_transfer_comes_in_pieces_that_add_up(void **state)
{
    ADD(EVENT_TRANSFER, struct transfer_event, .address = 0x1234, .size = 10000000);
    feed_all();
    assert_int_equal(rig.kernel_bytes, 10000000);
}

static void test_zero_and_toggle_choose_what_counts(void **state)
{
    step();
    feed_all();
    engine_control(rig.engine, ACTION_ZERO, NULL);
    step();
    step();
    feed_all();
    engine_control(rig.engine, ACTION_TOGGLE, NULL);
    step();
    feed_all();
    assert_int_equal(rig.counted_instructions, 2);
    assert_int_equal(engine_status(rig.engine).instructions, 4);
}

static void assert_refused(void)
{
    assert_int_equal(feed(), ENGINE_STOP);
    assert_non_null(strstr(engine_status(rig.engine).error->message, "damaged"));
}

static void test_an_unknown_exit_is_refused(void **state)
{
    add_record(FIRST_EXIT + 5, NULL, 0);
    assert_refused();
}

static void test_a_run_of_the_wrong_length_is_refused(void **state)
{
    add_record(add_block((struct exit_form){0}, NULL, 0, 3), NULL, 0);
    assert_refused();
}

static void test_an_address_outside_its_run_is_refused(void **state)
{
    add_block((struct exit_form){0}, &(struct access_form){.address.word = 2, .size = 1}, 1, 2);
    assert_refused();
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_runs_become_the_accesses_that_their_blocks_describe),
        TEST(test_a_fault_keeps_what_came_before_it),
        TEST(test_a_return_ends_its_call),
        TEST(test_a_long_jump_ends_the_calls_that_it_skips),
        TEST(test_a_handler_has_a_stack_of_its_own),
        TEST(test_coroutines_keep_their_calls),
        TEST(test_a_transfer_comes_in_pieces_that_add_up),
        TEST(test_zero_and_toggle_choose_what_counts),
        TEST(test_an_unknown_exit_is_refused),
        TEST(test_a_run_of_the_wrong_length_is_refused),
        TEST(test_an_address_outside_its_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
