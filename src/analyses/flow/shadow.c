#include "analyses/flow/shadow_private.h"
#include "base/numbers.h"
#include "base/ranges.h"

#define UNMAPPED 0

static uint32_t origin_number(struct shadow *shadow, uint32_t value, bool is_shared)
{
    uint64_t *known = tally_at(&shadow->origin_numbers, tally_pair(value, is_shared));
    if (!*known) {
        struct origin_page origin = {
            value, is_shared, cell_pages_take(&shadow->pages, CELL_FOREIGN + shadow->origins->len)};
        *known = g_array_append_val(shadow->origins, origin)->len;
    }
    return *known - 1;
}

static const struct origin_page *origin_at(const struct shadow *shadow, uint32_t number)
{
    return shadow_origin(shadow, CELL_FOREIGN + number);
}

void shadow_init(struct shadow *shadow, uint32_t patterns, uint32_t unmapped, shadow_step *step,
                 void *context)
{
    *shadow = (struct shadow){
        .step = step,
        .context = context,
        .mappings = ranges_create(),
        .origins = g_array_new(false, false, sizeof(struct origin_page)),
    };
    cell_pages_init(&shadow->pages, CELL_ABSENT);
    words_init(&shadow->words, patterns);
    tally_init(&shadow->origin_numbers);
    origin_number(shadow, unmapped, false);
}

void shadow_deinit(struct shadow *shadow)
{
    cell_pages_deinit(&shadow->pages);
    words_deinit(&shadow->words);
    ranges_destroy(shadow->mappings);
    g_array_unref(shadow->origins);
    tally_deinit(&shadow->origin_numbers);
    pages_free(shadow->memos[false], MEMO_BYTES);
    pages_free(shadow->memos[true], MEMO_BYTES);
}

/* Gives the page at `base` the value in whatever it has of [start, end). */
static void fill_overlap(struct shadow *shadow, uint64_t base, uint64_t start, uint64_t end,
                         uint32_t value)
{
    uint32_t *cells = shadow_own_page(shadow, base);
    end = MIN(end - base, PAGE_BYTES);
    for (uint64_t offset = MAX(start, base) - base; offset < end;) {
        size_t index = offset / WORD_BYTES;
        struct word word = words_get(&shadow->words, cells, index);
        for (; offset < end && offset / WORD_BYTES == index; offset++)
            word.values[offset % WORD_BYTES] = value;
        words_put(&shadow->words, cells, index, &word);
    }
}

static void make_page(struct shadow *shadow, uint64_t base)
{
    const struct range *mapping = ranges_from(shadow->mappings, base);
    uint64_t end = base + PAGE_BYTES;
    bool is_whole = mapping && mapping->start <= base && end <= mapping->end;
    cell_pages_set(&shadow->pages, base,
                   origin_at(shadow, is_whole ? mapping->value : UNMAPPED)->cells);
    for (; !is_whole && mapping && mapping->start < end;
         mapping = ranges_from(shadow->mappings, mapping->end))
        fill_overlap(shadow, base, mapping->start, mapping->end,
                     origin_at(shadow, mapping->value)->value);
}

uint32_t *shadow_page(struct shadow *shadow, uint64_t address)
{
    if (!*cell_pages_entry(&shadow->pages, address))
        make_page(shadow, address & -PAGE_BYTES);
    return cell_pages_at(&shadow->pages, address & -PAGE_BYTES);
}

uint32_t *shadow_own_page(struct shadow *shadow, uint64_t address)
{
    uint32_t *cells = shadow_page(shadow, address);
    const struct origin_page *origin = shadow_origin(shadow, cells[0]);
    if (origin) {
        cells = cell_pages_take(&shadow->pages, origin->value);
        cell_pages_set(&shadow->pages, address, cells);
    }
    return cells;
}

