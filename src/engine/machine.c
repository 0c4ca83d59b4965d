#include "engine/machine.h"

#include <stdbool.h>
#include <string.h>

static const struct extension *classify_x86_64(const uint8_t *code)
{
    static const struct extension avx512 = {"an AVX-512 instruction", "-mno-avx512f"};
    static const struct extension sha = {"a SHA instruction", "-mno-sha"};
    static const struct extension other = {"an instruction", "-march=x86-64-v3"};
    if ((code[0] == 0x64 || code[0] == 0x65 || code[0] == 0x67 || (code[0] & 0xf0) == 0x40))
        code++;
    if (code[0] == 0x0f && (code[1] == 0x0b || code[1] == 0xb9))
        return NULL;
    /* Instructions on the mask registers have the older, VEX prefix. */
    uint8_t opcode = code[0] == 0xc5 ? code[2] : code[3];
    bool has_vex = code[0] == 0xc5 || (code[0] == 0xc4 && (code[1] & 3) == 1);
    if (code[0] == 0x62 || (has_vex && ((opcode & 0xf0) == 0x40 || (opcode & 0xf0) == 0x90)))
        return &avx512;
    if (code[0] == 0x0f && (code[1] & ~2) == 0x38 && code[2] >= 0xc8 && code[2] <= 0xcd)
        return &sha;
    return &other;
}

static const struct extension *classify_aarch64(const uint8_t *code)
{
    static const struct extension sve = {"an SVE instruction", "-march=armv8.2-a+nosve"};
    static const struct extension other = {"an instruction", "-march=armv8.2-a"};
    uint32_t instruction;
    memcpy(&instruction, code, sizeof instruction);
    if (instruction >> 16 == 0)
        return NULL;
    return (instruction >> 25 & 0xf) == 2 ? &sve : &other;
}

const struct machine machines[ARCHITECTURES] = {
    [ARCHITECTURE_X86_64] = {"x86-64", 7, 6, 8, classify_x86_64},
    [ARCHITECTURE_AARCH64] = {"aarch64", 31, 29, 0, classify_aarch64},
};
