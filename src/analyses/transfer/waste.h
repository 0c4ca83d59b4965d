/* What became of written bytes, and the tables that say so.
 *
 * A write is an id for an actor, the routine that it was in, and the part in which it wrote. Its
 * bytes meet their fates later, often in another part, but are always saved under the write's. */
#pragma once

#include "analyses/transfer/routines.h"

enum fate {
    FATE_WRITTEN,
    FATE_COPIED, /* of those; a byte that a call writes twice belongs to the last write */
    /* Dead bytes. The other actor ended them. */
    FATE_OVERWRITTEN,
    FATE_FREED,
    FATE_UNMAPPED,
    FATE_LEFT,
    FATE_OVERLAPPED, /* by the same call of a copy or fill, as at the ends of a buffer */
    /* Of copies only. The other actor read the bytes first, or wrote those that were copied. */
    FATE_READ,
    FATE_RECOPIED,
    FATE_SOURCE,
};

struct waste {
    GArray *writes;     /* struct write by id, from 1 */
    GArray *parts;      /* int64_t by period: the part that holds it, or 0 */
    struct tally ids;   /* of this period's writes */
    struct tally fates; /* bytes by write, fate and other actor */
    struct tally_queue queue;
    int64_t saved_part; /* the last that was saved, unless that was for a snapshot */
};

void waste_init(struct waste *waste);
void waste_deinit(struct waste *waste);

uint32_t waste_write(struct waste *waste, uint32_t actor, enum routine_kind routine);
enum routine_kind waste_routine(const struct waste *waste, uint32_t write);
void waste_add(struct waste *waste, uint32_t write, enum fate fate, uint32_t other, int64_t bytes);

/* These follow the hooks of an analysis. A save_part and then a zero are a dump. */
void waste_save_part(struct waste *waste, struct profile_writer *writer, int64_t part);
void waste_save_tables(struct waste *waste);
void waste_zero(struct waste *waste);
/* A forked child's profile has none of its parent's parts. */
void waste_disown_parts(struct waste *waste);
