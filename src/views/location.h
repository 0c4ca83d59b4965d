/* Rolls places up to the line, function or file that a row is about.
 *
 * A line is one location across inlined copies, template instances and binaries; code without
 * lines stays a whole function. `via` always keeps locations apart. What is finer than the grain
 * is unknown: null, NO_NUMBER, or a dictionary's row 0. */
#pragma once

#include "profile/reader.h"

enum grain {
    GRAIN_LINE,
    GRAIN_FUNCTION,
    GRAIN_FILE,
    GRAIN_COUNT
};

struct location {
    /* Equal for the locations that share a row and differ only in the function or binary to show.
     * It follows the order of path, line and name, and so serves to sort. */
    size_t identity;
    enum grain grain;
    const struct profile_file *file;
    int64_t line;
    const struct profile_function *function;
    const char *via;
    const struct profile_binary *binary;
    int64_t binary_offset; /* where there is no source */
    bool own;
};

/* The location at one grain of every place and every function of a profile. */
struct locations;

struct locations *locations_create(const struct profile *profile, enum grain grain);
void locations_destroy(struct locations *locations);

const struct location *locations_of_place(const struct locations *locations,
                                          const struct profile_place *place);
/* Not at GRAIN_LINE. */
const struct location *locations_of_function(const struct locations *locations,
                                             const struct profile_function *function);

/* Whether both are the same line, function or file, whatever their `via`. */
bool location_same_code(const struct location *a, const struct location *b);

/* "file.c:12", "file.c", or the base name of the binary where there is no source; "" for a writer
 * that is no code. A new string. */
char *location_where(const struct location *location);
/* The function's name, "0x1a2b0" in stripped code, or "" by file. A new string. */
char *location_name(const struct location *location);
/* "file.c:12 fill via memcpy", printable and shortened to fit `width` cells. A new string. */
char *location_describe(const struct location *location, int width);

/* The pieces of that description, for text that styles them apart. */
typedef struct location_words {
    char *where, *name, *via; /* never null */
} LocationWords;

struct location_words location_words(const struct location *location, int width);
void location_words_deinit(struct location_words *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LocationWords, location_words_deinit)
