/* Line tables, decoded one unit at a time.
 *
 * libdw sorts all rows of a unit by address and forgets their sequences. That mixes the rows of
 * functions which the linker discarded, and which start at address 0, into the code that was kept,
 * and lets a row at the very end of one function claim the start of the next. So the line program
 * is run here, and only its table of files is left to libdw. */
#pragma once

#include "debuginfo/units.h"

/* The file and line of an instruction. False where the table has no row, or one for line 0. */
bool unit_line_at(struct binary *binary, struct unit *unit, uint64_t address, const char **file_ret,
                  uint32_t *line_ret);
