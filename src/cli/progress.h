/* The progress line of a long recording, on the terminal's last row. The rows above scroll without
 * it, so it never mixes with what the program writes or the user types. It stays away from a
 * program that takes over the terminal, and from a job in the background. */
#pragma once

#include "record/record.h"

/* Null removes the line. */
void progress_show(const struct record_progress *progress);
