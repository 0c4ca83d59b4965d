#include "analyses/flow/shadow.h"

#include "analyses/flow/cell_pool.h"
#include "base/ranges.h"

#include <string.h>

#define LEAF_SPAN (SHADOW_PAGE * SHADOW_LEAF_PAGES)
#define LEAF_BYTES (SHADOW_LEAF_PAGES * sizeof(uint64_t))
/* One more than the address space needs, for accesses that run over its end. */
#define LEAVES_BYTES ((ADDRESS_LIMIT / LEAF_SPAN + 1) * sizeof(uintptr_t))
#define LANES_BYTES (sizeof(shadow_group) * SHADOW_GROUP * SHADOW_GROUP)
#define WORD_SHIFT 3

/* The newest refined pages are probably still being written, and are left alone. */
#define RECENT_PAGES 64
/* The accesses that pay for one try at coarsening. */
#define TIDY_COST 256

void shadow_init(struct shadow *shadow, uint32_t unmapped)
{
    *shadow = (struct shadow){
        .leaves = pages_allocate(LEAVES_BYTES, false),
        .no_pages = pages_allocate(LEAF_BYTES, false),
        .lanes = pages_allocate(LANES_BYTES, false),
        .leaf_numbers = g_array_new(false, false, sizeof(uint32_t)),
        .origins = ranges_create(),
        .unmapped = unmapped,
        .pool = cell_pool_create(),
    };
    for (unsigned first = 0; first < SHADOW_GROUP; first++)
        for (unsigned last = first; last < SHADOW_GROUP; last++)
            for (unsigned lane = first; lane <= last; lane++)
                shadow->lanes[first * SHADOW_GROUP + last][lane] = UINT32_MAX;
}

static uint64_t leaf_start(const struct shadow *shadow, guint index)
{
    return g_array_index(shadow->leaf_numbers, uint32_t, index) * LEAF_SPAN;
}

void shadow_deinit(struct shadow *shadow)
{
    for (guint i = 0; i < shadow->leaf_numbers->len; i++)
        pages_free(shadow_page(shadow, leaf_start(shadow, i)), LEAF_BYTES);
    pages_free(shadow->leaves, LEAVES_BYTES);
    pages_free(shadow->no_pages, LEAF_BYTES);
    pages_free(shadow->lanes, LANES_BYTES);
    g_array_unref(shadow->leaf_numbers);
    ranges_destroy(shadow->origins);
    cell_pool_destroy(shadow->pool);
    g_queue_clear(&shadow->refined);
}

HOT_INLINE unsigned shift_of(uint64_t page)
{
    return page & SHADOW_SHIFT;
}

/* Gives the page cells of another size. If they are larger, what they replace must be equal. */
HOT_LOOP static void resize_cells(struct shadow *shadow, uint64_t *page, unsigned shift)
{
    static const shadow_group lane = {0, 1, 2, 3, 4, 5, 6, 7};
    unsigned old_shift = shift_of(*page);
    uint32_t *old = shadow_cells(*page), *cells = cell_pool_take(shadow->pool, shift);
    for (uint32_t i = 0; i < SHADOW_PAGE >> shift; i += SHADOW_GROUP) {
        shadow_group *group = (shadow_group *)(cells + i);
        if (old_shift >= shift + 3) {
            *group = (shadow_group){0} + old[i << shift >> old_shift];
        } else {
            shadow_group from = (lane + i) << shift >> old_shift;
            *group = (shadow_group){old[from[0]], old[from[1]], old[from[2]], old[from[3]],
                                    old[from[4]], old[from[5]], old[from[6]], old[from[7]]};
        }
    }
    cell_pool_give(shadow->pool, old, old_shift);
    *page = (uintptr_t)cells | shift | (*page & SHADOW_QUEUED);
}

static void enqueue(struct shadow *shadow, uint64_t *page)
{
    if (!(*page & SHADOW_QUEUED))
        g_queue_push_tail(&shadow->refined, page);
    *page |= SHADOW_QUEUED;
}

/* The largest cells that could hold what the page does. */
HOT_LOOP static unsigned coarsest_shift(uint64_t page)
{
    static const shadow_group lane = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint32_t *cells = shadow_cells(page);
    unsigned shift = shift_of(page);
    /* Collects the bits of the offsets at which the value changes. The first group has no cell
     * before it. */
    uint32_t edges = SHADOW_PAGE;
    for (uint32_t i = 1; i < SHADOW_GROUP; i++)
        edges |= cells[i] != cells[i - 1] ? i << shift : 0;
    shadow_group lane_edges = {0};
    for (uint32_t i = SHADOW_GROUP; i < SHADOW_PAGE >> shift; i += SHADOW_GROUP) {
        shadow_group before;
        memcpy(&before, cells + i - 1, sizeof before);
        lane_edges |= (shadow_group)(*(const shadow_group *)(cells + i) != before) & (lane + i);
        if (lane_edges[1])
            return shift;
    }
    for (unsigned i = 0; i < SHADOW_GROUP; i++)
        edges |= lane_edges[i] << shift;
    unsigned best = __builtin_ctz(edges);
    return best >= SHADOW_COARSEST ? SHADOW_COARSEST : MIN(best, WORD_SHIFT);
}

