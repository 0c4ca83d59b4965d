/* The rows go to an aggregate function, which costs less than stepping through them. It fills
 * blocks, and a few of those go round between the two threads. */
#include "profile/reader.h"

#include <sqlite3.h>

#define MAX_COLUMNS 32
#define BLOCK_CELLS 8192
#define BLOCKS 8

struct block {
    size_t used; /* 0 in the block that ends the rows */
    union scan_cell cells[BLOCK_CELLS];
};

struct reading {
    sqlite3_stmt *statement;
    bool is_text[MAX_COLUMNS];
    union scan_cell unknown[MAX_COLUMNS];
    GThread *thread;
    GAsyncQueue *full, *empty;
    struct block *filling, *at_hand;
    int spare_blocks;           /* that the thread may yet allocate */
    int is_urgent, is_unwanted; /* atomic: finish without waiting, and do not even finish */
    bool has_failed;
};

static struct block *empty_block(struct reading *reading)
{
    struct block *block = g_async_queue_try_pop(reading->empty);
    if (!block && !g_atomic_int_get(&reading->is_urgent) && reading->spare_blocks-- <= 0)
        block = g_async_queue_pop(reading->empty);
    block = block ? block : g_new(struct block, 1);
    block->used = 0;
    return block;
}

static void hand_over(struct reading *reading)
{
    g_async_queue_push(reading->full, reading->filling);
    reading->filling = empty_block(reading);
}

static const char *text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text || g_utf8_validate(text, -1, NULL))
        return g_intern_string(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_intern_string(valid);
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct reading *reading = sqlite3_user_data(context);
    union scan_cell *cells = reading->filling->cells + reading->filling->used;
    for (int i = 0; i < count; i++) {
        if (reading->is_text[i])
            cells[i].text = text_of(values[i]);
        else if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            cells[i].number = NO_NUMBER;
        else
            cells[i].number = sqlite3_value_int64(values[i]);
    }
    reading->filling->used += count;
    if (reading->filling->used + count <= BLOCK_CELLS)
        return;
    hand_over(reading);
    if (g_atomic_int_get(&reading->is_unwanted))
        sqlite3_result_error(context, "unwanted", -1);
}

static void take_nothing(sqlite3_context *context)
{
}

static void *read_rows(void *pointer)
{
    struct reading *reading = pointer;
    reading->filling = empty_block(reading);
    reading->has_failed = reading->statement && sqlite3_step(reading->statement) != SQLITE_ROW &&
                          !g_atomic_int_get(&reading->is_unwanted);
    if (reading->filling->used)
        hand_over(reading);
    g_async_queue_push(reading->full, reading->filling);
    return NULL;
}

void profile_note_damage(struct profile *profile)
{
    if (!profile->damage)
        profile->damage = g_strdup(sqlite3_errmsg(profile->database));
}

struct sqlite3 *profile_database(struct profile *profile)
{
    struct reading *reading = g_steal_pointer(&profile->reading);
    if (!reading)
        return profile->database;
    if (reading->thread) {
        g_atomic_int_set(&reading->is_urgent, true);
        g_async_queue_push(reading->empty, g_new(struct block, 1)); /* in case it waits */
        g_thread_join(reading->thread);
    }
    if (reading->has_failed)
        profile_note_damage(profile);
    sqlite3_finalize(reading->statement);
    return profile->database;
}

/* Returns the names c0, c1 and so on for the columns, as a new string; null on failure. */
static char *describe_columns(struct scan *scan, sqlite3 *database, const char *select)
{
    struct reading *reading = scan->reading;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, select, -1, &statement, NULL) != SQLITE_OK)
        return NULL;
    scan->column_count = sqlite3_column_count(statement);
    g_assert(scan->column_count <= MAX_COLUMNS);
    GString *names = g_string_new(NULL);
    for (int i = 0; i < (int)scan->column_count; i++) {
        g_string_append_printf(names, "%sc%d", i ? ", " : "", i);
        reading->is_text[i] = g_strcmp0(sqlite3_column_decltype(statement, i), "TEXT") == 0;
        reading->unknown[i] =
            reading->is_text[i] ? (union scan_cell){.text = NULL} : (union scan_cell){NO_NUMBER};
    }
    sqlite3_finalize(statement);
    return g_string_free(names, FALSE);
}

static bool prepare(struct scan *scan, sqlite3 *database, const char *select)
{
    g_autofree char *names = describe_columns(scan, database, select);
    if (!names)
        return false;
    g_autofree char *whole =
        g_strdup_printf("WITH given(%s) AS (%s) SELECT take(%s) FROM given", names, select, names);
    return sqlite3_create_function(database, "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                   scan->reading, NULL, take_row, take_nothing) == SQLITE_OK &&
           sqlite3_prepare_v2(database, whole, -1, &scan->reading->statement, NULL) == SQLITE_OK;
}

struct scan *profile_scan(struct profile *profile, const char *select)
{
    struct reading *reading = g_new(struct reading, 1);
    *reading = (struct reading){.full = g_async_queue_new_full(g_free),
                                .empty = g_async_queue_new_full(g_free),
                                .spare_blocks = BLOCKS};
    struct scan *scan = g_new(struct scan, 1);
    *scan = (struct scan){profile, reading->unknown, reading->unknown, .reading = reading};
    if (!prepare(scan, profile_database(profile), select))
        profile_note_damage(profile);
    if (profile->damage)
        g_clear_pointer(&reading->statement, sqlite3_finalize);

    profile->reading = reading;
    reading->thread = g_thread_try_new("scan", read_rows, reading, NULL);
    if (!reading->thread) {
        reading->is_urgent = true;
        read_rows(reading);
    }
    return scan;
}

static void stop_reading(struct scan *scan)
{
    if (scan->profile->reading == scan->reading)
        profile_database(scan->profile);
}

void scan_destroy(struct scan *scan)
{
    if (!scan)
        return;
    struct reading *reading = scan->reading;
    g_atomic_int_set(&reading->is_unwanted, true);
    stop_reading(scan);
    g_async_queue_unref(reading->full);
    g_async_queue_unref(reading->empty);
    g_free(reading->at_hand);
    g_free(reading);
    g_free(scan);
}

bool scan_next_block(struct scan *scan)
{
    struct reading *reading = scan->reading;
    if (!reading->at_hand || reading->at_hand->used) {
        if (reading->at_hand)
            g_async_queue_push(reading->empty, reading->at_hand);
        reading->at_hand = g_async_queue_pop(reading->full);
    }
    scan->on_row = reading->at_hand->used > 0;
    scan->row = scan->on_row ? reading->at_hand->cells : reading->unknown;
    scan->end = scan->row + reading->at_hand->used;
    if (!scan->on_row)
        stop_reading(scan);
    return scan->on_row;
}
