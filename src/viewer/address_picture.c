#include "viewer/address_picture.h"

/* The rows of level 0: few enough for each to get two pixels on a laptop. */
#define FIRST_LEVEL_ROWS 256
#define FEWEST_ROWS 8
/* No real time, duration or size reaches this, and sums of those below it cannot overflow. */
#define ABSURD (INT64_C(1) << 60)

enum {
    RANGE_INDEX,
    RANGE_LEVEL,
    RANGE_DURATION,
    RANGE_ADDRESS,
    RANGE_END,
    RANGE_OBJECT,
    RANGE_ACCESSES,
    RANGE_COLUMN_COUNT
};

static const struct column range_columns[RANGE_COLUMN_COUNT] = {
    [RANGE_INDEX] = {"range", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [RANGE_LEVEL] = {"level", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [RANGE_DURATION] = {"duration", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [RANGE_ADDRESS] = {"address", NULL, COLUMN_INTEGER, .role = ROLE_MINIMUM},
    [RANGE_END] = {"end", NULL, COLUMN_INTEGER, .role = ROLE_MAXIMUM},
    [RANGE_OBJECT] = {"object", NULL, COLUMN_POINTER, .role = ROLE_DETAIL},
    [RANGE_ACCESSES] = {"accesses", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
};

enum {
    BIN_RANGE,
    BIN_COLUMN,
    BIN_OBJECT,
    BIN_PLACE,
    BIN_ACCESSES,
    BIN_WRITES,
    BIN_COLUMN_COUNT
};

static const struct column bin_columns[BIN_COLUMN_COUNT] = {
    [BIN_RANGE] = {"range", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [BIN_COLUMN] = {"column", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [BIN_OBJECT] = {"object", NULL, COLUMN_POINTER, .role = ROLE_DETAIL},
    [BIN_PLACE] = {"", NULL, COLUMN_PLACE, .role = ROLE_DETAIL},
    [BIN_ACCESSES] = {"accesses", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [BIN_WRITES] = {"writes", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
};

/* A cell as it was recorded. */
struct tile {
    int64_t time, address, end, accesses, writes;
    const struct profile_object *object;
    const struct location *place;
    size_t row; /* tiles whose addresses overlap share one */
};

struct recording {
    GArray *tiles; /* by address */
    size_t rows;
    int64_t start, end;
    int64_t duration; /* the longest of any tile */
};

static const struct profile_process *busiest_process(const struct query *query)
{
    const struct profile *profile = query->profile;
    g_autofree int64_t *instructions = g_new0(int64_t, profile->process_count);
    size_t busiest = 0;
    for (size_t i = 1; i < profile->part_count; i++) {
        size_t process = profile->parts[i].process - profile->processes;
        if (query->parts[i])
            instructions[process] =
                add_counts(instructions[process], profile->parts[i].instructions);
        if (instructions[process] > instructions[busiest])
            busiest = process;
    }
    return &profile->processes[busiest];
}

static int64_t scan_extent(struct scan *scan, int column)
{
    int64_t extent = scan_count(scan, column);
    return MIN(extent, ABSURD);
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_numbers(((const struct tile *)a)->address, ((const struct tile *)b)->address);
}

static void number_rows(struct recording *recording)
{
    g_array_sort(recording->tiles, compare_addresses);
    int64_t end = INT64_MIN;
    for (size_t i = 0; i < recording->tiles->len; i++) {
        struct tile *tile = &g_array_index(recording->tiles, struct tile, i);
        recording->rows += tile->address >= end;
        tile->row = recording->rows - 1;
        end = MAX(end, tile->end);
    }
}

static struct recording read_recording(struct query *query, const struct profile_process *process)
{
    struct recording recording = {g_array_new(FALSE, FALSE, sizeof(struct tile)), .start = ABSURD,
                                  .duration = 1};
    g_autoptr(Scan) scan =
        profile_scan(query->profile, "SELECT part, time, duration, address, size, object, place,"
                                     " reads, writes FROM timeline");
    while (query_next(query, scan)) {
        if (profile_part(query->profile, scan_number(scan, 0))->process != process)
            continue;
        const struct profile_place *place = query_place(query, scan, 6);
        int64_t duration = scan_extent(scan, 2), address = scan_number(scan, 3);
        struct tile tile = {
            .time = scan_extent(scan, 1),
            .address = CLAMP(address, -ABSURD, ABSURD),
            .object = profile_object(query->profile, scan_number(scan, 5)),
            .place = place->id ? query_locate(query, place, GRAIN_LINE) : NULL,
            .accesses = scan_extent(scan, 7) + scan_extent(scan, 8),
            .writes = scan_extent(scan, 8),
        };
        tile.end = tile.address + scan_extent(scan, 4);
        g_array_append_val(recording.tiles, tile);
        recording.start = MIN(recording.start, tile.time);
        recording.end = MAX(recording.end, tile.time + duration);
        recording.duration = MAX(recording.duration, duration);
    }
    recording.start = MIN(recording.start, recording.end);
    number_rows(&recording);
    return recording;
}

struct level {
    struct table *ranges, *bins;
    bool is_finest;
};

static void level_deinit(struct level *level)
{
    table_destroy(level->ranges);
    table_destroy(level->bins);
}

/* Bins into about `rows` ranges, numbered from `first_range`, and at most twice as many columns. */
static struct level level_create(const struct recording *recording, int64_t number, size_t rows,
                                 size_t first_range)
{
    size_t rows_per_range = (recording->rows + rows - 1) / rows;
    int64_t duration = recording->duration;
    while ((recording->end - recording->start) / duration > (int64_t)(2 * rows))
        duration *= 2;
    struct level level = {
        table_create(range_columns, RANGE_COLUMN_COUNT),
        table_create(bin_columns, BIN_COLUMN_COUNT),
        rows_per_range <= 1 && duration == recording->duration,
    };

    int64_t range = (int64_t)first_range - 1;
    const struct tile *first = NULL; /* of the range */
    for (size_t i = 0; i < recording->tiles->len; i++) {
        const struct tile *tile = &g_array_index(recording->tiles, struct tile, i);
        /* Regions such as the heap and a stack lie far apart, and share no range. */
        if (!first || tile->row - first->row >= rows_per_range ||
            (tile->row != tile[-1].row && tile->address - tile[-1].end > INT32_MAX)) {
            first = tile;
            range++;
        }
        table_add(level.ranges, (union cell[]){{range},
                                               {number},
                                               {duration},
                                               {tile->address},
                                               {tile->end},
                                               {.pointer = tile->object},
                                               {tile->accesses}});
        table_add(level.bins, (union cell[]){{range},
                                             {(tile->time - recording->start) / duration},
                                             {.pointer = tile->object},
                                             {.location = tile->place},
                                             {tile->accesses},
                                             {tile->writes}});
    }
    table_merge(level.ranges);
    table_merge(level.bins);
    return level;
}

static void append_rows(struct table *table, const struct table *rows)
{
    for (size_t i = 0; i < rows->row_count; i++)
        table_add(table, table_row(rows, i));
}

struct address_picture address_picture_create(struct query *query, size_t most_cells)
{
    const struct profile_process *process = busiest_process(query);
    struct recording recording = read_recording(query, process);
    struct address_picture picture = {
        table_create(range_columns, RANGE_COLUMN_COUNT),
        table_create(bin_columns, BIN_COLUMN_COUNT),
        process->pid,
        recording.start,
        recording.end,
    };
    int64_t levels = 0;
    bool finished = false;
    for (size_t rows = FIRST_LEVEL_ROWS; !finished;) {
        struct level level = level_create(&recording, levels, rows, picture.ranges->row_count);
        if (picture.cells->row_count + level.bins->row_count <= most_cells) {
            append_rows(picture.ranges, level.ranges);
            append_rows(picture.cells, level.bins);
            finished = level.is_finest || rows < FIRST_LEVEL_ROWS;
            levels++;
            rows *= 2;
        } else {
            finished = levels > 0 || rows < FEWEST_ROWS;
            rows /= 2;
        }
        level_deinit(&level);
    }
    g_array_unref(recording.tiles);
    return picture;
}

void address_picture_deinit(struct address_picture *picture)
{
    table_destroy(picture->ranges);
    table_destroy(picture->cells);
}
