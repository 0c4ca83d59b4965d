#include "collector/arch.h"

#include "collector/ir.h"
#include "collector/values.h"

#include <libvex_guest_arm64.h>

#define AT(field) offsetof(VexGuestARM64State, guest_##field)
#define SP 31
#define ZERO_REGISTER 31

const struct arch arch = {
    .architecture = ARCHITECTURE_AARCH64,
    .stack_register = SP,
    .stack_pointer_offset = AT(XSP),
    .thread_pointer_offset = AT(TPIDR_EL0),
    .result_offset = AT(X0),
    .argument_offsets = {AT(X0), AT(X1), AT(X2), AT(X3)},
    .return_address_size = 0,
    .flags_offset = AT(CC_OP),
    .drops_loads = true,
};

int arch_register_at(int offset)
{
    return offset >= (int)AT(X0) && offset <= (int)AT(XSP) ? (offset - (int)AT(X0)) / 8
                                                           : NO_REGISTER;
}

static uint32_t opcode;
static struct sum old_base;

static uint32_t bits(int high, int low)
{
    return opcode >> low & ((2U << (high - low)) - 1);
}

static int64_t signed_bits(int high, int low)
{
    return (int32_t)(opcode << (31 - high)) >> (31 - high + low);
}

static bool matches(uint32_t mask, uint32_t value)
{
    return (opcode & mask) == value;
}

/* The classes of the architecture manual's index of load and store encodings. */
#define IS_PAIR matches(0x3a000000, 0x28000000)
#define IS_LITERAL matches(0x3b000000, 0x18000000)
#define IS_UNSIGNED_OFFSET matches(0x3b000000, 0x39000000)
#define IS_SIGNED_OFFSET matches(0x3b200000, 0x38000000)
#define IS_REGISTER_OFFSET matches(0x3b200c00, 0x38200800)
#define IS_STRUCTURE matches(0xbe000000, 0x0c000000)
#define IS_EXCLUSIVE_PAIR matches(0xbfa00000, 0x88200000)
#define IS_STORE_EXCLUSIVE (matches(0x3fe00000, 0x08000000) || matches(0xbfe00000, 0x88200000))
#define IS_SWAP_PAIR matches(0xbfa07c00, 0x08207c00)
#define IS_SWAP (matches(0x3fa07c00, 0x08a07c00) || IS_SWAP_PAIR)

enum treatment {
    AS_IT_IS,
    BETWEEN_FENCES,
    SIGN_EXTENDED,
    ZEROES_BLOCK,
};

/* Loads and stores that Valgrind may not decode. Each then runs as an older instruction, which
 * takes the `kept` bits from it and, with the treatment, has the same effect and access. */
static const struct stand_in {
    uint32_t mask, value, kept, replacement;
    enum treatment treatment;
} stand_ins[] = {
    {0x3ffffc00, 0x38bfc000, 0xc00003ff, 0x08dffc00, AS_IT_IS}, /* ldapr: ldar */
    {0x3fbffc00, 0x089f7c00, 0xc04003ff, 0x089ffc00, AS_IT_IS}, /* ldlar, stllr: ldar, stlr */
    {0x3f200c00, 0x19000000, 0xc0dff3ff, 0x38000000,
     BETWEEN_FENCES},                                                /* ldapur, stlur: ldur, stur */
    {0x3f200c00, 0x38000800, 0xc0dff3ff, 0x38000000, AS_IT_IS},      /* ldtr, sttr: likewise */
    {0x7f800000, 0x28000000, 0x807fffff, 0x29000000, AS_IT_IS},      /* ldnp, stnp: ldp, stp */
    {0xff000000, 0x98000000, 0x00ffffff, 0x18000000, SIGN_EXTENDED}, /* ldrsw literal: ldr */
    {0xff000000, 0xd8000000, 0x00000000, 0xd503201f, AS_IT_IS},      /* prfm literal: nop */
    {0xffffffe0, 0xd50b7420, 0x00000000, 0xd503201f, ZEROES_BLOCK},  /* dc zva: nop */
};

