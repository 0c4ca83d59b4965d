/* What is particular to an architecture. Each has one file, arch_NAME.c, that defines all of it. */
#pragma once

#include "collector/operands.h"

/* Offsets are into Valgrind's guest state. */
extern const struct arch {
    enum architecture architecture;
    int stack_register; /* by DWARF number */
    int stack_pointer_offset;
    int thread_pointer_offset;
    int result_offset;
    int argument_offsets[HOOK_ARGUMENTS];
    int return_address_size; /* what a call pushes */
    int flags_offset;        /* of the four words from which flags are computed */
    bool has_red_zone;       /* below the stack pointer */
    bool drops_loads;        /* an instruction with no pieces may have accesses all the same */
} arch;

/* The DWARF number of the integer register at an offset, or NO_REGISTER. */
int arch_register_at(int offset);

/* Runs before the instruction's statements are followed, while registers have their old values. */
void arch_begin_instruction(const uint8_t *code);
/* Whether that instruction, if Valgrind takes it for a call, is one. */
bool arch_is_true_call(void);
/* Turns the pieces into the accesses that the machine makes, and fills in their base registers. */
void arch_correct_operands(struct operands *operands);

/* Valgrind's own memcpy and memset go a word at a time. */
void arch_copy_words(uint64_t *to, const uint64_t *from, size_t count);
void arch_zero_words(uint64_t *words, size_t count);
