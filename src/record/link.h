/* The messages between the supervisor and each engine, and between `bandsaw control` and the
 * supervisor. They travel whole, over sequenced-packet sockets. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum message_kind {
    /* Orders. An engine first takes all that its process has sent, and answers REPORT_DONE. */
    ORDER_ZERO,
    ORDER_DUMP, /* the text is the label */
    ORDER_TOGGLE,
    ORDER_START,
    ORDER_STOP,
    ORDER_SNAPSHOT, /* to the path in the text; the engine then waits for its next order */
    /* Orders that only the supervisor gives. */
    ORDER_RESUME,
    ORDER_FINISH, /* save, and let the process go */
    ORDER_QUIT,   /* let it go and save nothing */
    ORDER_KILL,   /* kill it, and save as after any death */

    REPORT_STATUS,   /* the value counts instructions since the last one; the text is the command */
    REPORT_CHILD,    /* comes with the link of a new engine */
    REPORT_NOTICE,   /* the text is for the user */
    REPORT_FAULT,    /* likewise, of a failure of the collector that leaves a profile to save */
    REPORT_DONE,     /* the text is empty, or says why the order failed */
    REPORT_SAVING,   /* the process is no longer recorded; the value is 1 if no more is wanted */
    REPORT_FINISHED, /* the last; the text is empty, or says why the recording failed */
};

struct message {
    uint32_t kind;
    uint32_t pid; /* of the recorded process */
    uint64_t value;
    char text[2 * PATH_MAX];
};

bool link_create(int ends[2], GError **error);

/* The text, which may be null, is cut to fit. These are false if the other side has gone. */
bool link_send(int link, enum message_kind kind, uint32_t pid, uint64_t value, const char *text);
bool link_send_child(int link, int child_link);
/* Waits for a message. The descriptor that comes with it, or -1, goes to `descriptor_ret`. */
bool link_receive(int link, struct message *message, int *descriptor_ret);

/* For any Unix socket: sends bytes along with up to two descriptors. */
bool send_with_descriptors(int socket, const void *bytes, size_t size, const int *descriptors,
                           size_t count);
