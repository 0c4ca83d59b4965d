/* The tables that the page draws: which views they come from, and how much room each gets. */
#pragma once

#include "viewer/encoder.h"

/* Every table for the parts that the encoder's query selects, by the names of Tables in
 * viewer/src/model.ts, in about `budget` bytes. Where an analysis was off, a sentence that says how
 * to turn it on stands in place of the table. */
json_object *encode_tables(struct encoder *encoder, size_t budget, GError **error);
