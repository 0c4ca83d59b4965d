/* The engine's end of a channel (stream/channel.h). The program can write to all of the shared
 * memory, so the receiver keeps its own copy of what it needs and checks the rest. */
#pragma once

#include "record/launcher.h"
#include "stream/channel.h"

#include <sys/types.h>

typedef struct receiver {
    struct channel *channel;
    const uint64_t *ring; /* mapped twice in a row, so that no record wraps */
    int socket;
    ino_t inode; /* of the shared memory */
    uint64_t consumed;
    uint64_t written; /* as of the last receiver_look() */
    uint64_t replies;
} Receiver;

/* Makes a channel. The caller passes on the other end, and closes it. */
bool receiver_init(struct receiver *receiver, unsigned wants, bool instrumenting,
                   struct endpoint *endpoint_ret, GError **error);
/* Does nothing to a zeroed receiver. */
void receiver_deinit(struct receiver *receiver);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receiver, receiver_deinit)
void endpoint_close(struct endpoint endpoint);

/* Updates `written`. */
bool receiver_look(struct receiver *receiver, GError **error);
/* The first of `written - consumed` words. */
const uint64_t *receiver_words(const struct receiver *receiver);
void receiver_consume(struct receiver *receiver, size_t count);

void receiver_reply(struct receiver *receiver, unsigned wants, const struct hook *hooks,
                    size_t count);
void receiver_reply_with_child(struct receiver *receiver, struct endpoint endpoint);

/* Asks to be woken through the socket. False if more has been written, and there is no need. */
bool receiver_may_sleep(struct receiver *receiver);
/* Empties the socket, appends Valgrind's messages to `log`, and is false at its end. */
bool receiver_listen(struct receiver *receiver, GString *log);

/* Once the process is dead and the ring is drained: the whole records that it had only staged. */
const uint64_t *receiver_remains(const struct receiver *receiver, size_t *count_ret);
