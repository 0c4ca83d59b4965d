/* The shared memory that carries one process's records from its collector to its engine.
 *
 * Translated code writes records into the staging area, which stays in the collector's cache. From
 * there they are copied in bulk into the ring, and the staging area is zeroed. So if the process is
 * killed, the engine finds its last records at the start of the staging area.
 *
 * Beside the memory goes a Unix socket. A side that must wait raises its flag and sleeps on the
 * socket, and the other wakes it with a zero byte; the end of the socket tells of a death. Other
 * bytes from the collector are Valgrind's messages. The channel lasts across exec, and a forked
 * child gets its own as two descriptors that come with the reply to EVENT_FORK. */
#pragma once

#include "stream/events.h"

#define RING_WORDS (UINT64_C(1) << 20)
#define WAKE_WORDS (RING_WORDS / 8) /* a sleeper is woken for this much data or room */
#define STAGING_WORDS (UINT64_C(1) << 21)
#define CHANNEL_MAX_HOOKS 1024

enum channel_want {
    WANT_ADDRESSES = 1,
    WANT_HOOKS = 2,
    WANT_PAUSES = 4, /* EVENT_WAIT before pages are unmapped */
};

#define OWN_LINE __attribute__((aligned(128)))
#define LARGEST_PAGE 65536

struct channel {
    union {
        struct {
            /* The engine writes these. */
            uint32_t wants;
            uint32_t instrumenting; /* so does the collector, at the program's request */
            uint64_t replies;
            uint64_t hook_count; /* with the hooks, the reply to EVENT_MAP */
            struct hook hooks[CHANNEL_MAX_HOOKS];
            OWN_LINE uint64_t consumed; /* words, ever */

            /* The collector writes these. */
            OWN_LINE uint64_t written;
            uint64_t staged_at; /* where the staging area's first word belongs in the stream */

            OWN_LINE uint32_t engine_asleep;
            uint32_t collector_asleep;
        };
        char header[LARGEST_PAGE]; /* so that the ring can be mapped on its own */
    };

    uint64_t ring[RING_WORDS];
    uint64_t staging[STAGING_WORDS];
};

_Static_assert(sizeof(struct channel) % LARGEST_PAGE == 0, "the header has outgrown its page");

#define channel_load(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define channel_store(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)
/* Lowers the other side's flag, and is true if that side must be woken. */
#define channel_take_flag(field)                                                                   \
    (channel_load(field) && __atomic_exchange_n(&(field), 0, __ATOMIC_SEQ_CST))

/* The collector's own options. A launcher, which is the bandsaw executable with LAUNCHER_MARK as
 * its first argument, picks the collector for the program at the start and at each exec. */
#define LAUNCHER_MARK "--tool=bandsaw"
#define OPTION_CHANNEL "--channel=" /* SOCKET,MEMORY: the two descriptors */
#define OPTION_SHOW_LOG "--show-log"
#define OPTION_SYSROOT "--sysroot="    /* only passes through, for the launcher */
#define OPTION_ARGV0 "--argv0="        /* from the collector to the launcher... */
#define VARIABLE_ARGV0 "BANDSAW_ARGV0" /* ...and on to the next collector */
/* Goes before the names of the program's LD_ variables, which are not meant for the launcher. */
#define VARIABLE_HIDDEN "BANDSAW_HIDDEN_"

/* The exit status of a collector that cannot go on, and has said why. */
#define COLLECTOR_GAVE_UP 125
