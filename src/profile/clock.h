/* The weights of the modelled clock. A recording saves them as settings, and a report may replace
 * them, since a profile holds instructions and misses and never cycles. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum weight {
    WEIGHT_INSTRUCTION,
    WEIGHT_L1_MISS,
    WEIGHT_L2_MISS,
    WEIGHT_LL_MISS,
    WEIGHT_COUNT
};

struct weight_name {
    const char *option;
    const char *setting;
    const char *fallback; /* the default value */
};

extern const struct weight_name weight_names[WEIGHT_COUNT];

/* Entries for an array of an analysis's or a view's options. */
/* clang-format off */
#define CLOCK_OPTIONS \
    {"instruction-cycles", "N", "Modelled cycles per instruction (1)"}, \
    {"l1-miss-cycles", "N", "Further cycles per miss in I1 or D1 (10)"}, \
    {"l2-miss-cycles", "N", "Further cycles per miss in L2, if there is one (30)"}, \
    {"ll-miss-cycles", "N", "Further cycles per miss in the last level (200)"}
/* clang-format on */

struct clock_weights {
    uint64_t cycles[WEIGHT_COUNT];
};

/* Sets one weight from its text, or to its default if that is null. Fails as ERROR_USAGE. */
bool clock_weights_set(struct clock_weights *weights, enum weight weight, const char *text,
                       GError **error);
