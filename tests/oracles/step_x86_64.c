/* Usage: step_x86_64 PROGRAM
 *
 * Runs a single-threaded program natively, one instruction at a time, and prints its instructions
 * and accesses in Lackey's format. The processor supplies the registers and Zydis the operands, so
 * nothing here is shared with Valgrind or with the collector. */
#include <Zydis/Zydis.h>
#include <cpuid.h>
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* Offsets in the processor's saved state. */
#define STATE_MMX 32
#define STATE_XMM 160
#define STATE_YMM_HIGH 576

struct step {
    pid_t pid;
    struct user_regs_struct registers;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static uint64_t register_value(const struct step *step, ZydisRegister name)
{
    const struct user_regs_struct *r = &step->registers;
    const uint64_t general[] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
                                r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    if (name == ZYDIS_REGISTER_NONE)
        return 0;
    if (name == ZYDIS_REGISTER_RIP)
        return r->rip + step->instruction.length;
    return general[ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
                   ZYDIS_REGISTER_RAX];
}

/* One element of a vector register, with its sign. */
static int64_t lane_value(const struct step *step, ZydisRegister name, unsigned lane, unsigned size)
{
    uint8_t state[STATE_YMM_HIGH + 16 * 16];
    struct iovec span = {state, sizeof state};
    if (ptrace(PTRACE_GETREGSET, step->pid, NT_X86_XSTATE, &span) != 0)
        err(1, "cannot read the vector registers");
    unsigned offset = lane * size;
    unsigned bank = offset < 16 ? STATE_XMM : STATE_YMM_HIGH;
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MMX)
        bank = STATE_MMX;
    uint64_t value = 0;
    memcpy(&value, &state[bank + ZydisRegisterGetId(name) * 16 + offset % 16], size);
    return sign_extend(value, size * 8);
}

static uint64_t address_of(const struct step *step, const ZydisDecodedOperand *operand,
                           uint64_t index)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    uint64_t address =
        register_value(step, memory->base) + index * memory->scale + memory->disp.value;
    if (step->instruction.address_width == 32)
        address = (uint32_t)address;
    return address + (memory->segment == ZYDIS_REGISTER_FS ? step->registers.fs_base : 0);
}

static void print_access(ZydisOperandActions actions, uint64_t address, unsigned size)
{
    if (actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        printf(" L %08" PRIx64 ",%u\n", address, size);
    if (actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        printf(" S %08" PRIx64 ",%u\n", address, size);
}

static void print_gather(const struct step *step, const ZydisDecodedOperand *operand)
{
    const char *name = ZydisMnemonicGetString(step->instruction.mnemonic);
    unsigned index_size = strstr(name, "gatherq") ? 8 : 4;
    unsigned size = operand->size / 8;
    const ZydisDecodedOperand *mask = &step->operands[2];
    unsigned indices =
        ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->mem.index) / 8 / index_size;
    for (unsigned lane = 0; lane < indices && lane < mask->size / 8 / size; lane++) {
        int64_t index = lane_value(step, operand->mem.index, lane, index_size);
        if (lane_value(step, mask->reg.value, lane, size) < 0)
            print_access(operand->actions, address_of(step, operand, index), size);
    }
}

static void print_masked(const struct step *step, const ZydisDecodedOperand *operand,
                         uint64_t address, unsigned size)
{
    for (unsigned lane = 0; lane < operand->size / 8 / size; lane++)
        if (lane_value(step, step->operands[1].reg.value, lane, size) < 0)
            print_access(operand->actions, address + lane * size, size);
}

/* The area ends with the header, or with the upper halves of the AVX registers if asked for. */
static unsigned xsave_size(const struct step *step)
{
    unsigned size, offset, unused[2];
    __cpuid_count(0xd, 2, size, offset, unused[0], unused[1]);
    return step->registers.rax & 4 ? offset + size : offset;
}

static void print_operand(const struct step *step, const ZydisDecodedOperand *operand)
{
    uint64_t address = address_of(step, operand, register_value(step, operand->mem.index));
    unsigned size = operand->size / 8;
    ZydisOperandActions actions = operand->actions;
    bool is_hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    bool is_on_stack = operand->mem.base == ZYDIS_REGISTER_RSP;
    const ZydisDecodedOperand *second = &step->operands[1];

    /* Zydis gives the operand of a push as the stack pointer before it moves. */
    if (is_hidden && is_on_stack && actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        address -= size;

    switch (step->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_POP:
        if (!is_hidden && is_on_stack)
            address += size;
        break;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        if (second->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            int64_t bit = sign_extend(register_value(step, second->reg.value), second->size);
            address += (bit >> 3) & -(int64_t)size;
        }
        break;
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
        actions = ZYDIS_OPERAND_ACTION_WRITE; /* one access, though it also reads the header */
        size = xsave_size(step);
        break;
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        size = xsave_size(step);
        break;
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        print_masked(step, operand, address, 1);
        return;
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        print_masked(step, operand, address, 4);
        return;
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        print_masked(step, operand, address, 8);
        return;
    default:
        break;
    }
    print_access(actions, address, size);
}

static bool repeats(const struct step *step)
{
    return step->instruction.attributes &
           (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

static void print_accesses(const struct step *step)
{
    ZydisInstructionCategory category = step->instruction.meta.category;
    if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_WIDENOP ||
        step->instruction.mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
        (repeats(step) && step->registers.rcx == 0))
        return;
    for (unsigned i = 0; i < step->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &step->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            print_gather(step, operand);
        else if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM)
            print_operand(step, operand);
    }
}

static void decode(const ZydisDecoder *decoder, struct step *step)
{
    if (ptrace(PTRACE_GETREGS, step->pid, NULL, &step->registers) != 0)
        err(1, "cannot read the registers");
    long code[2];
    for (size_t i = 0; i < 2; i++)
        code[i] = ptrace(PTRACE_PEEKTEXT, step->pid, step->registers.rip + i * sizeof(long), NULL);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(decoder, code, sizeof code, &step->instruction, step->operands)))
        errx(1, "cannot decode the instruction at %llx", step->registers.rip);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "give one program");
    struct step step = {.pid = fork()};
    if (step.pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execv(argv[1], argv + 1);
        err(1, "cannot trace %s", argv[1]);
    }

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t previous = 0;
    int status = -1;
    while (waitpid(step.pid, &status, 0) > 0 && WIFSTOPPED(status)) {
        if (WSTOPSIG(status) != SIGTRAP)
            errx(1, "signal %d at %" PRIx64, WSTOPSIG(status), previous);
        decode(&decoder, &step);
        /* The processor stops after each element of a string instruction. */
        if (!repeats(&step) || step.registers.rip != previous)
            printf("I  %08llx,%u\n", step.registers.rip, step.instruction.length);
        print_accesses(&step);
        previous = step.registers.rip;
        ptrace(PTRACE_SINGLESTEP, step.pid, NULL, NULL);
    }
    return status != 0;
}
