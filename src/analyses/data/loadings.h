/* The loaded binaries as holders of variables. DWARF is read for own binaries only; the runtime's
 * variables go by their symbols. */
#pragma once

#include "analyses/data/objects.h"
#include "debuginfo/routines.h"
#include "engine/analysis.h"

struct loading {
    struct module *module;
    struct variables *variables;
    /* Of its thread-local block from the thread pointer, if that is the same in every thread. */
    bool has_thread_offset;
    int64_t thread_offset;
};

struct loadings {
    struct process *process;
    struct objects *objects;
    struct type_reader *reader;
    GPtrArray *all;        /* in the order of loading */
    GHashTable *by_module; /* to the loading */
    GHashTable *by_binary; /* to its struct variables */
    bool has_dwarf;        /* for any of them */
};

void loadings_init(struct loadings *loadings, struct process *process, struct objects *objects);
void loadings_deinit(struct loadings *loadings);

/* Null for a module that has no binary. */
struct loading *loadings_of(struct loadings *loadings, struct module *module);

/* Lays out the thread-local blocks of the loadings so far, as the C library does at start-up. */
void loadings_place_thread_blocks(struct loadings *loadings);

/* What is at an address of the file, or at an offset of its thread-local block. */
struct extent loadings_find(struct loadings *loadings, struct loading *loading, bool of_thread,
                            uint64_t address);

/* An instruction, in the terms of its binary's debug information. */
struct code_point {
    struct loading *loading;
    struct routine *routine; /* null if nothing is known of the variables there */
    struct span code;        /* in the file's addresses */
};

struct code_point loadings_code_point(struct loadings *loadings, uint32_t block,
                                      const struct instruction *instruction);
