/* Saves what a command made of a profile where -o says. */
#pragma once

#include "base/error.h"

/* Writes to standard output if `path` is null or "-", and writes through links and into devices.
 * Refuses to replace the profile at `input`. */
bool write_output_file(const char *path, const char *input, const GString *text, GError **error);
