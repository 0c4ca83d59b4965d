/* The socket through which `bandsaw control` reaches a supervisor. Its name is abstract, so nothing
 * is left behind, and each side checks that the other belongs to the same user. */
#pragma once

#include "record/link.h"

#include <sys/types.h>

/* The supervisor's side. Each returns a descriptor, or -1. The answer to an order is REPORT_DONE,
 * with a value that is 0 for success and a text for the user. */
int control_listen(void);
int control_accept(int listener, struct message *order);

/* Gives an order and waits until it has been carried out. `pid` is that of a supervisor or of one
 * of its descendants, or 0 for the user's only recording. Returns the answer, a new string. */
char *control_send(pid_t pid, enum message_kind order, const char *text, GError **error);
