#include "collector/output.h"

#include "collector/arch.h"

#define MSG_DONTWAIT 0x40
#define MAX_PAYLOAD ((RECORD_MAX_WORDS - 1) * sizeof(uint64_t))

struct endpoint {
    int socket;
    int memory;
};

struct channel *channel;
uint64_t *output_cursor;

static const struct endpoint nowhere = {-1, -1};
static struct endpoint own = {-1, -1};
static struct endpoint for_child = {-1, -1};
static bool log_to_engine;

static void close_endpoint(struct endpoint *endpoint)
{
    if (endpoint->socket >= 0) {
        VG_(close)(endpoint->socket);
        VG_(close)(endpoint->memory);
    }
    *endpoint = nowhere;
}

static void adopt(struct endpoint endpoint)
{
    close_endpoint(&own);
    own = endpoint;
    if (log_to_engine)
        VG_(log_output_sink).fd = own.socket;
}

static void lose_engine(void)
{
    adopt(nowhere);
    channel->instrumenting = false;
}

void output_open(int socket, int memory, bool show_log)
{
    log_to_engine = !show_log;
    if (log_to_engine) /* a copy of standard error, which a daemon would be unable to close */
        VG_(close)(VG_(log_output_sink).fd);
    adopt((struct endpoint){VG_(safe_fd)(socket), VG_(safe_fd)(memory)});
    SysRes mapping = VG_(am_shared_mmap_file_float_valgrind)(
        sizeof *channel, VKI_PROT_READ | VKI_PROT_WRITE, own.memory, 0);
    tl_assert2(!sr_isError(mapping), "cannot map the memory shared with the engine");
    channel = (struct channel *)sr_Res(mapping);
    output_cursor = channel->staging;
}

bool output_is_open(void)
{
    return own.socket >= 0;
}

static void wake_engine(void)
{
    if (!channel_take_flag(channel->engine_asleep))
        return;
    SysRes sent = VG_(do_syscall)(__NR_sendto, own.socket, (RegWord) "", 1,
                                  VKI_MSG_NOSIGNAL | MSG_DONTWAIT, 0, 0, 0, 0);
    if (sr_isError(sent) && sr_Err(sent) != VKI_EAGAIN)
        lose_engine();
}

/* Sleeps until the engine sends something, and keeps any descriptors for a child. */
static void receive(void)
{
    char bytes[64];
    struct {
        struct vki_cmsghdr header;
        struct endpoint endpoint;
    } control = {0};
    struct vki_iovec buffer = {bytes, sizeof bytes};
    struct vki_msghdr message = {.msg_iov = &buffer,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
    SysRes received =
        VG_(do_syscall)(__NR_recvmsg, own.socket, (RegWord)&message, 0, 0, 0, 0, 0, 0);
    if (sr_isError(received) ? sr_Err(received) != VKI_EINTR : sr_Res(received) == 0)
        lose_engine();
    else if (control.header.cmsg_len == sizeof control)
        for_child = (struct endpoint){VG_(safe_fd)(control.endpoint.socket),
                                      VG_(safe_fd)(control.endpoint.memory)};
}

/* Sleeps until one of the engine's counters has reached a value. */
static void await(const uint64_t *counter, uint64_t value)
{
    while (output_is_open() && channel_load(*counter) < value) {
        channel_store(channel->collector_asleep, 1);
        wake_engine();
        if (output_is_open() && channel_load(*counter) < value)
            receive();
    }
}

/* Copies as much as fits in one piece, and returns how much that was. */
static uint64_t send_words(const uint64_t *words, uint64_t count)
{
    uint64_t written = channel->written;
    uint64_t index = written % RING_WORDS;
    count = VG_MIN(VG_MIN(count, RING_WORDS - index), WAKE_WORDS);
    if (written + count > RING_WORDS)
        await(&channel->consumed, written + count - RING_WORDS);
    arch_copy_words(channel->ring + index, words, count);
    channel_store(channel->written, written + count);
    if (written + count - channel_load(channel->consumed) >= WAKE_WORDS)
        wake_engine();
    return count;
}

void output_flush(void)
{
    for (const uint64_t *next = channel->staging; next < output_cursor && output_is_open();)
        next += send_words(next, output_cursor - next);
    /* Until the staging area is clean, no position in the stream is that of its contents. */
    channel_store(channel->staged_at, UINT64_MAX);
    arch_zero_words(channel->staging, output_cursor - channel->staging);
    channel_store(channel->staged_at, channel->written);
    output_cursor = channel->staging;
}

void *output_reserve(enum event_kind kind, size_t size)
{
    tl_assert(size <= MAX_PAYLOAD);
    if (output_cursor > channel->staging + FLUSH_WORDS)
        output_flush();
    uint64_t *record = output_cursor;
    uint64_t words = 1 + (size + sizeof *record - 1) / sizeof *record;
    record[0] = record_header(kind, words);
    output_cursor += words;
    return record + 1;
}

void output_event(enum event_kind kind, const void *payload, size_t size, const char *text)
{
    size_t length = text ? VG_(strnlen)(text, MAX_PAYLOAD - size - 1) : 0;
    char *record = output_reserve(kind, size + length + (text != NULL));
    VG_(memcpy)(record, payload, size);
    VG_(memcpy)(record + size, text, length);
}

void output_word_event(enum event_kind kind, uint64_t word)
{
    output_event(kind, &word, sizeof word, NULL);
}

void output_await_reply(void)
{
    uint64_t replies = channel_load(channel->replies);
    output_flush();
    await(&channel->replies, replies + 1);
}

void output_cut_last_run(uint64_t address)
{
    uint64_t *last = channel->staging;
    while (last < output_cursor && last + record_words(*last) < output_cursor)
        last += record_words(*last);
    if (record_id(*last) >= FIRST_EXIT) {
        VG_(memmove)(last + 2, last, record_words(*last) * sizeof *last);
        last[0] = record_header(EVENT_FAULT, 2);
        last[1] = address;
        output_cursor += 2;
    }
    output_flush();
}

void output_before_fork(void)
{
    close_endpoint(&for_child);
    output_event(EVENT_FORK, NULL, 0, NULL);
    output_await_reply();
    while (output_is_open() && for_child.socket < 0)
        receive();
}

void output_after_fork(bool is_child)
{
    if (!is_child) {
        close_endpoint(&for_child);
        return;
    }
    adopt(for_child);
    for_child = nowhere;
    /* Without an engine, the child stages into memory of its own. */
    UInt sharing = output_is_open() ? VKI_MAP_SHARED : VKI_MAP_PRIVATE | VKI_MAP_ANONYMOUS;
    SysRes mapping = VG_(do_syscall)(__NR_mmap, (RegWord)channel, sizeof *channel,
                                     VKI_PROT_READ | VKI_PROT_WRITE, sharing | VKI_MAP_FIXED,
                                     own.memory, 0, 0, 0);
    tl_assert2(!sr_isError(mapping), "cannot map the memory shared with the engine");
}

const char *output_before_exec(void)
{
    static char option[sizeof OPTION_CHANNEL + 24];
    VG_(fcntl)(own.socket, VKI_F_SETFD, 0);
    VG_(fcntl)(own.memory, VKI_F_SETFD, 0);
    VG_(sprintf)(option, OPTION_CHANNEL "%d,%d", own.socket, own.memory);
    return option;
}
