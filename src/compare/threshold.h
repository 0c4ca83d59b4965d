/* A limit on how much a total may change, as people write it: 5%, 10MB, 1000, reads=2.5M, -10%. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum threshold_unit {
    THRESHOLD_PLAIN,
    THRESHOLD_PERCENT, /* of the old value */
    THRESHOLD_BYTES,
};

struct threshold {
    const char *key;   /* interned; null if none was named */
    const char *limit; /* as it was written, without the key; borrowed */
    enum threshold_unit unit;
    bool on_fall;    /* and not on growth */
    uint64_t amount; /* for a percentage, in billionths of the old value, so that it is exact */
};

/* Fails as ERROR_USAGE. */
bool threshold_parse(const char *text, struct threshold *threshold, GError **error);

/* Whether the change is more than the limit. Any growth from 0 exceeds a percentage. */
bool threshold_is_exceeded(const struct threshold *threshold, int64_t old_value, int64_t new_value);
