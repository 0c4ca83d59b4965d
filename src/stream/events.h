/* The events that a collector sends to the engine. Both sides include this header, and the
 * collector has no libc, so it uses only the compiler's own headers.
 *
 * The stream is a sequence of records made of 64-bit words. The first word holds an id and the
 * record's length. An id below FIRST_EXIT is an event kind, with a struct from this file as
 * payload. Any other id is a *run*: one execution of a block of straight-line code, left by the
 * exit with that id. A run's payload is only what cannot be known when the block is translated,
 * mostly one base address per group of accesses. EVENT_BLOCK says once how to read those words. */
#pragma once

#include <stdint.h>

#define STREAM_VERSION 1

#define RECORD_LENGTH_BITS 12
#define RECORD_MAX_WORDS ((1U << RECORD_LENGTH_BITS) - 1)

static inline uint64_t record_header(uint64_t id, uint64_t words)
{
    return id << RECORD_LENGTH_BITS | words;
}

static inline uint64_t record_id(uint64_t header)
{
    return header >> RECORD_LENGTH_BITS;
}

/* The header included. */
static inline uint32_t record_words(uint64_t header)
{
    return header & RECORD_MAX_WORDS;
}

enum event_kind {
    EVENT_START = 1,       /* start_event: a program image begins, or a forked child's stream */
    EVENT_BLOCK,           /* block_event */
    EVENT_FAULT,           /* the address at which the run in the next record was cut short */
    EVENT_THREAD,          /* thread_event: the thread that later records belong to */
    EVENT_THREAD_END,      /* the thread's number */
    EVENT_SIGNAL,          /* signal_event: a handler is entered */
    EVENT_SIGNAL_RETURN,   /* nothing */
    EVENT_TRANSFER,        /* transfer_event */
    EVENT_MAP,             /* map_event; waits for a reply with hooks if the mapping is code */
    EVENT_UNMAP,           /* range_event */
    EVENT_DISCARD,         /* range_event: the pages return to their first contents */
    EVENT_MOVE,            /* move_event */
    EVENT_REQUEST,         /* request_event: a client request of valgrind.h or callgrind.h */
    EVENT_INSTRUMENTATION, /* 1 if runs are sent from here on, else 0 */
    EVENT_TROUBLE,         /* trouble_event */
    EVENT_FORK,            /* nothing; waits for a reply with the child's channel */
    EVENT_EXEC,            /* the path; EVENT_START comes next if the new program is followed */
    EVENT_WAIT,            /* nothing; waits for an empty reply */
    EVENT_END,             /* nothing: the process is ending and the stream is whole */
    FIRST_EXIT = 32,
};

enum architecture {
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURES,
};

#ifdef __aarch64__
#define HOST_ARCHITECTURE ARCHITECTURE_AARCH64
#else
#define HOST_ARCHITECTURE ARCHITECTURE_X86_64
#endif

struct start_event {
    uint32_t version;
    uint32_t architecture;
    uint32_t pid;
    uint32_t parent_pid;
    uint64_t command_size;
    char command[]; /* each argument ends in a null */
};

/* One value of a run: words[word] + offset, or just the offset if word is 0. An offset that is
 * added to a word fits in 32 bits. */
struct operand {
    int64_t offset;
    uint64_t word;
};

#define NO_REGISTER 0xff /* registers go by their DWARF numbers */

enum origin_kind {
    ORIGIN_UNKNOWN,
    ORIGIN_CONSTANT, /* the offset is the value */
    ORIGIN_REGISTER, /* the value that register `number` had when the block began */
    ORIGIN_LOAD,     /* the value read by access `number` of the block */
};

/* Where a pointer came from: the origin's value, plus the offset, plus an index if `indexed`. */
struct origin {
    int64_t offset;
    uint16_t number;
    uint8_t kind;
    uint8_t indexed;
    uint32_t reserved;
};

enum access_flag {
    ACCESS_WRITE = 1,
    ACCESS_GUARDED = 2, /* a masked lane or a conditional store: its address is 0 if it is off */
    ACCESS_INDEXED = 4, /* the instruction adds a second register to its base register */
    ACCESS_STRING = 8,  /* of an instruction that repeats */
    ACCESS_HOLLOW =
        16,            /* the operand of an fxsave, an xsave or their restores: it moves no bytes */
    ACCESS_PIECE = 32, /* no access, but bytes that such an instruction does move */
};

