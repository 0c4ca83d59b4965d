/* The analyses that `--analyses` can name. */
#pragma once

#include "engine/analysis.h"

extern const struct analysis_kind flow_analysis;
extern const struct analysis_kind counts_analysis;
extern const struct analysis_kind data_analysis;
extern const struct analysis_kind align_analysis;
extern const struct analysis_kind cache_analysis;
extern const struct analysis_kind transfer_analysis;

struct registration {
    const struct analysis_kind *kind;
    const char *purpose; /* for --help */
    bool is_default;
    const struct analysis_kind *includes; /* one that is turned on with it, or null */
};

/* In running order. It ends with a null kind. */
extern const struct registration analysis_registry[];
