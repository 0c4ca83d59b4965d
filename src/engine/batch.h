/* What the engine hands to analyses: a stretch of one thread's execution, as flat arrays.
 * Everything in it has been checked, so ids can be used as indices. Addresses can be anything
 * below ADDRESS_LIMIT, mapped or not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ADDRESS_BITS 48
#define ADDRESS_LIMIT (UINT64_C(1) << ADDRESS_BITS)

static inline bool is_in_address_space(uint64_t address, uint64_t size)
{
    return address < ADDRESS_LIMIT && size <= ADDRESS_LIMIT - address;
}

/* No array of a batch is longer; each may be read BATCH_SLACK entries past its end. */
#define BATCH_CAPACITY 2048
#define BATCH_SLACK 32
#define BATCH_ROOM (BATCH_CAPACITY + BATCH_SLACK)

#define MAX_ACCESS_SIZE 4096

/* An access's size, from 1 to MAX_ACCESS_SIZE, and direction. */
static inline uint16_t shape_make(uint32_t size, bool is_write)
{
    return (uint16_t)(size << 1 | is_write);
}

static inline uint32_t shape_size(uint16_t shape)
{
    return shape >> 1;
}

static inline bool shape_is_write(uint16_t shape)
{
    return shape & 1;
}

enum mark_kind {
    /* A call, tail call, signal or thread start reached `function`, from `exit` (0 if none); a PLT
     * stub and the lazy resolver come before it and make no marks. `address` is the new frame's
     * canonical frame address, which a tail call shares with the frame before it. */
    MARK_ENTER,
    /* The innermost frame ended; `exit` is the one that called it. `address` is where a return
     * landed, and 0 if the frame was unwound or is not the last that the return ends. */
    MARK_LEAVE,
    /* Execution went from `exit` to `address` by an indirect jump that is no call: a switch, or the
     * landing of a longjmp or an exception. */
    MARK_JUMP,
    /* Call stack number `address` is current from here on: another thread's, a signal handler's or
     * a coroutine's. Numbers are small, start at 0, and are reused once a stack is empty. */
    MARK_STACK,
    /* A heap block of `size` bytes at `address` began or ended, charged to `actor`. */
    MARK_ALLOCATE,
    MARK_RELEASE,
    /* That block lives on as the one of the next MARK_ALLOCATE. Between the two comes a
     * MARK_RELEASE of the bytes that it gives up, if any: all of them if it has moved. */
    MARK_RESIZE,
    /* The marks up to the next MARK_ALLOCATE or lone MARK_RELEASE are about a block that the
     * program declared by client request. */
    MARK_DECLARED,
};

/* Something that happened between two runs. */
struct mark {
    uint16_t accesses; /* how many of the batch's accesses came before it */
    uint16_t runs;     /* likewise, under NEED_RUNS */
    uint32_t kind;
    uint32_t exit;
    union {
        uint32_t function;
        uint32_t actor;
    };
    uint64_t address;
    uint64_t size;
    uint64_t clock; /* instructions that the process had completed */
};

struct batch {
    uint32_t thread;
    /* If false, selective profiling has counting off: keep state up to date, and count nothing. */
    bool counting;
    /* If true, these are no accesses but bytes that the kernel moved, in pieces that stay within a
     * page. They have site 0, and the batch has no runs. */
    bool by_kernel;
    uint32_t kernel_place; /* the true place of the system call */
    /* If true, the one access is that of an fxsave, an xsave or their restores. It counts as an
     * access of no bytes: those that it moves come next, as if the kernel had moved them. */
    bool moves_nothing;
    uint64_t start_clock, end_clock;

    /* Under NEED_ACCESSES, in program order. */
    uint32_t access_count;
    const uint64_t *address;
    const uint16_t *shape;
    const uint32_t *site;
    const uint32_t *actor;
    /* Set by `data` for the analyses after it, else null: ids in the process's table of uses. */
    const uint32_t *use;

    /* Under NEED_RUNS: the exit of each run, and how many accesses had been made at its end. */
    uint32_t run_count;
    const uint32_t *run_exit;
    const uint16_t *run_end;

    /* Under NEED_CALLS or NEED_HEAP. */
    uint32_t mark_count;
    const struct mark *marks;
};
