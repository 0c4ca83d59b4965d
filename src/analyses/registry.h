/* The analyses that `--analyses` can name. */
#pragma once

#include "engine/analysis.h"

extern const struct analysis_kind flow_analysis;
extern const struct analysis_kind counts_analysis;
extern const struct analysis_kind data_analysis;
extern const struct analysis_kind align_analysis;
extern const struct analysis_kind cache_analysis;
extern const struct analysis_kind transfer_analysis;
