/* The life of an engine process: it feeds one recorded process's stream to an engine, forks when
 * that process does, and obeys the supervisor. */
#pragma once

#include "engine/engine.h"
#include "record/receiver.h"

/* For the first engine process, which outlasts those of all children. Takes over the receiver and
 * the link. If the supervisor dies, the staging folder is removed. */
G_NORETURN void worker_run(const struct engine_settings *settings, struct receiver receiver,
                           int link);
