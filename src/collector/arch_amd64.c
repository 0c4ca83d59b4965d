#include "collector/arch.h"
#include "collector/ir.h"

#include "collector/values.h"

#include <libvex_guest_amd64.h>

#define AT(field) offsetof(VexGuestAMD64State, guest_##field)

enum {
    RSP = 4,
    RBP = 5,
    RSI = 6,
    RDI = 7
}; /* as instructions number them */

const struct arch arch = {
    .architecture = ARCHITECTURE_X86_64,
    .stack_register = 7,
    .stack_pointer_offset = AT(RSP),
    .thread_pointer_offset = AT(FS_CONST),
    .result_offset = AT(RAX),
    .argument_offsets = {AT(RDI), AT(RSI), AT(RDX), AT(RCX)},
    .return_address_size = 8,
    .flags_offset = AT(CC_OP),
    .has_red_zone = true,
};

static int dwarf_number(int encoded)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return encoded < 8 ? numbers[encoded] : encoded;
}

int arch_register_at(int offset)
{
    if (offset < (int)AT(RAX) || offset > (int)AT(R15))
        return NO_REGISTER;
    return dwarf_number((offset - (int)AT(RAX)) / 8);
}

/* Just enough of an instruction to find its memory operand. */
struct encoding {
    int opcode; /* with its escape bytes: 0x8b, 0x0fae, 0x3890, 0x3a06 */
    int rex;
    int repeat; /* 0xf2, 0xf3 or 0 */
    bool is_16_bit;
    bool has_segment;
    bool is_256_bit;
    const uint8_t *modrm;
};

static const uint8_t *decode_vex(const uint8_t *code, struct encoding *encoding)
{
    static const int escapes[] = {0, 0x0f00, 0x3800, 0x3a00};
    encoding->opcode = 0x0f00;
    if (*code++ == 0xc4) {
        encoding->rex = (~*code >> 5 & 7) | (code[1] >> 4 & 8);
        encoding->opcode = escapes[*code++ & 3];
    }
    encoding->is_256_bit = *code & 4;
    encoding->is_16_bit = (*code & 3) == 1;
    encoding->repeat = *code & 2 ? 0xf3 - (*code & 1) : 0;
    return code + 1;
}

static struct encoding decode(const uint8_t *code)
{
    struct encoding encoding = {0};
    for (;; code++) {
        if (*code == 0xf2 || *code == 0xf3)
            encoding.repeat = *code;
        else if (*code == 0x66)
            encoding.is_16_bit = true;
        else if (*code == 0x64 || *code == 0x65)
            encoding.has_segment = true;
        else if ((*code & 0xf0) == 0x40)
            encoding.rex = *code;
        else if (*code != 0xf0 && *code != 0x67 && (*code & 0xe7) != 0x26)
            break;
    }
    if (*code == 0xc4 || *code == 0xc5) {
        code = decode_vex(code, &encoding);
    } else if (*code == 0x0f) {
        code += code[1] == 0x38 || code[1] == 0x3a;
        encoding.opcode = *code++ << 8;
    }
    encoding.opcode |= *code;
    encoding.modrm = code + 1;
    return encoding;
}

static void set_base(struct piece *piece, int encoded, int displacement)
{
    piece->form.base_register = dwarf_number(encoded);
    piece->form.displacement = displacement;
}

static bool is_gather(int opcode)
{
    return opcode >= 0x3890 && opcode <= 0x3893;
}

static void decode_modrm(const struct encoding *encoding, struct piece *piece)
{
    const uint8_t *next = encoding->modrm;
    int mode = *next >> 6;
    int base = *next++ & 7;
    if (base == RSP) {
        if ((*next >> 3 & 7) != RSP || encoding->rex & 2 || is_gather(encoding->opcode))
            piece->form.flags |= ACCESS_INDEXED;
        base = *next++ & 7;
    }
    if (encoding->has_segment || (mode == 0 && base == RBP))
        return;
    int32_t displacement = mode == 1 ? (int8_t)*next : 0; /* NOLINT(*-signed-char-misuse,cert-*) */
    if (mode == 2)
        VG_(memcpy)(&displacement, next, sizeof displacement);
    set_base(piece, base | (encoding->rex & 1) << 3, displacement);
}

static bool is_string(int opcode)
{
    return opcode >= 0xa4 && opcode <= 0xaf;
}

