/* Gives functions names that tell them apart, since some readers know a function by name alone. */
#pragma once

#include "profile/reader.h"

/* `names` has an entry for each of the profile's functions. Sets those for which `wanted` is true,
 * to interned text: the whole name, and in brackets whatever else it takes to make it unique. */
void name_functions(const struct profile *profile, const bool *wanted, const char **names);
