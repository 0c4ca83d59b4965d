#include "collector/heat.h"

#include "stream/events.h"

#include <pub_tool_hashtable.h>

#define SAMPLES_PER_FLUSH 12
/* That makes some 10,000 executions, which repay a second translation. */
#define HOT_SAMPLES 32

struct heat {
    VgHashNode node; /* the key is the block's address */
    uint32_t samples;
    uint32_t by_last_exit;
};

static XArray *exits; /* the block's address, doubled, plus 1 for its last exit */
static VgHashTable *blocks;
static XArray *newly_hot;

void heat_add_exit(uint64_t block, bool is_last)
{
    if (!exits) {
        exits = VG_(newXA)(VG_(malloc), "bandsaw.heat", VG_(free), sizeof(uint64_t));
        newly_hot = VG_(newXA)(VG_(malloc), "bandsaw.heat", VG_(free), sizeof(uint64_t));
        blocks = VG_(HT_construct)("bandsaw.heat");
    }
    uint64_t exit = block ? 2 * block + is_last : 0;
    VG_(addToXA)(exits, &exit);
}

static void count(uint64_t block, bool by_last_exit)
{
    struct heat *heat = VG_(HT_lookup)(blocks, block);
    if (!heat) {
        heat = VG_(calloc)("bandsaw.heat", 1, sizeof *heat);
        heat->node.key = block;
        VG_(HT_add_node)(blocks, heat);
    }
    heat->by_last_exit += by_last_exit;
    if (++heat->samples == HOT_SAMPLES)
        VG_(addToXA)(newly_hot, &block);
}

void heat_sample(const uint64_t *records)
{
    for (int i = 0; exits && i < SAMPLES_PER_FLUSH; i++, records += record_words(*records)) {
        uint64_t index = record_id(*records) - FIRST_EXIT;
        if (index >= (uint64_t)VG_(sizeXA)(exits))
            return;
        uint64_t exit = *(uint64_t *)VG_(indexXA)(exits, (Word)index);
        if (exit)
            count(exit / 2, exit % 2);
    }
}

uint64_t heat_take_hot(void)
{
    Word count = newly_hot ? VG_(sizeXA)(newly_hot) : 0;
    if (!count)
        return 0;
    uint64_t block = *(uint64_t *)VG_(indexXA)(newly_hot, count - 1);
    VG_(dropTailXA)(newly_hot, 1);
    return block;
}

static const struct heat *heat_of(uint64_t block)
{
    static const struct heat none;
    const struct heat *heat = blocks ? VG_(HT_lookup)(blocks, block) : NULL;
    return heat ? heat : &none;
}

bool heat_is_hot(uint64_t block)
{
    return heat_of(block)->samples >= HOT_SAMPLES;
}

unsigned heat_last_share(uint64_t block)
{
    const struct heat *heat = heat_of(block);
    return (200 * (uint64_t)heat->by_last_exit + 50) / (2 * (uint64_t)heat->samples + 1);
}
