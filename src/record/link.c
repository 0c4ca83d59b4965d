#include "record/link.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define HEADER_SIZE offsetof(struct message, text)

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(2 * sizeof(int))];
};

bool link_create(int ends[2], GError **error)
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ||
           fail(error, "cannot make a socket: %s", g_strerror(errno));
}

bool send_with_descriptors(int socket, const void *bytes, size_t size, const int *descriptors,
                           size_t count)
{
    union descriptor_space space = {.bytes = ""};
    space.header.cmsg_len = CMSG_LEN(count * sizeof(int));
    space.header.cmsg_level = SOL_SOCKET;
    space.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&space.header), descriptors, count * sizeof(int));
    struct msghdr header = {.msg_iov = &(struct iovec){(void *)bytes, size},
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) >= 0;
}

bool link_send(int link, enum message_kind kind, uint32_t pid, uint64_t value, const char *text)
{
    struct message message = {.kind = kind, .pid = pid, .value = value};
    g_strlcpy(message.text, text ?: "", sizeof message.text);
    size_t size = HEADER_SIZE + strlen(message.text);
    return TEMP_FAILURE_RETRY(send(link, &message, size, MSG_NOSIGNAL)) >= 0;
}

bool link_send_child(int link, int child_link)
{
    return send_with_descriptors(link, &(struct message){.kind = REPORT_CHILD}, HEADER_SIZE,
                                 &child_link, 1);
}

bool link_receive(int link, struct message *message, int *descriptor_ret)
{
    union descriptor_space space = {.bytes = ""};
    struct msghdr header = {.msg_iov = &(struct iovec){message, sizeof *message - 1},
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = descriptor_ret ? CMSG_LEN(sizeof(int)) : 0};
    ssize_t size;
    /* A peer that left orders unread causes one reset, ahead of its own last messages. */
    while ((size = recvmsg(link, &header, MSG_CMSG_CLOEXEC)) < 0)
        if (errno != EINTR && errno != ECONNRESET)
            return false;
    if (size < (ssize_t)HEADER_SIZE)
        return false;
    message->text[size - HEADER_SIZE] = '\0';
    if (descriptor_ret) {
        *descriptor_ret = -1;
        if (space.header.cmsg_len == CMSG_LEN(sizeof(int)))
            memcpy(descriptor_ret, CMSG_DATA(&space.header), sizeof(int));
    }
    return true;
}
