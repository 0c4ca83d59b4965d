/* Puts into words the limits of Valgrind that the program runs into. */
#pragma once

#include "engine/mappings.h"

struct troubles {
    struct process *process;
    struct mappings *mappings;
    char *fatal; /* what is about to kill the program unless it has a handler, or null */
    bool has_told_of_mapping;
};

void troubles_note(struct troubles *troubles, const struct trouble_event *event);
