#include "record/control.h"

#include "record/proc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Then the pid, and a random number so that nobody can take the name first. */
#define NAME_START "bandsaw.%u."

static socklen_t make_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    g_strlcpy(address->sun_path + 1, name, sizeof address->sun_path - 1);
    return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1);
}

static bool is_own_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

int control_listen(void)
{
    g_autofree char *name =
        g_strdup_printf(NAME_START "%d.%x", geteuid(), getpid(), g_random_int());
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || (bind(listener, (struct sockaddr *)&address, size) == 0 &&
                         listen(listener, SOMAXCONN) == 0))
        return listener;
    close(listener);
    return -1;
}

int control_accept(int listener, struct message *order)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return -1;
    struct timeval patience = {.tv_sec = 2};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (is_own_user(connection) && link_receive(connection, order, NULL) &&
        order->kind <= ORDER_SNAPSHOT)
        return connection;
    close(connection);
    return -1;
}

/* The names of this user's sockets, by the supervisor's pid. */
static GHashTable *find_recordings(void)
{
    GHashTable *recordings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *start = g_strdup_printf(" @" NAME_START, geteuid());
    g_autofree char *table = NULL;
    g_file_get_contents("/proc/net/unix", &table, NULL, NULL);
    for (const char *next = table; next && (next = strstr(next, start)); next++) {
        const char *name = next + strlen(" @");
        pid_t pid = (pid_t)strtol(next + strlen(start), NULL, 10);
        if (proc_is_own(pid))
            g_hash_table_insert(recordings, GINT_TO_POINTER(pid),
                                g_strndup(name, strcspn(name, "\n")));
    }
    return recordings;
}

static int compare_pids(const void *a, const void *b)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static pid_t choose(GHashTable *recordings, pid_t wanted, GError **error)
{
    g_autoptr(GList) pids = g_list_sort(g_hash_table_get_keys(recordings), compare_pids);
    if (!wanted && pids && !pids->next)
        return GPOINTER_TO_INT(pids->data);
    for (pid_t pid = wanted; pid > 0; pid = proc_status(pid).parent)
        if (g_hash_table_contains(recordings, GINT_TO_POINTER(pid)))
            return pid;

    g_autoptr(GString) text = g_string_new(NULL);
    if (wanted)
        g_string_printf(text, "process %d is in no recording of yours", wanted);
    else
        g_string_assign(text, pids ? "several recordings are running"
                                   : "no recording of yours is running");
    if (pids)
        g_string_append(text, "; add one of these process ids:");
    for (const GList *pid = pids; pid; pid = pid->next) {
        g_autofree char *command = proc_command(GPOINTER_TO_INT(pid->data));
        g_string_append_printf(text, "\n  %d  %.100s", GPOINTER_TO_INT(pid->data), command);
    }
    return fail(error, "%s", text->str);
}

static bool converse(int connection, const char *name, pid_t pid, enum message_kind order,
                     const char *text, struct message *answer, GError **error)
{
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);
    if (connect(connection, (struct sockaddr *)&address, size) != 0)
        return fail(error, "cannot reach recording %d: %s", pid, g_strerror(errno));
    if (!is_own_user(connection))
        return fail(error, "recording %d belongs to another user", pid);
    if (!link_send(connection, order, 0, 0, text) || !link_receive(connection, answer, NULL))
        return fail(error, "recording %d ended before it answered", pid);
    return answer->value == 0 || fail(error, "%s", answer->text);
}

char *control_send(pid_t pid, enum message_kind order, const char *text, GError **error)
{
    g_autoptr(GHashTable) recordings = find_recordings();
    pid = choose(recordings, pid, error);
    if (!pid)
        return NULL;
    if (proc_status(pid).is_stopped) {
        (void)fail(error, "recording %d is stopped; continue it first, with `fg` or `bg`", pid);
        return NULL;
    }
    struct message answer;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool is_done = converse(connection, g_hash_table_lookup(recordings, GINT_TO_POINTER(pid)), pid,
                            order, text, &answer, error);
    close(connection);
    return is_done ? g_strdup(answer.text) : NULL;
}
