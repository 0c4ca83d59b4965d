/* Checks the description of a block, and adds it to the process's code with its places. */
#pragma once

#include "base/tally.h"
#include "engine/analysis.h"

/* The parts of an EVENT_BLOCK. */
struct block_description {
    struct block_event form;
    const struct exit_form *exits;
    const struct access_form *accesses;
    const uint8_t *lengths;
};

/* `size` is that of the whole event. False if the description is damaged. */
bool blocks_read(const struct block_event *event, size_t size,
                 struct block_description *description_ret);

/* The block's id. One that is translated again keeps its id, and with it the words of its first
 * translation in its forms. `latest` holds ids by address. */
uint32_t blocks_intern(struct process *process, struct tally *latest, struct module *module,
                       const struct block_description *description);
