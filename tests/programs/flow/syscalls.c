/* System calls that transfer all, part or none of what they are offered. */
#include "probe.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>

#define MEGABYTE (1 << 20)
#define PIPE_SIZE 65536

static const char message[100];
static int ends[2];

static void new_pipe(int flags)
{
    CHECK(pipe2(ends, flags) == 0 && fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE) == PIPE_SIZE);
}

static void send_message(int unused)
{
    CHECK(write(ends[1], message, sizeof message) == sizeof message);
}

static void reads(char *p)
{
    FILL(p, 3000); /* @before-read */
    new_pipe(0);
    send_message(0);
    CHECK(read(ends[0], p, 1000) == 100); /* @read */
    SCAN(p, 1000);                        /* @short-read */

    CHECK(read(-1, p + 1000, 1000) == -1);
    SCAN(p + 1000, 1000); /* @failed-read */

    send_message(0);
    struct iovec parts[] = {{p + 2000, 60}, {p + 2100, 60}, {p + 2200, 60}};
    CHECK(readv(ends[0], parts, 3) == 100); /* @readv */
    SCAN(p + 2000, 300);                    /* @short-readv */
}

static void writes(void)
{
    char *p = fresh(MEGABYTE);
    FILL(p, MEGABYTE); /* @for-write */
    new_pipe(O_NONBLOCK);
    CHECK(write(ends[1], p, MEGABYTE) == PIPE_SIZE); /* @write */

    p = fresh(PAGE);
    FILL(p, PAGE); /* @for-full-pipe */
    CHECK(write(ends[1], p, PAGE) == -1);

    p = fresh(3 * PIPE_SIZE);
    FILL(p, 3 * PIPE_SIZE); /* @for-writev */
    new_pipe(O_NONBLOCK);
    struct iovec parts[] = {{p, PAGE}, {p + PIPE_SIZE, PIPE_SIZE}, {p + 2 * PIPE_SIZE, PAGE}};
    CHECK(writev(ends[1], parts, 3) == PIPE_SIZE); /* @writev */
}

static void sockets(char *p)
{
    FILL(p, 3000); /* @before-receive */
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    send_message(0);
    CHECK(recv(ends[0], p, 1000, 0) == 100); /* @recv */
    SCAN(p, 1000);                           /* @short-recv */

    send_message(0);
    CHECK(recv(ends[0], p + 1000, 30, MSG_TRUNC) == 100); /* @recv-truncating */
    SCAN(p + 1000, 1000);                                 /* @truncated-recv */

    send_message(0);
    struct iovec parts[] = {{p + 2000, 60}, {p + 2100, 60}};
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = 2};
    CHECK(recvmsg(ends[0], &header, 0) == 100); /* @recvmsg */
    SCAN(p + 2000, 1000);                       /* @short-recvmsg */
}

static void files(char *p)
{
    FILL(p, 200); /* @for-pwrite */
    int file = open("scratch", O_RDWR | O_CREAT, 0600);
    CHECK(pwrite(file, p, 200, 0) == 200); /* @pwrite */
    char *synced = fresh(4096);
    FILL(synced, 4096); /* @for-msync */
    CHECK(msync(synced, 4096, MS_SYNC) == 0);

    FILL(p + 1000, 1000);                         /* @before-pread */
    CHECK(pread(file, p + 1000, 500, 150) == 50); /* @pread */
    CHECK(pread(file, p + 1500, 500, 200) == 0);
    SCAN(p + 1000, 1000); /* @end-of-file */

    FILL(p + 2000, 1000); /* @before-readlink */
    CHECK(symlink("scratch", "link") == 0);
    CHECK(readlink("link", p + 2000, 1000) == 7); /* @readlink */
    SCAN(p + 2000, 1000);                         /* @short-readlink */

    AT(64, p + 3000) = 0x6b6e696c;  /* @path "link" */
    CHECK(unlink(p + 3000) == 0); /* @unlink */
}

static void structures(char *p)
{
    CHECK(getrandom(p, 24, 0) == 24); /* @getrandom */
    SCAN(p, 24);                      /* @random */

    CHECK(pipe((int *)(p + 100)) == 0); /* @pipe */
    SCAN(p + 100, 8);                   /* @descriptors */

    new_pipe(0);
    struct pollfd *watched = (struct pollfd *)(p + 200);
    AT(64, watched) = ends[1] | (uint64_t)POLLOUT << 32; /* @before-poll */
    CHECK(poll(watched, 1, 0) == 1);                     /* @poll */
    LOAD(64, watched);                                   /* @polled */

    int poller = epoll_create1(0);
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, ends[1], &(struct epoll_event){.events = EPOLLOUT}) == 0);
    struct epoll_event *events = (struct epoll_event *)(p + 400);
    FILL(events, 4 * sizeof *events);             /* @before-epoll */
    CHECK(epoll_wait(poller, events, 4, 0) == 1); /* @epoll */
    for (int i = 0; i < 4; i++)
        LOAD(32, &events[i]); /* @one-event */
}

/* Calls that Valgrind describes wrongly. */
static void corrected(char *p)
{
    new_pipe(0);
    FILL(p, 128);                      /* @before-select */
    AT(64, p) = UINT64_C(1) << ends[1]; /* @for-select */
    CHECK(select(ends[1] + 1, NULL, (fd_set *)p, NULL, NULL) == 1); /* @select */
    SCAN(p, 128);                                                   /* @selected */

    send_message(0);
    FILL(p + 1000, 1000); /* @before-vmsplice */
    CHECK(vmsplice(ends[0], &(struct iovec){p + 1000, 1000}, 1, 0) == 100); /* @vmsplice */
    SCAN(p + 1000, 1000);                                                   /* @short-vmsplice */

    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    AT(32, p + 200) = 100; /* @for-getsockopt */
    CHECK(getsockopt(ends[0], SOL_SOCKET, SO_TYPE, p + 300, (socklen_t *)(p + 200)) == 0); /* @getsockopt */
    LOAD(32, p + 200); /* @option-length */

    STORE(32, p + 400); /* @for-wake */
    CHECK(syscall(SYS_futex, p + 400, FUTEX_WAKE_PRIVATE, 1) == 0);

    FILL(p + 2048, 2048); /* @before-affinity */
    long size = syscall(SYS_sched_getaffinity, 0, 2048, p + 2048);
    CHECK(size > 0 && size <= 2000);
    SCAN(p + 2048 + size, 48); /* @past-affinity */
}

/* The read blocks until the handler of a timer feeds it, and is then restarted. */
static void restart(char *p)
{
    FILL(p, 1000); /* @before-restart */
    new_pipe(0);
    signal(SIGALRM, send_message);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
    CHECK(read(ends[0], p, 1000) == 100); /* @read-restarting */
    SCAN(p, 1000);                        /* @restarted-read */
}

int main(void)
{
    reads(fresh(PAGE));
    writes();
    sockets(fresh(PAGE));
    files(fresh(PAGE));
    structures(fresh(PAGE));
    corrected(fresh(PAGE));
    restart(fresh(PAGE));
    return 0;
}
