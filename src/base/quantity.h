/* Sizes of memories and large counts, as people write them in options. */
#pragma once

#include "base/units.h"

#include <stdbool.h>

/* "32768", "32K", "1.5 MB", "2GiB": units are powers of 1024, in either case. */
bool parse_capacity(const char *text, uint64_t *bytes);

/* "1000000", "1e6", "1M", "2.5k": units are powers of 1000, in either case. */
bool parse_count(const char *text, uint64_t *count);

/* "32 KiB", "1280 KiB", "100 B": the largest binary unit that leaves a whole number. */
struct figure format_capacity(uint64_t bytes);
