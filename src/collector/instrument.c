#include "collector/instrument.h"

#include "collector/arch.h"
#include "collector/heat.h"
#include "collector/hooks.h"
#include "collector/ir.h"
#include "collector/output.h"
#include "collector/threads.h"
#include "collector/values.h"

#define MAX_INSTRUCTIONS 160
#define MAX_ACCESSES 600
#define MAX_EXITS 256
#define MAX_WORDS (MAX_ACCESSES + 8 * PATH_MAX_BLOCKS)
/* The engine is quickest when accesses in a row have their words close together. */
#define REUSED_WORDS 3

/* One block of the path, as the engine will hear of it. */
struct description {
    struct block_event form;
    struct exit_form *exits;
    struct access_form *accesses;
    uint8_t *lengths;
};

static struct builder {
    IRSB *out;
    IRExpr *run; /* the address of the run */
    int words;
    IRExpr *roots[MAX_WORDS];    /* what each word holds */
    IRConst *headers[MAX_EXITS]; /* completed once the run's length is known */
    struct exit_form exits[MAX_EXITS];
    struct access_form accesses[MAX_ACCESSES];
    uint8_t lengths[MAX_INSTRUCTIONS];
    struct description blocks[PATH_MAX_BLOCKS];

    struct description *block; /* the current one */
    const IRStmt *inverted;    /* its conditional jump, if the path goes where that leads */
    bool goes_on;              /* the path does not end with it */

    struct operands operands; /* of the current instruction... */
    uint64_t address;         /* ...which is here, */
    uint16_t accesses_before; /* and comes after these */
    uint16_t instructions_before;
} builder;

static uint64_t next_exit_id = FIRST_EXIT;
static uint64_t unchecked_words;

static IRExpr *word_address(int word)
{
    return word ? ir_atom(builder.out, IRExpr_Binop(Iop_Add64, builder.run, ir_word(8UL * word)))
                : builder.run;
}

static void store_word(int word, IRExpr *value)
{
    IRExpr *atom = ir_atom(builder.out, value);
    addStmtToIRSB(builder.out, IRStmt_Store(Iend_LE, word_address(word), atom));
}

static int add_word(IRExpr *value)
{
    int word = builder.words++;
    tl_assert(word < MAX_WORDS);
    builder.roots[word] = value;
    store_word(word, value);
    return word;
}

static struct operand add_operand(struct sum sum)
{
    if (!sum.root)
        return (struct operand){.offset = sum.offset};
    if (sum.offset != (int32_t)sum.offset) {
        IRExpr *whole = IRExpr_Binop(Iop_Add64, sum.root, ir_word(sum.offset));
        return (struct operand){.word = add_word(whole)};
    }
    for (int word = builder.words - 1; word > 0 && word >= builder.words - REUSED_WORDS; word--)
        if (values_same(builder.roots[word], sum.root))
            return (struct operand){sum.offset, word};
    return (struct operand){sum.offset, add_word(sum.root)};
}

/* The index in the path of the exit that comes next. */
static ptrdiff_t next_exit(void)
{
    return builder.block->exits - builder.exits + builder.block->form.exits;
}

static IRExpr *new_header(void)
{
    tl_assert(next_exit() < MAX_EXITS);
    IRExpr *header = ir_word(0);
    builder.headers[next_exit()] = header->Iex.Const.con;
    return header;
}

static void add_access(const struct piece *piece)
{
    int index = builder.block->form.accesses++;
    struct access_form *access = &builder.block->accesses[index];
    tl_assert(access < builder.accesses + MAX_ACCESSES);
    *access = piece->form;
    access->instruction = builder.instructions_before;
    if (piece->guard) {
        IRExpr *address = ir_word(piece->address.offset);
        if (piece->address.root)
            address = IRExpr_Binop(Iop_Add64, piece->address.root, address);
        access->address.word = add_word(IRExpr_ITE(piece->guard, address, ir_word(0)));
        access->flags |= ACCESS_GUARDED;
    } else if (channel->wants & WANT_ADDRESSES) {
        access->address = add_operand(piece->address);
    }
    const IRStmt *statement = builder.operands.block->stmts[piece->statement];
    if (statement->tag == Ist_WrTmp)
        values_set_loaded(statement->Ist.WrTmp.tmp, index);
}

/* A guard may depend on what its statement does; other accesses are recorded before it. */
static void add_accesses_at(int statement, bool guarded)
{
    for (int i = 0; i < builder.operands.count; i++) {
        const struct piece *piece = &builder.operands.pieces[i];
        if (piece->statement == statement && (piece->guard != NULL) == guarded)
            add_access(piece);
    }
}

