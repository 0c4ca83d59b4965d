#include "analyses/data/cells.h"

#include "base/arrays.h"
#include "base/numbers.h"

#include <string.h>

/* A stretch that would need more cells is of a type that no compiler makes. */
#define LONGEST_PERIOD (1 << 20)

/* Cells with consecutive ids, for the offsets from `first` on in steps of `step`. */
struct run {
    uint64_t first, period;
    const struct type *type;
    uint32_t object, typing_start;
    uint16_t step, kind;
    uint32_t is_array;
};

static guint hash_run(const void *key)
{
    const struct run *run = key;
    return run->object * 2654435761U + run->first * 31 + run->period + g_direct_hash(run->type);
}

static gboolean equal_runs(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct run)) == 0;
}

void cells_init(struct cells *cells, struct objects *objects)
{
    *cells = (struct cells){
        .objects = objects,
        .all = array_new_from_one(sizeof(struct cell)),
        .splits = g_array_new(false, false, sizeof(uint32_t)),
        .runs = g_hash_table_new_full(hash_run, equal_runs, g_free, NULL),
        .split_ids =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .blanks = g_array_new(false, true, sizeof(uint32_t)),
    };
}

void cells_deinit(struct cells *cells)
{
    g_array_unref(cells->all);
    g_array_unref(cells->splits);
    g_hash_table_unref(cells->runs);
    g_hash_table_unref(cells->split_ids);
    g_array_unref(cells->blanks);
}

/* Returns its first location. */
static uint32_t add_cell(struct cells *cells, struct cell cell)
{
    if (cells->all->len >= ON_STACK / GRANULE)
        g_error("the program's data has more distinct members than the data analysis can count");
    g_array_append_val(cells->all, cell);
    return (cells->all->len - 1) * GRANULE;
}

static uint32_t blank_entry(struct cells *cells, const struct object *object)
{
    array_reach(cells->blanks, object->id);
    uint32_t *entry = &g_array_index(cells->blanks, uint32_t, object->id);
    if (!*entry || !typing_equal(cells_get(cells, *entry)->typing, object->typing))
        *entry = add_cell(cells, (struct cell){object->id, CELL_BLANK, 0, object->typing});
    return *entry;
}

static uint32_t run_location(struct cells *cells, const struct object *object, enum cell_kind kind,
                             uint64_t first, uint64_t period, unsigned step)
{
    struct typing typing = kind == CELL_EXACT ? (struct typing){0} : object->typing;
    struct run run = {first,        period, typing.type, object->id,
                      typing.start, step,   kind,        typing.is_array};
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(cells->runs, &run));
    if (location)
        return location;
    location = cells->all->len * GRANULE;
    for (uint64_t phase = 0; phase < period; phase += step)
        add_cell(cells, (struct cell){object->id, kind, first + phase, typing});
    g_hash_table_insert(cells->runs, g_memdup2(&run, sizeof run), GUINT_TO_POINTER(location));
    return location;
}

static size_t paint_evenly(uint32_t entry, uint32_t *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entries[i] = entry;
    return count;
}

static size_t paint_stretch(struct cells *cells, const struct object *object, enum cell_kind kind,
                            struct stretch stretch, uint32_t *entries, size_t count)
{
    bool wraps = stretch.length > stretch.period - stretch.phase;
    unsigned step = wraps ? greatest_common_divisor(stretch.period, GRANULE) : GRANULE;
    uint32_t first = run_location(cells, object, kind, stretch.start + stretch.phase % step,
                                  stretch.period, step);
    uint32_t length = MAX((stretch.period + step - 1) / step, 1), index = stretch.phase / step;
    uint32_t advance = GRANULE / step % length;
    for (size_t i = 0; i < count; i++) {
        entries[i] = first + index * GRANULE + GRANULE - 1;
        index += advance;
        index -= index >= length ? length : 0;
    }
    return count;
}

static bool is_in_scalar_array(struct typing typing, struct stretch stretch)
{
    uint64_t reach = stretch.period + LONGEST_ACCESS;
    struct hit hit = type_locate(typing.type, typing.is_array, stretch.start, reach);
    return stretch.length > stretch.period && hit.leaf != NO_LEAF && hit.length == reach;
}

static size_t granules_in(uint64_t length, size_t most)
{
    return MIN((length - 1) / GRANULE + 1, most);
}