/* Whether the piece is a push or pop that the instruction implies. */
static bool is_on_stack(int opcode, const struct piece *piece)
{
    if (opcode == 0xff || opcode == 0x8f) /* call, push or pop, of a memory operand */
        return piece_is_write(piece) == (opcode == 0xff);
    return (opcode >= 0x50 && opcode <= 0x5f) || opcode == 0x68 || opcode == 0x6a ||
           opcode == 0x9c || opcode == 0x9d || opcode == 0xc2 || opcode == 0xc3 || opcode == 0xc8 ||
           opcode == 0xe8;
}

static void find_base(const struct encoding *encoding, struct piece *piece, int index)
{
    int opcode = encoding->opcode;
    bool increments = opcode == 0xff && (*encoding->modrm >> 3 & 7) < 2;
    if (!increments && is_on_stack(opcode, piece))
        set_base(piece, RSP, piece_is_write(piece) ? -piece->form.size : 0);
    else if (opcode == 0xc9) /* leave */
        set_base(piece, RBP, 0);
    else if (is_string(opcode))
        set_base(piece, (opcode < 0xa6 && index == 0) || (opcode & ~1) == 0xac ? RSI : RDI, 0);
    else if ((opcode & ~3) != 0xa0 && opcode != 0xd7 && *encoding->modrm < 0xc0)
        decode_modrm(encoding, piece);
}

/* Valgrind reads a lane that is off from the stack instead. */
static void correct_gather(struct operands *operands)
{
    for (int i = 0; i < operands->count; i++) {
        struct piece *piece = &operands->pieces[i];
        const IRExpr *choice = values_definition(piece->address.root);
        tl_assert(choice->tag == Iex_ITE);
        piece->guard = choice->Iex.ITE.cond;
    }
}

/* Valgrind rewrites the whole destination of maskmovq and maskmovdqu. */
static void correct_byte_mask(const struct encoding *encoding, struct operands *operands)
{
    int mask = *encoding->modrm & 7;
    int offset = encoding->is_16_bit ? (int)AT(YMM0) + 32 * (mask | (encoding->rex & 1) << 3)
                                     : (int)AT(FPREG) + 8 * mask;
    struct piece whole = operands->pieces[operands->count - 1];
    operands->count = whole.form.size;
    for (int i = 0; i < operands->count; i++) {
        struct piece *lane = &operands->pieces[i];
        *lane = whole;
        lane->address.offset += i;
        lane->form.size = lane->form.element_size = 1;
        lane->guard = IRExpr_Binop(Iop_CmpLT64U, ir_word(0x7f),
                                   IRExpr_Unop(Iop_8Uto64, IRExpr_Get(offset + i, Ity_I8)));
    }
}

/* For bt and its kin, Valgrind spills a register operand, and touches one byte of one in memory. */
static void correct_bit_test(const struct encoding *encoding, struct operands *operands)
{
    if (*encoding->modrm >= 0xc0)
        operands->count = 0;
    operands_merge(operands);
    int size = encoding->is_16_bit ? 2 : 4;
    if (encoding->rex & 8)
        size = 8;
    for (int i = 0; i < operands->count; i++) {
        struct piece *piece = &operands->pieces[i];
        const IRExpr *sum = values_definition(piece->address.root);
        IRExpr *start = ir_word(piece->address.offset);
        IRExpr *bytes = piece->address.root;
        if (sum->tag == Iex_Binop && sum->Iex.Binop.op == Iop_Add64) {
            start = sum->Iex.Binop.arg1;
            bytes = sum->Iex.Binop.arg2;
        }
        bytes = IRExpr_Binop(Iop_And64, bytes, ir_word(-(uint64_t)size));
        piece->address = (struct sum){.root = IRExpr_Binop(Iop_Add64, start, bytes)};
        piece->form.size = piece->form.element_size = size;
        piece->form.flags |= ACCESS_INDEXED;
    }
}

/* Leaves one access, which starts at the lowest piece. */
static void set_width(struct operands *operands, int size)
{
    struct piece *first = &operands->pieces[0];
    for (int i = 1; i < operands->count; i++)
        first->address.offset = VG_MIN(first->address.offset, operands->pieces[i].address.offset);
    first->guard = NULL;
    first->form.size = size;
    operands->count = 1;
}