static enum exit_kind exit_kind(IRJumpKind jump, bool restarts)
{
    if (restarts && builder.operands.repeats)
        return EXIT_REPEAT;
    switch (jump) {
    case Ijk_Call:
        return arch_is_true_call() ? EXIT_CALL : EXIT_JUMP;
    case Ijk_Ret:
        return EXIT_RETURN;
    case Ijk_ClientReq:
    case Ijk_Sys_syscall:
        return EXIT_SYSTEM_CALL;
    case Ijk_Boring: /* a jump to itself, or an atomic operation that lost a race and starts over */
        return restarts && builder.operands.count ? EXIT_FAULT : EXIT_JUMP;
    default:
        return restarts ? EXIT_FAULT : EXIT_JUMP;
    }
}

static struct exit_form *add_exit(IRJumpKind jump, struct sum target)
{
    struct exit_form *exit = &builder.block->exits[builder.block->form.exits++];
    enum exit_kind kind =
        exit_kind(jump, !target.root && target.offset == (int64_t)builder.address);
    bool is_complete = kind != EXIT_REPEAT && kind != EXIT_FAULT;
    *exit = (struct exit_form){
        .target = add_operand(target),
        .instructions =
            is_complete ? builder.block->form.instructions : builder.instructions_before,
        .accesses = kind == EXIT_FAULT ? builder.accesses_before : builder.block->form.accesses,
        .kind = kind,
    };
    return exit;
}

static void add_last_exit(const IRSB *block)
{
    struct exit_form *exit = add_exit(block->jumpkind, values_sum(block->next));
    if (exit->kind != EXIT_CALL && exit->kind != EXIT_RETURN && !exit->target.word)
        return;
    IRExpr *stack_pointer = values_register(arch.stack_register);
    if (!stack_pointer)
        stack_pointer = ir_get(arch.stack_pointer_offset);
    exit->stack_pointer = add_operand(values_sum(stack_pointer));
    if (exit->kind == EXIT_RETURN && channel->wants & WANT_HOOKS) {
        builder.block->form.result_word = add_word(ir_get(arch.result_offset));
        hooks_check_return(builder.out, stack_pointer,
                           word_address(builder.block->form.result_word));
    }
}

/* Valgrind takes the five instructions of a client request for one. */
static void add_lengths(uint32_t length)
{
    enum {
        LONGEST_INSTRUCTION = 15,
        PREAMBLE_INSTRUCTIONS = 4
    };
    for (int i = length > LONGEST_INSTRUCTION ? PREAMBLE_INSTRUCTIONS : 0; i > 0; i--) {
        builder.block->lengths[builder.block->form.instructions++] = 4;
        length -= 4;
    }
    tl_assert(builder.block->lengths + builder.block->form.instructions <
              builder.lengths + MAX_INSTRUCTIONS - PREAMBLE_INSTRUCTIONS);
    builder.block->lengths[builder.block->form.instructions++] = length;
}

static bool is_division(const IRStmt *statement)
{
    const IRExpr *data = statement->Ist.WrTmp.data;
    return statement->tag == Ist_WrTmp && data->tag == Iex_Binop &&
           data->Iex.Binop.op >= Iop_DivModU64to32 && data->Iex.Binop.op <= Iop_DivModS128to64;
}

static void add_side_exit(const IRSB *block, IRStmt *jump)
{
    add_exit(jump->Ist.Exit.jk, values_sum(IRExpr_Const(jump->Ist.Exit.dst)));
    IRExpr *header = new_header();
    if (jump != builder.inverted) {
        addStmtToIRSB(builder.out, jump);
        /* An exit that the path follows is never that of a run. */
        if (!builder.goes_on || jump != block->stmts[block->stmts_used - 1])
            store_word(0, header);
        return;
    }
    /* The header that is in place is made to name the block's last exit. */
    builder.headers[next_exit()] = builder.headers[next_exit() - 1];
    builder.headers[next_exit() - 1] = header->Iex.Const.con;
    IRExpr *falls_through = ir_atom(builder.out, IRExpr_Unop(Iop_Not1, jump->Ist.Exit.guard));
    addStmtToIRSB(builder.out, IRStmt_Exit(falls_through, Ijk_Boring, block->next->Iex.Const.con,
                                           block->offsIP));
}