/* Paints at least one granule, and returns how many. */
static size_t paint_some(struct cells *cells, struct spot spot, uint32_t *entries, size_t count)
{
    const struct object *object = spot.object;
    struct typing typing = object->typing;
    uint64_t raw_bytes = object->kind == OBJECT_HEAP ? RAW_BYTES
                         : typing.type               ? 0
                                                     : MIN(object->size, RAW_BYTES);
    if (spot.offset < raw_bytes) {
        struct stretch raw = {0, raw_bytes, spot.offset, raw_bytes - spot.offset};
        return paint_stretch(cells, object, CELL_EXACT, raw, entries,
                             granules_in(raw.length, count));
    }
    uint64_t offset = spot.offset - typing.start;
    if (!typing.type || spot.offset == NO_OFFSET ||
        (offset >= typing.type->size && !typing.is_array && !typing.type->is_flexible))
        return paint_evenly(blank_entry(cells, object), entries, count);

    struct stretch stretch = type_stretch(typing.type, typing.is_array, offset);
    count = granules_in(stretch.length, count);
    if (stretch.period > LONGEST_PERIOD)
        return paint_evenly(blank_entry(cells, object), entries, count);
    bool is_even = is_in_scalar_array(typing, stretch);
    stretch.start += typing.start;
    if (is_even)
        return paint_evenly(run_location(cells, object, CELL_FOLDED, stretch.start, 1, 1), entries,
                            count);
    return paint_stretch(cells, object, CELL_FOLDED, stretch, entries, count);
}

void cells_paint(struct cells *cells, struct spot spot, uint32_t *entries, size_t count)
{
    for (size_t done = 0; done < count;) {
        size_t painted = paint_some(cells, spot, entries + done, count - done);
        done += painted;
        spot.offset += painted * GRANULE;
    }
}

uint32_t cells_location(struct cells *cells, struct spot spot)
{
    /* From the start of a granule, so as to share the cells of aligned objects. */
    uint64_t byte = spot.offset == NO_OFFSET ? 0 : spot.offset % GRANULE;
    uint32_t entry = 0;
    cells_paint(cells, (struct spot){spot.object, spot.offset - byte}, &entry, 1);
    return entry_location(entry, byte);
}

/* A folded offset stays good when a type gives way to one that begins with it. */
static bool is_still_valid(struct typing old, struct typing now)
{
    return typing_equal(old, now) || (now.type && !old.is_array && !old.type->is_flexible &&
                                      old.start == now.start && type_holds(now.type, 0, old.type));
}

struct spot cells_spot(const struct cells *cells, uint32_t location)
{
    location = cells_unsplit(cells, location);
    const struct cell *cell = cells_get(cells, location);
    struct object *object = objects_get(cells->objects, cell->object);
    bool has_offset = cell->kind == CELL_EXACT ||
                      (cell->kind == CELL_FOLDED && is_still_valid(cell->typing, object->typing));
    return (struct spot){object, has_offset ? cell->offset + location % GRANULE : NO_OFFSET};
}

static struct spot spot_moved(struct spot spot, uint64_t distance)
{
    return (struct spot){spot.object,
                         spot.offset == NO_OFFSET ? NO_OFFSET : spot.offset + distance};
}

static uint32_t split_entry(struct cells *cells, uint64_t granule, extent_finder *find,
                            void *context)
{
    uint32_t locations[GRANULE];
    for (unsigned byte = 0; byte < GRANULE;) {
        struct extent extent = find(context, granule + byte);
        for (uint64_t i = 0; i < extent.after && byte < GRANULE; i++)
            locations[byte++] = cells_location(cells, spot_moved(extent.spot, i));
    }
    g_autoptr(GBytes) key = g_bytes_new(locations, sizeof locations);
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(cells->split_ids, key));
    if (!location) {
        location = add_cell(cells, (struct cell){.kind = CELL_SPLIT, .offset = cells->splits->len});
        g_array_append_vals(cells->splits, locations, GRANULE);
        g_hash_table_insert(cells->split_ids, g_steal_pointer(&key), GUINT_TO_POINTER(location));
    }
    return location + GRANULE - 1;
}

void cells_fill(struct cells *cells, uint32_t *entries, size_t count, uint64_t base,
                uint64_t address, extent_finder *find, void *context)
{
    size_t index = (address - base) / GRANULE;
    uint64_t granule = base + index * GRANULE;
    struct extent extent = find(context, granule);
    if (extent.after < GRANULE) {
        entries[index] = split_entry(cells, granule, find, context);
        return;
    }
    size_t lowest = index - MIN(index, extent.before / GRANULE), first = index;
    size_t highest = MIN(count, index + extent.after / GRANULE), end = index + 1;
    while (first > lowest && !entries[first - 1])
        first--;
    while (end < highest && !entries[end])
        end++;
    cells_paint(cells, spot_moved(extent.spot, (first - index) * GRANULE), entries + first,
                end - first);
}
