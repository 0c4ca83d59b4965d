#include "collector/translation.h"

#include "collector/flags.h"
#include "collector/heat.h"
#include "collector/instrument.h"
#include "collector/loads.h"
#include "collector/output.h"

struct span {
    Addr start, end;
};

static bool instrumenting;
static bool has_translated;
static const VexTranslateArgs *translating;

/* Valgrind knows a translation in one of these segments by its first byte alone. That lets a hot
 * one be discarded without those that overlap it, and lets a path have any number of pieces. In
 * return, Valgrind's own discards are widened to the whole segment. */
static XArray *path_segments;

static bool adopt_segment(Addr address)
{
    const NSegment *segment = paths_segment(address);
    if (!segment)
        return false;
    struct span span = {segment->start, segment->end + 1};
    for (Word i = VG_(sizeXA)(path_segments) - 1; i >= 0; i--) {
        const struct span *known = VG_(indexXA)(path_segments, i);
        if (known->start == span.start && known->end == span.end)
            return true;
    }
    VG_(addToXA)(path_segments, &span);
    return true;
}

void WRAPPER(vgPlain_discard_translations)(Addr start, ULong size, const HChar *who)
{
    REAL(vgPlain_discard_translations)(start, size, who);
    for (Word i = VG_(sizeXA)(path_segments) - 1; i >= 0; i--) {
        struct span span = *(struct span *)VG_(indexXA)(path_segments, i);
        if (span.end <= start || span.start >= start + size)
            continue;
        VG_(removeIndexXA)(path_segments, i);
        if (span.start < start || span.end > start + size)
            REAL(vgPlain_discard_translations)(span.start, span.end - span.start, who);
    }
}

static IRSB *instrument(IRSB *block, Addr address)
{
    bool may_grow = !translating->preamble_function && adopt_segment(address);
    if (may_grow)
        translating->guest_extents->len[0] = 1;
    bool is_hot = may_grow && heat_is_hot(address);
    struct path path;
    if (!is_hot || !paths_choose(translating, &path)) {
        flags_drop_dead_saves(block, false);
        path.length = 1;
        path.blocks[0] = block;
    }
    return instrument_path(&path, may_grow && !is_hot);
}

/* Valgrind's optimiser deletes loads before a tool sees them, so the collector goes before it. */
IRSB *WRAPPER(do_iropt_BB)(IRSB *block, specialiser *specialise, precision_test *is_precise,
                           VexRegisterUpdates updates, Addr address, VexArch guest)
{
    if (paths_are_decoding())
        return block;
    has_translated = true;
    if (instrumenting)
        block = instrument(block, address);
    else
        flags_drop_dead_saves(block, false);

    IRSB *optimised = REAL(do_iropt_BB)(loads_copy(block, false), specialise, is_precise, updates,
                                        address, guest);
    if (loads_count(optimised) < loads_count(block))
        optimised = REAL(do_iropt_BB)(loads_copy(block, true), specialise, is_precise, updates,
                                      address, guest);
    flags_finish(optimised);
    return optimised;
}

/* With no tool pass after the optimiser, Valgrind also skips the clean-up that follows one. */
VexTranslateResult WRAPPER(LibVEX_Translate)(VexTranslateArgs *arguments)
{
    arguments->instrument1 = NULL;
    translating = arguments;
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
    path_segments = VG_(newXA)(VG_(malloc), "bandsaw.segments", VG_(free), sizeof(struct span));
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
        WRAPPER(vgPlain_discard_translations)(0, ~(ULong)0xfff, "bandsaw");
}

void translation_discard_hot(void)
{
    for (Addr block; (block = heat_take_hot());)
        REAL(vgPlain_discard_translations)(block, 1, "bandsaw");
}