/* Valgrind counts down rcx, or lowers the stack pointer, before the access that may fault, and
 * would do so again when the program resumes. Without a red zone, it needs that to grow the stack.
 */
static bool must_wait(const IRStmt *statement, int index)
{
    const struct operands *operands = &builder.operands;
    if (statement->tag != Ist_Put || !operands->count ||
        index > operands->pieces[operands->count - 1].statement)
        return false;
    int number = arch_register_at(statement->Ist.Put.offset);
    return arch.has_red_zone &&
           (number == arch.stack_register || (operands->repeats && number != NO_REGISTER));
}

/* Returns the index of the next instruction's mark. */
static int add_instruction(const IRSB *block, int mark)
{
    struct operands *operands = &builder.operands;
    uint32_t length = block->stmts[mark]->Ist.IMark.len; /* 0 if Valgrind cannot decode it */
    builder.address = block->stmts[mark]->Ist.IMark.addr;
    builder.accesses_before = builder.block->form.accesses;
    builder.instructions_before = builder.block->form.instructions;
    add_lengths(length);

    operands->code = (const uint8_t *)builder.address;
    operands->block = block;
    operands->repeats = false;
    operands->count = 0;
    arch_begin_instruction(operands->code);
    int end = mark + 1;
    for (; end < block->stmts_used && block->stmts[end]->tag != Ist_IMark; end++) {
        operands_gather(operands, end);
        values_follow(block->stmts[end]);
    }
    operands->first_statement = mark;
    operands->last_statement = end - 1;
    if (length && (operands->count || arch.drops_loads))
        arch_correct_operands(operands);

    IRStmt *waiting = NULL;
    for (int i = mark; i < end; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_NoOp && !operands->count)
            continue;
        add_accesses_at(i, false);
        /* Registers are brought up to date only before an access, and a division can fault too. */
        if (is_division(statement))
            store_word(0, IRExpr_Const(builder.headers[next_exit()]));
        if (statement->tag == Ist_Exit)
            add_side_exit(block, statement);
        else if (!waiting && must_wait(statement, i))
            waiting = statement;
        else
            addStmtToIRSB(builder.out, statement);
        add_accesses_at(i, true);
        if (waiting && i == operands->pieces[operands->count - 1].statement)
            addStmtToIRSB(builder.out, waiting);
    }
    return end;
}

static void flush_from_block(void)
{
    struct thread_words *words = threads_running();
    output_cursor = words->cursor;
    heat_sample(channel->staging);
    output_flush();
    words->cursor = output_cursor;
}

static bool goes_forward(const IRConst *target, uint64_t start)
{
    return target->Ico.U64 > start;
}

/* Every cycle of blocks has a jump that is indirect or does not go forward, so only blocks with
 * such a jump need check for room, while the other blocks together fit in what is spare. */
static bool needs_room_check(const IRSB *block, uint64_t start)
{
    if (unchecked_words + MAX_WORDS > UNCHECKED_WORDS || block->next->tag != Iex_Const ||
        !goes_forward(block->next->Iex.Const.con, start))
        return true;
    for (int i = 0; i < block->stmts_used; i++)
        if (block->stmts[i]->tag == Ist_Exit && !goes_forward(block->stmts[i]->Ist.Exit.dst, start))
            return true;
    return false;
}

/* Returns the constant that is to hold the run's size in bytes. */
static IRConst *begin_run(bool checks_room)
{
    IRSB *out = builder.out;
    if (checks_room) {
        IRExpr *is_full = IRExpr_Binop(Iop_CmpLT64U, ir_get(THREAD_WORD(flush_limit)),
                                       ir_get(THREAD_WORD(cursor)));
        IRDirty *call =
            ir_call_if(out, is_full, "flush_from_block", flush_from_block, mkIRExprVec_0());
        ir_call_modifies(call, THREAD_WORD(cursor), sizeof(uint64_t));
    }
    IRExpr *size = ir_word(0);
    builder.run = ir_atom(out, ir_get(THREAD_WORD(cursor)));
    IRExpr *after = ir_atom(out, IRExpr_Binop(Iop_Add64, builder.run, size));
    addStmtToIRSB(out, IRStmt_Put(THREAD_WORD(cursor), after));
    return size->Iex.Const.con;
}

static void add_hook(void)
{
    bool stores_result;
    if (!hooks_find(builder.block->form.address, &stores_result))
        return;
    builder.block->form.arguments_word = builder.words;
    for (int i = 0; i < HOOK_ARGUMENTS; i++)
        add_word(ir_get(arch.argument_offsets[i]));
    if (stores_result)
        hooks_watch_result(builder.out);
}