/* Sets the opcode, to that of the instruction's stand-in if it has one. */
static const struct stand_in *fetch(const uint8_t *code)
{
    opcode = *(const uint32_t *)code;
    for (const struct stand_in *it = stand_ins; it < stand_ins + COUNT_OF(stand_ins); it++)
        if (matches(it->mask, it->value)) {
            opcode = (opcode & it->kept) | it->replacement;
            return it;
        }
    return NULL;
}

static int register_offset(uint32_t number)
{
    return (int)(AT(X0) + 8UL * number);
}

static IRExpr *get_register(uint32_t number)
{
    return IRExpr_Get(register_offset(number), Ity_I64);
}

static IRExpr *get_register_or_zero(uint32_t number)
{
    return number == ZERO_REGISTER ? ir_word(0) : get_register(number);
}

/* A Valgrind that lacks `dc zva` tells programs not to use it. Those that do assume 64 bytes. */
static void zero_block(IRSB *block, uint32_t base)
{
    IRExpr *start =
        ir_atom(block, IRExpr_Binop(Iop_And64, get_register_or_zero(base), ir_word(-64)));
    for (int offset = 0; offset < 64; offset += 8)
        addStmtToIRSB(block, IRStmt_Store(Iend_LE, IRExpr_Binop(Iop_Add64, start, ir_word(offset)),
                                          ir_word(0)));
}

static void treat(IRSB *block, enum treatment treatment, uint32_t operand)
{
    /* An instruction's last statement must remain the one that moves the program counter. */
    IRStmt *last = block->stmts[--block->stmts_used];
    if (treatment == BETWEEN_FENCES) {
        addStmtToIRSB(block, IRStmt_MBE(Imbe_Fence));
    } else if (treatment == SIGN_EXTENDED && operand != ZERO_REGISTER) {
        IRExpr *word = IRExpr_Unop(Iop_32Sto64, IRExpr_Unop(Iop_64to32, get_register(operand)));
        addStmtToIRSB(block, IRStmt_Put(register_offset(operand), word));
    } else if (treatment == ZEROES_BLOCK) {
        zero_block(block, operand);
    }
    addStmtToIRSB(block, last);
}

struct decoded WRAPPER(disInstr_ARM64)(IRSB *block, const UChar *code, Long index, Addr address,
                                       VexArch guest, const VexArchInfo *features,
                                       const VexAbiInfo *abi, VexEndness order, Bool complains)
{
    const struct stand_in *stand_in = fetch(code + index);
    int statements_before = block->stmts_used;
    struct decoded decoded = REAL(disInstr_ARM64)(block, code, index, address, guest, features, abi,
                                                  order, complains && !stand_in);
    if (decoded.length || !stand_in)
        return decoded;
    block->stmts_used = statements_before;
    if (stand_in->treatment == BETWEEN_FENCES)
        addStmtToIRSB(block, IRStmt_MBE(Imbe_Fence));
    decoded = REAL(disInstr_ARM64)(block, (const UChar *)&opcode, 0, address, guest, features, abi,
                                   order, complains);
    if (decoded.length)
        treat(block, stand_in->treatment, code[index] % 32);
    return decoded;
}

void arch_begin_instruction(const uint8_t *code)
{
    fetch(code);
    IRExpr *base = values_register((int)bits(9, 5));
    old_base = base ? values_sum(base) : (struct sum){0};
}

/* Valgrind takes a plain `b` for a call too. */
bool arch_is_true_call(void)
{
    return bits(31, 31);
}

static IRExpr *scaled_index(uint32_t log_size)
{
    IRExpr *index = get_register_or_zero(bits(20, 16));
    if (!bits(13, 13))
        index =
            IRExpr_Unop(bits(15, 15) ? Iop_32Sto64 : Iop_32Uto64, IRExpr_Unop(Iop_64to32, index));
    return IRExpr_Binop(Iop_Shl64, index, IRExpr_Const(IRConst_U8(bits(12, 12) ? log_size : 0)));
}

