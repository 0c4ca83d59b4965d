/* Chooses the source text that the page holds. */
#pragma once

#include "viewer/encoder.h"

/* Gives each entry of the encoder's files its "runs" of text, about `budget` bytes in all. Call it
 * after the last table. The lines around the places come first, the heaviest before the others;
 * then whole files, as far as they fit. */
void encode_sources(struct encoder *encoder, size_t budget);