struct access_form {
    struct operand address;
    struct origin pointer; /* of the address, looking back through the block */
    struct origin value;   /* of what a write stores */
    int32_t displacement;  /* from the base register's value before the instruction */
    uint16_t size;
    uint8_t element_size; /* of one register of a pair or one lane of a vector; else the size */
    uint8_t instruction;  /* index in the block */
    uint8_t flags;
    uint8_t base_register;
    uint8_t reserved[6];
};

enum exit_kind {
    EXIT_JUMP, /* taken or fallen through */
    EXIT_CALL,
    EXIT_RETURN,
    EXIT_REPEAT,      /* the last instruction goes round again, and is not yet complete */
    EXIT_SYSTEM_CALL, /* also a client request */
    EXIT_FAULT,       /* the instruction after the last complete one raised a signal */
    EXIT_KINDS,
};

struct exit_form {
    struct operand target;
    struct operand stack_pointer; /* afterwards; for calls, returns and indirect jumps */
    uint16_t instructions;        /* how many were completed */
    uint16_t accesses;            /* how many were made */
    uint32_t kind;
};

/* A function whose arguments the engine wants to see. */
struct hook {
    uint64_t address;
    /* Like posix_memalign, it stores through its first argument and returns 0. What it stored is
     * then sent as its result, and a failure as 0. */
    uint64_t stores_result;
};

#define HOOK_ARGUMENTS 4

/* Hot code is translated as a path of blocks, which are described in a row. A run that leaves one
 * of them has also been through those before it, and all of them share its words. */
#define PATH_MAX_BLOCKS 16

/* Followed by the exit forms, the access forms and one length byte per instruction. Exits take
 * consecutive ids across the stream, from FIRST_EXIT. */
struct block_event {
    uint64_t address;
    uint16_t instructions;
    uint16_t accesses;
    uint16_t exits;
    uint16_t words;          /* of each run, whichever exit it takes */
    uint16_t arguments_word; /* at a hook, the first of its argument registers; else 0 */
    uint16_t result_word;    /* where hooks are in use and the block returns, the result; else 0 */
    uint32_t onward_exit;    /* from 1: the exit that leads to the path's next block; else 0 */
};

struct thread_event {
    uint64_t number;
    uint64_t stack_pointer;
    uint64_t thread_pointer; /* the base of thread-local storage */
    uint64_t address;        /* of its next instruction */
};

struct signal_event {
    uint64_t handler;
    uint64_t stack_pointer; /* on entry */
};

/* The kernel read or wrote the program's memory. */
struct transfer_event {
    uint64_t address;
    uint64_t size;
    uint64_t is_write;
    char via[]; /* the system call's name; empty for a signal frame */
};

enum mapping_kind {
    MAPPING_ANONYMOUS,
    MAPPING_FILE,
    MAPPING_BREAK,
    MAPPING_STACK,     /* the first thread's, at its full size */
    MAPPING_ARGUMENTS, /* what the kernel put on that stack */
    MAPPING_KINDS,
};

enum mapping_flag {
    MAPPING_SHARED = 1,      /* another process may write it */
    MAPPING_EXECUTABLE = 2,  /* code from a file */
    MAPPING_REPROTECTED = 4, /* only became executable: its contents stay */
    MAPPING_EXTENSION = 8,   /* mremap grew the mapping below it */
};

struct map_event {
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    uint32_t kind;
    uint32_t flags;
    char path[];
};

struct range_event {
    uint64_t address;
    uint64_t size;
};

struct move_event {
    uint64_t from;
    uint64_t to;
    uint64_t size;
};

struct request_event {
    uint64_t code;
    uint64_t arguments[5];
    char text[];
};

enum trouble_kind {
    TROUBLE_INSTRUCTION, /* `value` is the address of an instruction that cannot be run */
    TROUBLE_MAPPING,     /* `value` is the size of a mapping that was refused */
};

struct trouble_event {
    uint64_t kind;
    uint64_t value;
    uint8_t code[16];
};