/* Which parts xsave and xrstor move depends on a mask; the header they always move. */
static void correct_extended_state(struct operands *operands, bool saves)
{
    enum {
        X87_SIZE = 160,
        MXCSR_START = 24,
        MXCSR_END = 32,
        HEADER_SIZE = 64
    };
    for (int i = operands->count - 1; i >= 0; i--)
        if (piece_is_write(&operands->pieces[i]) != saves)
            operands_remove(operands, i);
    operands_merge(operands);
    for (int i = 0; i < operands->count; i++) {
        struct piece *piece = &operands->pieces[i];
        if (!piece->guard)
            piece->form.size = saves ? 8 : HEADER_SIZE;
        if (piece->form.size == X87_SIZE) {
            struct piece *registers = &operands->pieces[operands->count++];
            *registers = *piece;
            registers->address.offset += MXCSR_END;
            registers->form.size -= MXCSR_END;
            piece->form.size = MXCSR_START;
        }
    }
}

/* The operand is one hollow access, and the parts that are moved are mere pieces. */
static void correct_state(const struct encoding *encoding, struct operands *operands)
{
    enum {
        FXSAVE,
        FXRSTOR,
        XSAVE = 4,
        XRSTOR
    };
    enum {
        LEGACY_USED = 416,
        LEGACY_SIZE = 512,
        EXTENDED_SIZE = 832
    };
    int operation = *encoding->modrm >> 3 & 7;
    if (operation == FXSAVE || operation == FXRSTOR)
        set_width(operands, LEGACY_USED);
    else if (operation == XSAVE || operation == XRSTOR)
        correct_extended_state(operands, operation == XSAVE);
    else
        return;
    struct piece whole = operands->pieces[0];
    for (int i = operands->count++; i > 0; i--) {
        struct piece *piece = &operands->pieces[i];
        *piece = piece[-1];
        piece->form.flags |= ACCESS_PIECE;
        whole.address.offset = VG_MIN(whole.address.offset, piece->address.offset);
    }
    whole.guard = NULL;
    whole.form.flags |= ACCESS_HOLLOW;
    whole.form.size = operation < XSAVE ? LEGACY_SIZE : EXTENDED_SIZE;
    operands->pieces[0] = whole;
}

static void correct_pieces(const struct encoding *encoding, struct operands *operands)
{
    switch (encoding->opcode) {
    case 0xa4 ... 0xaf:
        operands->repeats = encoding->repeat;
        break;
    case 0x3890 ... 0x3893:
        correct_gather(operands);
        break;
    case 0x0ff7:
        correct_byte_mask(encoding, operands);
        break;
    case 0x0fa3:
    case 0x0fab:
    case 0x0fb3:
    case 0x0fbb:
        correct_bit_test(encoding, operands);
        break;
    case 0x0fae:
        correct_state(encoding, operands);
        break;
    /* Valgrind loads only the bytes that matter: of a shift count, ... */
    case 0x0fd1 ... 0x0fd3:
    case 0x0fe1 ... 0x0fe2:
    case 0x0ff1 ... 0x0ff3:
        set_width(operands, encoding->is_16_bit ? 16 : 8);
        break;
    case 0x3a06: /* ...of vperm2f128 and vperm2i128, ... */
    case 0x3a46:
        set_width(operands, 32);
        break;
    case 0x0f12: /* ...and of vmovddup. */
        if (encoding->is_256_bit)
            set_width(operands, 32);
        break;
    case 0x0f60 ... 0x0f62: /* It loads too many for the MMX forms of punpckl. */
        if (!encoding->is_16_bit)
            set_width(operands, 4);
        break;
    default:
        operands_merge(operands);
    }
}

/* Only floating-point opcodes tell the size of a vector's lanes. */
static int element_size(const struct encoding *encoding, int size)
{
    if (size < 16)
        return VG_MIN(size, 8);
    if (encoding->opcode >= 0x0f10 && encoding->opcode <= 0x0f5f)
        return encoding->is_16_bit ? 8 : 4;
    return 1;
}

void arch_begin_instruction(const uint8_t *code)
{
}

bool arch_is_true_call(void)
{
    return true;
}

void arch_correct_operands(struct operands *operands)
{
    struct encoding encoding = decode(operands->code);
    correct_pieces(&encoding, operands);
    for (int i = 0; i < operands->count; i++) {
        struct piece *piece = &operands->pieces[i];
        find_base(&encoding, piece, i);
        piece->form.element_size = element_size(&encoding, piece->form.size);
        if (operands->repeats)
            piece->form.flags |= ACCESS_STRING;
    }
}

void arch_copy_words(uint64_t *to, const uint64_t *from, size_t count) /* NOLINT(*-non-const-*) */
{
    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

void arch_zero_words(uint64_t *words, size_t count) /* NOLINT(*-non-const-parameter) */
{
    __asm__ volatile("rep stosq" : "+D"(words), "+c"(count) : "a"(0L) : "memory");
}