static void visit_page(const struct shadow *shadow, const struct page_walk *walk,
                       shadow_visitor *visit, void *context)
{
    const uint32_t *cells = walk->cells;
    uint32_t end = walk->offset + walk->size;
    for (uint32_t offset = walk->offset, next; offset < end; offset = next) {
        uint32_t cell = cells[offset / WORD_BYTES];
        next = (offset | (WORD_BYTES - 1)) + 1;
        if (cell < CELL_SPILLED) {
            while (next < end && cells[next / WORD_BYTES] == cell)
                next += WORD_BYTES;
            visit(context, cell, MIN(next, end) - offset);
            continue;
        }
        struct word word = words_get(&shadow->words, cells, offset / WORD_BYTES);
        for (; offset < MIN(next, end); offset++)
            visit(context, word.values[offset % WORD_BYTES], 1);
    }
}

void shadow_visit(struct shadow *shadow, uint64_t address, uint64_t size, shadow_visitor *visit,
                  void *context)
{
    for (struct page_walk walk = {.start = address, .end = address + size};
         cell_pages_walk(&shadow->pages, &walk);)
        if (!shadow_origin(shadow, walk.cells[0]))
            visit_page(shadow, &walk, visit, context);
}

/* Brings the pages into line with new mappings, which all have that value. */
static void forget(struct shadow *shadow, uint64_t start, uint64_t end, uint32_t value)
{
    for (struct page_walk walk = {.start = start, .end = end};
         cell_pages_walk(&shadow->pages, &walk);) {
        if (shadow_origin(shadow, walk.cells[0])) {
            cell_pages_set(&shadow->pages, walk.base, NULL);
        } else if (walk.size == PAGE_BYTES) {
            words_drop_page(&shadow->words, walk.cells);
            cell_pages_give(&shadow->pages, walk.cells);
            cell_pages_set(&shadow->pages, walk.base, NULL);
        } else {
            fill_overlap(shadow, walk.base, start, end, value);
        }
    }
}

static void map(struct shadow *shadow, uint64_t start, uint64_t end, uint32_t value, bool is_shared)
{
    if (is_shared && start < end) {
        start &= -PAGE_BYTES;
        end = round_up(end, PAGE_BYTES);
    }
    ranges_set(shadow->mappings, start, end, origin_number(shadow, value, is_shared));
    forget(shadow, start, end, value);
}

/* The source is left as it was mapped. */
static void move(struct shadow *shadow, uint64_t to, uint64_t from, uint64_t size)
{
    if (to == from)
        return;
    ranges_copy(shadow->mappings, to, from, size);
    forget(shadow, to, to + size, 0);
    for (struct page_walk walk = {.start = from, .end = from + size};
         cell_pages_walk(&shadow->pages, &walk);) {
        cell_pages_set(&shadow->pages, walk.base - from + to, walk.cells);
        cell_pages_set(&shadow->pages, walk.base, NULL);
    }
}

/* Gives the value to all bytes that are mapped and not shared. */
static void reset(struct shadow *shadow, uint32_t value)
{
    uint32_t number = origin_number(shadow, value, false);
    const struct range *found;
    for (struct range mapping = {0}; (found = ranges_from(shadow->mappings, mapping.end));) {
        mapping = *found;
        if (!origin_at(shadow, mapping.value)->is_shared)
            ranges_set(shadow->mappings, mapping.start, mapping.end, number);
    }
    forget(shadow, 0, ADDRESS_LIMIT, value);
}

void shadow_change(struct shadow *shadow, const struct change *change, uint32_t value)
{
    uint64_t start = change->address, end = start + change->size;
    switch (change->kind) {
    case CHANGE_MAP:
        map(shadow, start, end, value, change->is_shared);
        break;
    case CHANGE_UNMAP:
        ranges_clear(shadow->mappings, start, end);
        forget(shadow, start, end, origin_at(shadow, UNMAPPED)->value);
        break;
    case CHANGE_MOVE:
        move(shadow, start & -PAGE_BYTES, change->source & -PAGE_BYTES,
             round_up(change->size, PAGE_BYTES));
        break;
    case CHANGE_GAP:
        reset(shadow, value);
        break;
    default:
        break;
    }
}
