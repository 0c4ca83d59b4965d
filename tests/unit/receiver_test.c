/* The test plays the collector, through the receiver's own mapping of the channel. */
#include "record/receiver.h"

#include "record/core_log.h"

#include <sys/socket.h>

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct receiver receiver;
static struct endpoint collector;

static int open_channel(void **state)
{
    return !receiver_init(&receiver, 0, true, &collector, NULL);
}

static int close_channel(void **state)
{
    receiver_deinit(&receiver);
    endpoint_close(collector);
    return 0;
}

static void write_up_to(uint64_t position)
{
    receiver.channel->written = position;
    assert_true(receiver_look(&receiver, NULL));
}

static bool was_woken(void)
{
    char byte;
    return recv(collector.socket, &byte, 1, MSG_DONTWAIT) == 1;
}

static void words_are_contiguous_across_the_end(void **state)
{
    write_up_to(RING_WORDS - 1);
    receiver_consume(&receiver, RING_WORDS - 1);
    receiver.channel->ring[RING_WORDS - 1] = 1;
    receiver.channel->ring[0] = 2;
    write_up_to(RING_WORDS + 1);
    assert_memory_equal(receiver_words(&receiver), ((uint64_t[]){1, 2}), 2 * sizeof(uint64_t));
}

static void impossible_positions_are_refused(void **state)
{
    write_up_to(10);
    static const uint64_t positions[] = {9, RING_WORDS + 1, UINT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(positions); i++) {
        receiver.channel->written = positions[i];
        assert_false(receiver_look(&receiver, NULL));
    }
}

static void the_collector_sleeps_until_there_is_room(void **state)
{
    write_up_to(RING_WORDS);
    receiver.channel->collector_asleep = 1;
    receiver_consume(&receiver, WAKE_WORDS - 1);
    assert_false(was_woken());
    receiver_consume(&receiver, 1);
    assert_true(was_woken());
}

static void the_engine_does_not_sleep_on_unseen_words(void **state)
{
    receiver.channel->written = 1;
    assert_false(receiver_may_sleep(&receiver));
    write_up_to(1);
    assert_true(receiver_may_sleep(&receiver));
}

static void remains_lack_the_last_record_and_what_was_sent(void **state)
{
    uint64_t *staging = receiver.channel->staging;
    staging[0] = record_header(FIRST_EXIT, 2);
    staging[2] = record_header(FIRST_EXIT, 3);
    staging[5] = record_header(FIRST_EXIT, 4);
    size_t count;
    assert_ptr_equal(receiver_remains(&receiver, &count), staging);
    assert_int_equal(count, 5);

    write_up_to(3);
    receiver_consume(&receiver, 2);
    assert_ptr_equal(receiver_remains(&receiver, &count), staging + 2);
    assert_int_equal(count, 3);

    receiver.channel->staged_at = UINT64_MAX;
    receiver_remains(&receiver, &count);
    assert_int_equal(count, 0);
}

static void only_whole_lines_that_matter_become_notices(void **state)
{
    static const char first[] = "==7== Process terminating\n\0vex: a.c:1 (f): Asser";
    static const char second[] = "\0tion `0' failed.\n";
    g_autoptr(GString) log = g_string_new(NULL);
    struct core_notice notice;
    send(collector.socket, first, sizeof first, 0);
    assert_true(receiver_listen(&receiver, log));
    assert_false(core_log_next(log, &notice));

    send(collector.socket, second, sizeof second, 0);
    assert_true(receiver_listen(&receiver, log));
    assert_true(core_log_next(log, &notice));
    g_autofree char *text = notice.text;
    assert_string_equal(text, "the collector failed (vex: a.c:1 (f): Assertion `0' failed.)");
    assert_true(notice.is_fault);

    shutdown(collector.socket, SHUT_WR);
    assert_false(receiver_listen(&receiver, log));
}

#define CHANNEL_TEST(test) cmocka_unit_test_setup_teardown(test, open_channel, close_channel)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHANNEL_TEST(words_are_contiguous_across_the_end),
        CHANNEL_TEST(impossible_positions_are_refused),
        CHANNEL_TEST(the_collector_sleeps_until_there_is_room),
        CHANNEL_TEST(the_engine_does_not_sleep_on_unseen_words),
        CHANNEL_TEST(remains_lack_the_last_record_and_what_was_sent),
        CHANNEL_TEST(only_whole_lines_that_matter_become_notices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