void shadow_tidy(struct shadow *shadow, uint32_t accesses)
{
    shadow->credit += accesses;
    while (shadow->refined.length > RECENT_PAGES && shadow->credit >= TIDY_COST) {
        uint64_t *page = g_queue_pop_head(&shadow->refined);
        if (!(*page & SHADOW_QUEUED))
            continue;
        *page &= ~SHADOW_QUEUED;
        shadow->credit -= TIDY_COST;
        unsigned shift = coarsest_shift(*page);
        if (shift != shift_of(*page))
            resize_cells(shadow, page, shift);
    }
}

HOT_INLINE uint32_t run_in_page(uint64_t page, uint32_t offset, uint32_t size, uint32_t value)
{
    const uint32_t *cells = shadow_cells(page);
    unsigned shift = shift_of(page);
    uint32_t index = offset >> shift, last = (offset + size - 1) >> shift;
    while (index <= last && cells[index] == value)
        index++;
    return index > last ? size : MAX(index << shift, offset) - offset;
}

HOT_INLINE void fill_page(struct shadow *shadow, uint64_t *page, uint32_t offset, uint32_t size,
                          uint32_t value)
{
    unsigned needed = __builtin_ctz(offset | size);
    if (needed < shift_of(*page)) {
        if (run_in_page(*page, offset, size, value) == size)
            return;
        resize_cells(shadow, page, MIN(needed, WORD_SHIFT));
        enqueue(shadow, page);
    } else if (size == SHADOW_PAGE && shift_of(*page) != SHADOW_COARSEST) {
        resize_cells(shadow, page, SHADOW_COARSEST);
    }
    unsigned shift = shift_of(*page);
    uint32_t first = offset >> shift, last = (offset + size - 1) >> shift;
    shadow_group *group = (shadow_group *)shadow_cells(*page) + first / SHADOW_GROUP;
    for (; first <= last; first = (first | (SHADOW_GROUP - 1)) + 1, group++) {
        uint32_t last_lane = MIN(last, first | (SHADOW_GROUP - 1)) % SHADOW_GROUP;
        *group ^= (*group ^ value) & shadow->lanes[first % SHADOW_GROUP * SHADOW_GROUP + last_lane];
    }
}

/* Gives the page at `base` the value in whatever it has of [start, end). */
static void fill_overlap(struct shadow *shadow, uint64_t *page, uint64_t base, uint64_t start,
                         uint64_t end, uint32_t value)
{
    start = MAX(start, base);
    fill_page(shadow, page, start - base, MIN(end, base + SHADOW_PAGE) - start, value);
}

static uint64_t *writable_page(struct shadow *shadow, uint64_t address)
{
    uint32_t number = address / LEAF_SPAN;
    if (!shadow->leaves[number]) {
        void *leaf = pages_allocate(LEAF_BYTES, false);
        shadow->leaves[number] = (uintptr_t)leaf - (uintptr_t)shadow->no_pages;
        g_array_append_val(shadow->leaf_numbers, number);
    }
    return shadow_page(shadow, address);
}

COLD static uint64_t *make_page(struct shadow *shadow, uint64_t address)
{
    uint64_t *page = writable_page(shadow, address), base = address & -SHADOW_PAGE, shared = 0;
    uint32_t *cells = cell_pool_take(shadow->pool, SHADOW_COARSEST);
    *(shadow_group *)cells = (shadow_group){0} + shadow->unmapped;
    *page = (uintptr_t)cells | SHADOW_COARSEST;
    for (uint64_t next = base; next < base + SHADOW_PAGE && !shared;) {
        const struct range *origin = ranges_from(shadow->origins, next);
        if (!origin || origin->start >= base + SHADOW_PAGE)
            break;
        shared = origin->value & SHADOW_SHARED;
        fill_overlap(shadow, page, base, origin->start, origin->end, (uint32_t)origin->value);
        next = origin->end;
    }
    *page |= shared;
    return page;
}

HOT_INLINE uint64_t *made_page(struct shadow *shadow, uint64_t address)
{
    uint64_t *page = shadow_page(shadow, address);
    return *page ? page : make_page(shadow, address);
}

HOT_LOOP void shadow_fill(struct shadow *shadow, uint64_t address, uint32_t size, uint32_t value)
{
    for (uint32_t piece; size; address += piece, size -= piece) {
        uint32_t offset = address % SHADOW_PAGE;
        piece = MIN(size, SHADOW_PAGE - offset);
        uint64_t *page = made_page(shadow, address);
        if (!(*page & SHADOW_SHARED))
            fill_page(shadow, page, offset, piece, value);
    }
}

