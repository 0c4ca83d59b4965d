/* Shadow memory: a value for every byte of the program's address space, which accesses change.
 *
 * The user says what an action does to a value. The shadow remembers what an access did to a whole
 * word, so that doing it again is one lookup, with no branch on direction, size or alignment. The
 * user hears of the repeats only when the shadow is settled, or has to forget. */
#pragma once

#include "analyses/flow/words.h"
#include "engine/analysis.h"

/* An action is an agent, which is the user's own number, and these flags. */
#define AGENT_BITS 29
#define ACTION_WRITE (UINT32_C(1) << AGENT_BITS)
#define ACTION_COUNTED (UINT32_C(2) << AGENT_BITS)

/* The action met that many bytes with that value, which is above 0 and has VALUE_BITS. Returns
 * their next value, which may depend on nothing else until the shadow is settled. */
typedef uint32_t shadow_step(void *context, uint32_t value, uint32_t action, uint32_t bytes);

struct shadow {
    shadow_step *step;
    void *context;
    /* The user may set this at first, for speed. It promises that reads change no value, that what
     * a write leaves does not depend on what was there, and that it need not hear of writes. */
    bool keeps_last_write;
    struct cell_pages pages;
    struct words words;

    /* A page that nothing has changed borrows its origin's cells, which are foreign to `words`. */
    struct ranges *mappings; /* their origins' numbers */
    GArray *origins;         /* struct origin_page; the first is for what is not mapped */
    struct tally origin_numbers;

    struct transition *memos[2]; /* by whether they are counted */
    uint32_t waste;              /* takes the stores that would change no cell */
    uint64_t work, settle_at, collect_at;
};

struct origin_page {
    uint32_t value;
    bool is_shared; /* its bytes keep the value whatever is done to them */
    uint32_t *cells;
};

#define SHADOW_PATTERNS (UINT32_C(1) << 20)

void shadow_init(struct shadow *shadow, uint32_t patterns, uint32_t unmapped, shadow_step *step,
                 void *context);
void shadow_deinit(struct shadow *shadow);

/* Makes the batch's accesses from `first` to before `end`. `agents` is one more of its arrays. */
void shadow_follow(struct shadow *shadow, const struct batch *batch, const uint32_t *agents,
                   size_t first, size_t end);
void shadow_act(struct shadow *shadow, uint64_t address, uint32_t size, uint32_t action);
/* The same for a range of any size, but not in pages where no value has ever changed. */
void shadow_act_where_changed(struct shadow *shadow, uint64_t address, uint64_t size,
                              uint32_t action);
/* Tells the user of all repeats, and forgets all steps. */
void shadow_settle(struct shadow *shadow);

/* Follows a change to the mappings; `value` stands for its actor. Bytes are shared, and moved, in
 * whole pages. */
void shadow_change(struct shadow *shadow, const struct change *change, uint32_t value);

/* Reports the bytes of a range, in the same pages as shadow_act_where_changed(). */
typedef void shadow_visitor(void *context, uint32_t value, uint32_t bytes);
void shadow_visit(struct shadow *shadow, uint64_t address, uint64_t size, shadow_visitor *visit,
                  void *context);

/* Settles, and calls `keep` for each value that a byte has been given by a step and still has.
 * Returns the number of pages that it had to go through. */
size_t shadow_collect(struct shadow *shadow, value_keeper *keep, void *context);
