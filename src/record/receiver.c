#include "record/receiver.h"

#include "record/link.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define RING_SIZE (RING_WORDS * sizeof(uint64_t))
#define MAPPED_SIZE (sizeof(struct channel) + 2 * RING_SIZE)
#define MAX_LOG (1 << 20)

static struct channel *map_channel(int memory)
{
    char *start = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (start == MAP_FAILED)
        return NULL;
    for (size_t i = 0; i < 2; i++) {
        if (mmap(start + sizeof(struct channel) + i * RING_SIZE, RING_SIZE, PROT_READ,
                 MAP_SHARED | MAP_FIXED, memory, offsetof(struct channel, ring)) == MAP_FAILED) {
            munmap(start, MAPPED_SIZE);
            return NULL;
        }
    }
    return (struct channel *)start;
}

bool receiver_init(struct receiver *receiver, unsigned wants, bool instrumenting,
                   struct endpoint *endpoint_ret, GError **error)
{
    int sockets[2];
    struct stat status;
    struct channel *channel = NULL;
    int memory = memfd_create("bandsaw", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0 || fstat(memory, &status) != 0 || ftruncate(memory, sizeof *channel) != 0 ||
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0 ||
        !(channel = map_channel(memory)) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        (void)fail(error,
                   "cannot set up %zu MB of memory to share with the program: %s; see `ulimit -a`",
                   sizeof *channel / 1000000, g_strerror(errno));
        if (channel)
            munmap(channel, MAPPED_SIZE);
        if (memory >= 0)
            close(memory);
        return false;
    }
    channel->wants = wants;
    channel->instrumenting = instrumenting;
    *receiver = (struct receiver){.channel = channel,
                                  .ring = (const uint64_t *)(channel + 1),
                                  .socket = sockets[0],
                                  .inode = status.st_ino};
    *endpoint_ret = (struct endpoint){sockets[1], memory};
    return true;
}

void receiver_deinit(struct receiver *receiver)
{
    if (!receiver->channel)
        return;
    munmap(receiver->channel, MAPPED_SIZE);
    close(receiver->socket);
    *receiver = (struct receiver){0};
}

void endpoint_close(struct endpoint endpoint)
{
    close(endpoint.socket);
    close(endpoint.memory);
}

bool receiver_look(struct receiver *receiver, GError **error)
{
    uint64_t written = channel_load(receiver->channel->written);
    if (written < receiver->written || written - receiver->consumed > RING_WORDS)
        return fail(error, "the program overwrote the memory that it shares with Bandsaw; look for "
                           "a stray write with Valgrind's Memcheck");
    receiver->written = written;
    return true;
}

const uint64_t *receiver_words(const struct receiver *receiver)
{
    return receiver->ring + receiver->consumed % RING_WORDS;
}

static void wake_collector(struct receiver *receiver)
{
    if (channel_take_flag(receiver->channel->collector_asleep))
        send(receiver->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void receiver_consume(struct receiver *receiver, size_t count)
{
    receiver->consumed += count;
    channel_store(receiver->channel->consumed, receiver->consumed);
    /* A collector that waits for room had less than WAKE_WORDS of it. */
    uint64_t room = RING_WORDS - (channel_load(receiver->channel->written) - receiver->consumed);
    if (room >= WAKE_WORDS && room < WAKE_WORDS + count)
        wake_collector(receiver);
}

void receiver_reply(struct receiver *receiver, unsigned wants, const struct hook *hooks,
                    size_t count)
{
    if (count)
        memcpy(receiver->channel->hooks, hooks, count * sizeof *hooks);
    receiver->channel->hook_count = count;
    receiver->channel->wants = wants;
    channel_store(receiver->channel->replies, ++receiver->replies);
    wake_collector(receiver);
}

void receiver_reply_with_child(struct receiver *receiver, struct endpoint endpoint)
{
    channel_store(receiver->channel->replies, ++receiver->replies);
    send_with_descriptors(receiver->socket, "", 1, (int[]){endpoint.socket, endpoint.memory}, 2);
}

bool receiver_may_sleep(struct receiver *receiver)
{
    channel_store(receiver->channel->engine_asleep, 1);
    if (channel_load(receiver->channel->written) == receiver->written)
        return true;
    channel_store(receiver->channel->engine_asleep, 0);
    return false;
}

bool receiver_listen(struct receiver *receiver, GString *log)
{
    char bytes[4096];
    ssize_t size;
    do {
        size = recv(receiver->socket, bytes, sizeof bytes, MSG_DONTWAIT);
        for (ssize_t i = 0; i < size; i++)
            if (bytes[i] && log->len < MAX_LOG)
                g_string_append_c(log, bytes[i]);
    } while (size == sizeof bytes);
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

const uint64_t *receiver_remains(const struct receiver *receiver, size_t *count_ret)
{
    const uint64_t *staging = receiver->channel->staging;
    const size_t limit = STAGING_WORDS - 2 * (size_t)RECORD_MAX_WORDS;
    uint64_t staged_at = channel_load(receiver->channel->staged_at);
    /* A death while they were being copied leaves some of them in the ring too. */
    size_t first =
        staged_at <= receiver->consumed ? MIN(receiver->consumed - staged_at, limit) : limit;
    size_t end = first;
    /* Only a record that another follows is known to be whole. */
    while (end < limit && record_words(staging[end]) && staging[end + record_words(staging[end])])
        end += record_words(staging[end]);
    *count_ret = end - first;
    return staging + first;
}
