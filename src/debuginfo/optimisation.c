/* Tells optimised code by the traces that each compiler leaves in DWARF. */
#include "debuginfo/binary_private.h"
#include "debuginfo/die.h"

#include <string.h>

/* GCC lists its options after its version, unless it was told not to. The last -O counts. */
static bool gcc_has_optimised(const char *producer)
{
    const char *level = g_strrstr(producer, " -O");
    return level ? level[strlen(" -O")] != '0' : !strstr(producer, " -");
}

bool binary_is_optimised(struct binary *binary, uint64_t address)
{
    Dwarf_Die unit, function;
    if (!binary_unit_at(binary, address, &unit))
        return true;
    if (dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
        return false;
    const char *producer = die_string(&unit, DW_AT_producer) ?: "";
    if (g_str_has_prefix(producer, "GNU "))
        return gcc_has_optimised(producer);
    /* Clang describes call sites only when it optimises. */
    if (strstr(producer, "clang version") && binary_subprogram_at(binary, address, &function))
        return dwarf_hasattr(&function, DW_AT_call_all_calls) ||
               dwarf_hasattr(&function, DW_AT_GNU_all_call_sites);
    return true;
}
