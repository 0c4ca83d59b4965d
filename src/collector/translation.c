#include "collector/translation.h"

#include "collector/flags.h"
#include "collector/instrument.h"
#include "collector/output.h"

static bool instrumenting;
static bool has_translated;

/* Valgrind's optimiser deletes loads before a tool sees them, so the collector goes before it. */
IRSB *WRAPPER(do_iropt_BB)(IRSB *block, specialiser *specialise, precision_test *is_precise,
                           VexRegisterUpdates updates, Addr address, VexArch guest)
{
    has_translated = true;
    flags_drop_dead_saves(block);
    if (instrumenting)
        block = instrument_block(block);
    return REAL(do_iropt_BB)(block, specialise, is_precise, updates, address, guest);
}

/* With no tool pass after the optimiser, Valgrind also skips the clean-up that follows one. */
VexTranslateResult WRAPPER(LibVEX_Translate)(VexTranslateArgs *arguments)
{
    arguments->instrument1 = NULL;
    VexTranslateResult result = REAL(LibVEX_Translate)(arguments);
    tl_assert2(has_translated, "this Valgrind does not call do_iropt_BB where it can be wrapped");
    return result;
}

static Bool always(Int first, Int last, VexRegisterUpdates updates)
{
    return True;
}

/* Valgrind would move a load past updates of most registers, which a fault would then repeat. */
Addr WRAPPER(ado_treebuild_BB)(IRSB *block, precision_test *is_precise, VexRegisterUpdates updates)
{
    return REAL(ado_treebuild_BB)(block, always, updates);
}

/* Valgrind's checks of its own intermediate code take a good part of each translation. */
void WRAPPER(sanityCheckIRSB)(const IRSB *block, const HChar *caller, Bool must_be_flat,
                              IRType word)
{
    if (VG_(clo_verbosity) > 1)
        REAL(sanityCheckIRSB)(block, caller, must_be_flat, word);
}

/* The engine reads debug information. Valgrind's reader is slow, and older ones fail on DWARF 5. */
ULong WRAPPER(vgPlain_di_notify_mmap)(Addr address, Bool is_valgrind, Int fd)
{
    return 0;
}

void translation_init(void)
{
    VexControl *control = &VG_(clo_vex_control);
    control->guest_chase = False; /* it runs instructions that the machine would skip */
    control->iropt_unroll_thresh = 0;
    control->iropt_register_updates_default = VexRegUpdAllregsAtMemAccess;
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtMemAccess;
}

void translation_follow_channel(void)
{
    if (instrumenting == (channel->instrumenting != 0))
        return;
    instrumenting = !instrumenting;
    output_word_event(EVENT_INSTRUMENTATION, instrumenting);
    if (has_translated)
        VG_(discard_translations)(0, ~(ULong)0xfff, "bandsaw");
}
