/* Usage: qemu-aarch64 -plugin THIS PROGRAM
 *
 * Prints a single-threaded program's instructions and accesses in Lackey's format. QEMU reports an
 * operand in pieces of at most 8 bytes; an instruction has at most one operand, so its reads make
 * one access and its writes another. QEMU reports a store for a failed compare-and-swap, and
 * nothing for SVE or `dc zva`, so programs for this oracle must leave those out. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

/* No package has QEMU's header, so the part of the interface that is used is declared here. */
typedef uint64_t plugin_id;
struct block;
struct instruction;
enum {
    NO_REGISTERS = 0,
    READS_AND_WRITES = 3,
};
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block *));
void qemu_plugin_register_atexit_cb(plugin_id, void (*)(plugin_id, void *), void *);
void qemu_plugin_register_vcpu_insn_exec_cb(struct instruction *, void (*)(unsigned, void *), int,
                                            void *);
void qemu_plugin_register_vcpu_mem_cb(struct instruction *,
                                      void (*)(unsigned, uint32_t, uint64_t, void *), int, int,
                                      void *);
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t);
uint64_t qemu_plugin_insn_vaddr(const struct instruction *);
const void *qemu_plugin_insn_data(const struct instruction *);
unsigned qemu_plugin_mem_size_shift(uint32_t);
bool qemu_plugin_mem_is_store(uint32_t);

const int qemu_plugin_version = 1;

/* What the current instruction has read and written. */
static struct span {
    uint64_t address;
    unsigned size;
} spans[2];

static void print_spans(void)
{
    for (int is_store = 0; is_store < 2; is_store++) {
        struct span *span = &spans[is_store];
        if (span->size)
            printf(" %c %08" PRIx64 ",%u\n", is_store ? 'S' : 'L', span->address, span->size);
        span->size = 0;
    }
}

static void on_instruction(unsigned processor, void *address)
{
    print_spans();
    printf("I  %08" PRIxPTR ",4\n", (uintptr_t)address);
}

static void on_piece(unsigned processor, uint32_t piece, uint64_t address, void *only_stores)
{
    bool is_store = qemu_plugin_mem_is_store(piece);
    if (only_stores && !is_store)
        return;
    struct span *span = &spans[is_store];
    if (!span->size || address < span->address)
        span->address = address;
    span->size += 1U << qemu_plugin_mem_size_shift(piece);
}

/* QEMU performs these as a compare-and-swap, with a load that the machine does not make. */
static bool is_store_exclusive(uint32_t opcode)
{
    bool is_single = (opcode & 0x3fe00000) == 0x08000000;
    bool is_pair = (opcode & 0xbfe00000) == 0x88200000;
    return is_single || is_pair;
}

static void on_translation(plugin_id id, struct block *block)
{
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct instruction *instruction = qemu_plugin_tb_get_insn(block, i);
        const uint32_t *opcode = qemu_plugin_insn_data(instruction);
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, NO_REGISTERS,
                                               (void *)qemu_plugin_insn_vaddr(instruction));
        qemu_plugin_register_vcpu_mem_cb(instruction, on_piece, NO_REGISTERS, READS_AND_WRITES,
                                         (void *)(uintptr_t)is_store_exclusive(*opcode));
    }
}

static void on_end(plugin_id id, void *data)
{
    print_spans();
    fflush(stdout);
}

int qemu_plugin_install(plugin_id id, const void *information, int argc, char **argv)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_atexit_cb(id, on_end, NULL);
    return 0;
}
