/* What DWARF says of one function's machine code: which variable is in each part of its frame, and
 * which pointers are in registers. Code addresses are the file's own. */
#pragma once

#include "debuginfo/variables.h"

/* A slot's offset is from the canonical frame address, or else from a register. */
#define BASE_CFA 0x100

/* A variable, or a piece of one, in the frame. */
struct slot {
    struct variable variable;
    unsigned base;
    int64_t offset;
    uint64_t size, piece_offset;
    struct span code;   /* where it is there */
    bool is_listed;     /* in a location list; if not, `code` is only a range of its scope */
    uint32_t user_data; /* starts at 0 */
};

struct routine {
    const struct source_function *function;
    GArray *slots;   /* struct slot, inner scopes last */
    GArray *holders; /* the variables in registers */
    /* The registers that address the frame, and what the body adds to one of them for the CFA. */
    unsigned stack_register, frame_register, cfa_register;
    int64_t cfa_offset;
    /* The base of the slots that the unwind tables do not tie to the CFA, or BASE_CFA if there are
     * none. Such are those of a realigned frame, and many of Clang's on AArch64. */
    unsigned loose_base;
    int64_t loose_end; /* how far they reach from it */
};

/* Null where DWARF describes no function. */
struct routine *routine_at(struct variables *variables, uint64_t address);
void routine_destroy(struct routine *routine);

/* An address in a frame, as far as it is known: from the CFA, from a register, or both. */
struct frame_address {
    bool has_cfa_offset;
    int64_t cfa_offset;
    unsigned base; /* BASE_CFA if no register is known */
    int64_t offset;
};

/* Adds the offset from the CFA, if the unwind tables tie it to the register at that instruction. */
void frame_address_complete(struct variables *variables, uint64_t instruction,
                            struct frame_address *address);

static inline bool slot_is_live(const struct slot *slot, struct span code)
{
    return slot->code.start < code.end && code.start < slot->code.end;
}

struct slot_hit {
    struct slot *slot;      /* or null */
    uint64_t offset;        /* into its variable */
    uint64_t before, after; /* so many bytes below the address, and from it on, give the same */
};

/* The slot that holds the address at some point of `code`. */
struct slot_hit routine_find_slot(const struct routine *routine, struct span code,
                                  const struct frame_address *address);

/* An object of this type begins `offset` bytes from where some pointer points. */
struct referent {
    const struct type *type;
    int64_t offset;
    const char *holder; /* the name of the variable that says so, or null */
};

/* Appends a struct referent for each typed pointer that a register holds at an instruction. */
void routine_referents(struct variables *variables, const struct routine *routine, unsigned base,
                       uint64_t instruction, GArray *referents);
/* The same for the variables that receive the result of the call that returns to `address`. */
void routine_result_referents(struct variables *variables, const struct routine *routine,
                              uint64_t address, GArray *referents);

/* What the signature of a function, inlined or not, says about allocation. */
struct signature {
    const struct type *result;  /* null for void, and in Rust */
    const struct type *element; /* Rust's type parameter T */
    bool takes_size;
};

/* Of the function `depth` inlinings out from the innermost one at an address. */
bool signature_at(struct variables *variables, uint64_t address, unsigned depth,
                  struct signature *signature_ret);
