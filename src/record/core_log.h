/* Picks what a user needs from the messages of Valgrind's core, and says it in Bandsaw's terms. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct core_notice {
    char *text;    /* the caller frees it */
    bool is_fault; /* the collector has given up, and so ended the program */
};

/* Removes whole lines from the start of `log` until one deserves a notice. */
bool core_log_next(GString *log, struct core_notice *notice);