uint32_t shadow_run(struct shadow *shadow, uint64_t address, uint32_t size, uint32_t *value_ret)
{
    uint64_t page = *made_page(shadow, address);
    uint32_t offset = address % SHADOW_PAGE;
    *value_ret = shadow_cells(page)[offset >> shift_of(page)];
    return run_in_page(page, offset, MIN(size, SHADOW_PAGE - offset), *value_ret);
}

/* Goes through the pages that have been made and that overlap a range, in no set order. */
struct page_walk {
    uint64_t start, end;
    guint leaf;
    uint64_t next;
    uint64_t *page; /* the one found, and its address */
    uint64_t base;
};

static bool walk_on(const struct shadow *shadow, struct page_walk *walk)
{
    if (walk->start >= walk->end)
        return false;
    for (; walk->leaf < shadow->leaf_numbers->len; walk->leaf++, walk->next = 0) {
        uint64_t first = leaf_start(shadow, walk->leaf), end = MIN(walk->end, first + LEAF_SPAN);
        uint64_t *pages = shadow_page(shadow, first);
        first = MAX(first, MAX(walk->start & -SHADOW_PAGE, walk->next));
        for (uint64_t base = first; base < end; base += SHADOW_PAGE) {
            uint64_t *page = &pages[base % LEAF_SPAN / SHADOW_PAGE];
            if (*page) {
                walk->page = page;
                walk->base = base;
                walk->next = base + SHADOW_PAGE;
                return true;
            }
        }
    }
    return false;
}

void shadow_visit(struct shadow *shadow, uint64_t address, uint64_t size, shadow_visitor *visit,
                  void *context)
{
    for (struct page_walk walk = {.start = address, .end = address + size};
         walk_on(shadow, &walk);) {
        uint32_t offset = MAX(address, walk.base) - walk.base;
        uint32_t end = MIN(walk.end - walk.base, SHADOW_PAGE);
        for (uint32_t run; offset < end; offset += run) {
            uint32_t value = shadow_cells(*walk.page)[offset >> shift_of(*walk.page)];
            run = run_in_page(*walk.page, offset, end - offset, value);
            visit(context, walk.base + offset, run, value);
        }
    }
}

/* Brings the pages that have been made into line with new origins, which all have that value. */
static void forget(struct shadow *shadow, uint64_t start, uint64_t end, uint32_t value)
{
    for (struct page_walk walk = {.start = start, .end = end}; walk_on(shadow, &walk);) {
        uint64_t page = *walk.page;
        if ((start <= walk.base && walk.base + SHADOW_PAGE <= end) || (page & SHADOW_SHARED)) {
            cell_pool_give(shadow->pool, shadow_cells(page), shift_of(page));
            *walk.page = 0;
        } else {
            fill_overlap(shadow, walk.page, walk.base, start, end, value);
        }
    }
}

static void map(struct shadow *shadow, uint64_t address, uint64_t size, uint32_t value,
                bool is_shared)
{
    uint64_t end = address + size;
    if (is_shared && size) {
        address &= -SHADOW_PAGE;
        end = (end + SHADOW_PAGE - 1) & -SHADOW_PAGE;
    }
    ranges_set(shadow->origins, address, end, value | (is_shared ? SHADOW_SHARED : 0));
    forget(shadow, address, end, value);
}

static void unmap(struct shadow *shadow, uint64_t address, uint64_t size)
{
    ranges_clear(shadow->origins, address, address + size);
    forget(shadow, address, address + size, shadow->unmapped);
}

static void move(struct shadow *shadow, uint64_t to, uint64_t from, uint64_t size)
{
    to &= -SHADOW_PAGE;
    from &= -SHADOW_PAGE;
    size = (size + SHADOW_PAGE - 1) & -SHADOW_PAGE;
    if (to == from)
        return;
    ranges_copy(shadow->origins, to, from, size);
    forget(shadow, to, to + size, shadow->unmapped);
    for (struct page_walk walk = {.start = from, .end = from + size}; walk_on(shadow, &walk);) {
        uint64_t *page = writable_page(shadow, walk.base - from + to);
        *page = *walk.page & ~SHADOW_QUEUED;
        *walk.page = 0;
    }
}

/* Gives the value to all bytes that are mapped and not shared. */
static void reset(struct shadow *shadow, uint32_t value)
{
    const struct range *found;
    for (struct range origin = {0}; (found = ranges_from(shadow->origins, origin.end));) {
        origin = *found;
        if (!(origin.value & SHADOW_SHARED))
            ranges_set(shadow->origins, origin.start, origin.end, value);
    }
    forget(shadow, 0, ADDRESS_LIMIT, value);
}

void shadow_change(struct shadow *shadow, const struct change *change, uint32_t value)
{
    if (change->kind == CHANGE_MAP)
        map(shadow, change->address, change->size, value, change->is_shared);
    else if (change->kind == CHANGE_UNMAP)
        unmap(shadow, change->address, change->size);
    else if (change->kind == CHANGE_MOVE)
        move(shadow, change->address, change->source, change->size);
    else if (change->kind == CHANGE_GAP)
        reset(shadow, value);
}