/* A return can go elsewhere than to its call. An exit in mid-path must name its target, so this one
 * names it where Valgrind does not look, and has the scheduler go by the register. */
static void leave_unless_returned(const IRSB *block, uint64_t expected)
{
    IRSB *out = builder.out;
    addStmtToIRSB(out, IRStmt_Put(block->offsIP, block->next));
    IRExpr *strays = ir_atom(out, IRExpr_Binop(Iop_CmpNE64, block->next, ir_word(expected)));
    addStmtToIRSB(out, IRStmt_Exit(strays, Ijk_Yield, IRConst_U64(0), THREAD_WORD(discarded)));
}

/* `onward` is the address of the path's next block, or 0. */
static void add_block(const IRSB *block, uint64_t onward)
{
    struct block_event *form = &builder.block->form;
    int index = ir_first_mark(block);
    *form = (struct block_event){.address = block->stmts[index]->Ist.IMark.addr};
    bool returns = block->jumpkind == Ijk_Ret;
    bool inverts = onward && !returns && onward != ir_constant(block->next);
    builder.goes_on = onward && !returns;
    builder.inverted = inverts ? block->stmts[block->stmts_used - 1] : NULL;
    values_begin_block();

    store_word(0, new_header());
    add_hook();
    if (builder.block != builder.blocks)
        addStmtToIRSB(builder.out, IRStmt_Put(block->offsIP, ir_word(form->address)));
    while (index < block->stmts_used)
        index = add_instruction(block, index);
    add_last_exit(block);
    if (onward && returns)
        leave_unless_returned(block, onward);
    form->onward_exit = onward ? form->exits - inverts : 0;
}

static char *append(char *to, const void *from, size_t size)
{
    VG_(memcpy)(to, from, size);
    return to + size;
}

static void describe(struct description *block, bool is_sampled)
{
    struct block_event *form = &block->form;
    form->words = builder.words;
    for (int i = 0; i < form->exits; i++) {
        builder.headers[block->exits - builder.exits + i]->Ico.U64 =
            record_header(next_exit_id++, form->words);
        heat_add_exit(is_sampled ? form->address : 0, i == form->exits - 1);
    }
    size_t exits_size = form->exits * sizeof *block->exits;
    size_t accesses_size = form->accesses * sizeof *block->accesses;
    char *next =
        output_reserve(EVENT_BLOCK, sizeof *form + exits_size + accesses_size + form->instructions);
    next = append(next, form, sizeof *form);
    next = append(next, block->exits, exits_size);
    next = append(next, block->accesses, accesses_size);
    append(next, block->lengths, form->instructions);
}

IRSB *instrument_path(const struct path *path, bool is_sampled)
{
    const IRSB *first = path->blocks[0];
    const IRSB *last = path->blocks[path->length - 1];
    values_begin_path(first->tyenv);
    /* The old blocks are not used again, so the new one takes over their temporaries. */
    builder.out = emptyIRSB();
    builder.out->tyenv = first->tyenv;
    builder.out->next = last->next;
    builder.out->jumpkind = last->jumpkind;
    builder.out->offsIP = last->offsIP;

    /* A check for self-modifying code may come first, and leave before the block has begun. */
    for (int i = 0; first->stmts[i]->tag != Ist_IMark; i++)
        if (first->stmts[i]->tag != Ist_NoOp)
            addStmtToIRSB(builder.out, first->stmts[i]);

    bool checks_room = path->length > 1 || needs_room_check(first, ir_block_address(first));
    IRConst *size = begin_run(checks_room);
    builder.words = 1;
    struct description next = {
        .exits = builder.exits, .accesses = builder.accesses, .lengths = builder.lengths};
    for (int i = 0; i < path->length; i++) {
        builder.block = &builder.blocks[i];
        *builder.block = next;
        add_block(path->blocks[i],
                  i + 1 < path->length ? ir_block_address(path->blocks[i + 1]) : 0);
        next.exits += builder.block->form.exits;
        next.accesses += builder.block->form.accesses;
        next.lengths += builder.block->form.instructions;
    }

    size->Ico.U64 = builder.words * sizeof(uint64_t);
    unchecked_words += checks_room ? 0 : builder.words;
    for (int i = 0; i < path->length; i++)
        describe(&builder.blocks[i], is_sampled);
    return builder.out;
}
