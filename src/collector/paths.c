#include "collector/paths.h"

#include "collector/flags.h"
#include "collector/heat.h"
#include "collector/ir.h"

/* These keep a translation within what Valgrind's fixed buffers hold. */
#define MAX_INSTRUCTIONS 100
#define MAX_STATEMENTS 900
#define MAX_DECODED_STATEMENTS 2500
#define MAX_DECODED (3 * PATH_MAX_BLOCKS)
/* A path ends where fewer than this many runs in 100 would still be on it. */
#define MIN_SHARE 30

struct decoding {
    Addr address;
    IRSB *block; /* null if it cannot be part of a path */
};

static struct chooser {
    const VexTranslateArgs *arguments;
    const NSegment *segment;
    bool is_decoding;
    int decoded_statements;
    int decoded_count;
    struct decoding decoded[MAX_DECODED];
    int call_count;
    Addr returns[PATH_MAX_BLOCKS]; /* of the calls that the path is in */
} chooser;

const NSegment *paths_segment(Addr address)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    return segment && segment->kind == SkFileC && segment->hasX && !segment->hasW ? segment : NULL;
}

bool paths_are_decoding(void)
{
    return chooser.is_decoding;
}

/* The front end starts by freeing all that it has made. */
void WRAPPER(vexSetAllocModeTEMP_and_clear)(void)
{
    if (!chooser.is_decoding)
        REAL(vexSetAllocModeTEMP_and_clear)();
}

static IRSB *run_front_end(Addr address)
{
    VexTranslateArgs arguments = *chooser.arguments;
    VexGuestExtents extents;
    arguments.guest_bytes = (const UChar *)address;
    arguments.guest_bytes_addr = address;
    arguments.guest_extents = &extents;
    arguments.sigill_diag = False;
    VexTranslateResult result;
    VexRegisterUpdates updates;
    chooser.is_decoding = true;
    IRSB *block = LibVEX_FrontEnd(&arguments, &result, &updates);
    chooser.is_decoding = false;
    chooser.decoded_statements += block->stmts_used;
    return result.n_sc_extents || block->jumpkind == Ijk_NoDecode ? NULL : block;
}

static IRSB *decode(Addr address)
{
    for (int i = 0; i < chooser.decoded_count; i++)
        if (chooser.decoded[i].address == address)
            return chooser.decoded[i].block;
    if (chooser.decoded_count == MAX_DECODED ||
        chooser.decoded_statements > MAX_DECODED_STATEMENTS || address < chooser.segment->start ||
        address > chooser.segment->end ||
        !chooser.arguments->chase_into_ok(chooser.arguments->callback_opaque, address))
        return NULL;
    IRSB *block = run_front_end(address);
    chooser.decoded[chooser.decoded_count++] = (struct decoding){address, block};
    return block;
}

/* 0 unless the block ends in a conditional jump. */
static Addr side_target(const IRSB *block)
{
    const IRStmt *last = block->stmts[block->stmts_used - 1];
    return last->tag == Ist_Exit && last->Ist.Exit.jk == Ijk_Boring ? last->Ist.Exit.dst->Ico.U64
                                                                    : 0;
}

/* The address that the block's last instruction saves as that of the next one, or 0. */
static Addr saved_return(const IRSB *block)
{
    int mark = block->stmts_used - 1;
    while (block->stmts[mark]->tag != Ist_IMark)
        mark--;
    Addr after = block->stmts[mark]->Ist.IMark.addr + block->stmts[mark]->Ist.IMark.len;
    for (int i = mark; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if ((statement->tag == Ist_Store && ir_constant(statement->Ist.Store.data) == after) ||
            (statement->tag == Ist_Put && ir_constant(statement->Ist.Put.data) == after))
            return after;
    }
    return 0;
}

/* Where the block usually leads, or 0. Lowers `share` by how often it does not. */
static Addr predict(const IRSB *block, unsigned *share)
{
    Addr next = ir_constant(block->next);
    switch (block->jumpkind) {
    case Ijk_Call:
        chooser.returns[chooser.call_count] = saved_return(block);
        chooser.call_count += chooser.returns[chooser.call_count] != 0;
        return next;
    case Ijk_Ret:
        return chooser.call_count ? chooser.returns[--chooser.call_count] : 0;
    case Ijk_Boring:
        break;
    default:
        return 0;
    }
    unsigned by_last = heat_last_share(ir_block_address(block));
    if (side_target(block) && next && by_last < 50) {
        *share = *share * (100 - by_last) / 100;
        return side_target(block);
    }
    if (ir_count(block, Ist_Exit))
        *share = *share * by_last / 100;
    return next;
}

static bool leads_to_dead_flags(Addr target)
{
    const IRSB *block = target ? decode(target) : NULL;
    return block && flags_are_dead_before(block);
}

static bool leaves_dead_flags(const IRSB *block)
{
    return leads_to_dead_flags(ir_constant(block->next)) &&
           (!side_target(block) || leads_to_dead_flags(side_target(block)));
}

/* Makes each block a copy whose temporaries are those of one whole. */
static void join(struct path *path)
{
    IRSB *whole = emptyIRSB();
    whole->offsIP = path->blocks[0]->offsIP;
    for (int i = 0; i < path->length; i++) {
        IRSB *block = path->blocks[i];
        bool has_dead_flags = leaves_dead_flags(block);
        IRSB source = *block;
        source.next = deepCopyIRExpr(block->next);
        concatenate_irsbs(whole, &source);
        path->blocks[i] = whole;
        whole = emptyIRSB();
        whole->offsIP = block->offsIP;
        whole->tyenv = path->blocks[i]->tyenv;
        flags_drop_dead_saves(path->blocks[i], has_dead_flags);
    }
}

static bool has_block(const struct path *path, Addr address)
{
    for (int i = 0; i < path->length; i++)
        if (ir_block_address(path->blocks[i]) == address)
            return true;
    return false;
}

/* Whether a jump goes back to the top of a loop, which should begin a path of its own. */
static bool enters_loop(const struct path *path, Addr target)
{
    const IRSB *last = path->blocks[path->length - 1];
    return last->jumpkind == Ijk_Boring && target <= ir_block_address(last) &&
           heat_is_hot(target) && (side_target(last) || has_block(path, target));
}

bool paths_choose(const VexTranslateArgs *arguments, struct path *path_ret)
{
    Addr head = arguments->guest_bytes_addr;
    chooser = (struct chooser){.arguments = arguments, .segment = paths_segment(head)};
    struct path *path = path_ret;
    path->length = 0;
    int instructions = 0;
    int statements = 0;
    int whole_trips = 0; /* the length at which the path last came back to its head */
    unsigned share = 100;
    for (Addr address = chooser.segment ? head : 0;
         address && share >= MIN_SHARE && path->length < PATH_MAX_BLOCKS;) {
        IRSB *block = decode(address);
        if (!block)
            break;
        instructions += ir_count(block, Ist_IMark);
        statements += block->stmts_used - ir_count(block, Ist_NoOp);
        if (path->length && (instructions > MAX_INSTRUCTIONS || statements > MAX_STATEMENTS))
            break;
        path->blocks[path->length++] = block;
        address = predict(block, &share);
        if (address == head)
            whole_trips = path->length;
        else if (address && enters_loop(path, address))
            break;
    }
    if (whole_trips)
        path->length = whole_trips;
    if (path->length)
        join(path);
    return path->length > 0;
}