/* Valgrind drops some integer loads into the zero register, so these are read from the opcode. */
static void restore_load(struct operands *operands)
{
    uint32_t log_size = bits(31, 30);
    struct sum address = {.root = get_register(bits(9, 5))};
    bool is_prefetch = log_size == 3 && bits(23, 22) == 2;
    bool is_load = IS_PAIR ? bits(22, 22) : IS_LITERAL || (bits(23, 22) && !is_prefetch);
    if (!is_load)
        return;
    if (IS_PAIR) {
        log_size = 3 + bits(31, 31);
        address.offset = bits(24, 23) == 1 ? 0 : signed_bits(21, 15) * (1 << (log_size - 1));
    } else if (IS_LITERAL) {
        log_size = 2 + bits(30, 30);
        address = (struct sum){.offset = (int64_t)operands->code + 4 * signed_bits(23, 5)};
    } else if (IS_UNSIGNED_OFFSET) {
        address.offset = bits(21, 10) << log_size;
    } else if (IS_SIGNED_OFFSET) {
        address.offset = bits(11, 10) == 1 ? 0 : signed_bits(20, 12);
    } else if (IS_REGISTER_OFFSET) {
        address.root = IRExpr_Binop(Iop_Add64, address.root, scaled_index(log_size));
    } else {
        return;
    }
    old_base.offset = 0;
    operands->count = 1;
    operands->pieces[0] = (struct piece){.address = address,
                                         .statement = operands->first_statement,
                                         .form = {.size = 1 << log_size}};
}

static IRExpr *widen(IRExpr *value, int size)
{
    static const IROp from[] = {[1] = Iop_8Uto64, [2] = Iop_16Uto64, [4] = Iop_32Uto64};
    return size == 8 ? value : IRExpr_Unop(from[size], value);
}

static IRExpr *difference(IRTemp found, IRExpr *expected, int size)
{
    return IRExpr_Binop(Iop_Xor64, widen(IRExpr_RdTmp(found), size), widen(expected, size));
}

/* A compare-and-swap writes only if it found what it expected. */
static void guard_swap(const struct operands *operands, struct piece *write)
{
    const IRCAS *swap = operands->block->stmts[write->statement]->Ist.CAS.details;
    int size = swap->dataHi ? write->form.size / 2 : write->form.size;
    IRExpr *differs = difference(swap->oldLo, swap->expdLo, size);
    if (swap->dataHi)
        differs = IRExpr_Binop(Iop_Or64, differs, difference(swap->oldHi, swap->expdHi, size));
    write->guard = IRExpr_Binop(Iop_CmpEQ64, differs, ir_word(0));
}

static int element_size(int size)
{
    if (IS_PAIR || IS_EXCLUSIVE_PAIR || IS_SWAP_PAIR)
        return size / 2;
    if (!IS_STRUCTURE)
        return size;
    if (!bits(24, 24))
        return 1 << bits(11, 10);
    return size / (int)((bits(13, 13) << 1 | bits(21, 21)) + 1); /* one lane of 1 to 4 registers */
}

void arch_correct_operands(struct operands *operands)
{
    bool is_integer = !bits(26, 26);
    if (is_integer && operands->count < (IS_PAIR ? 2 : 1))
        restore_load(operands);
    operands_merge(operands);
    if (IS_STORE_EXCLUSIVE) {
        /* Valgrind loads and swaps, and leaves the block early if the store is to fail. */
        operands_remove(operands, 0);
        operands->pieces[0].statement = operands->last_statement;
    } else if (IS_SWAP) {
        guard_swap(operands, &operands->pieces[1]);
    }
    for (int i = 0; i < operands->count; i++) {
        struct access_form *form = &operands->pieces[i].form;
        form->element_size = element_size(form->size);
        form->base_register = IS_LITERAL || !bits(27, 27) ? NO_REGISTER : bits(9, 5);
        if (IS_REGISTER_OFFSET)
            form->flags |= ACCESS_INDEXED;
        else if (!IS_LITERAL)
            form->displacement = (int32_t)(operands->pieces[i].address.offset - old_base.offset);
    }
}

void arch_copy_words(uint64_t *to, const uint64_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

void arch_zero_words(uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = 0;
}
