/* The code that has run: blocks, their instructions, their access sites and their exits.
 *
 * Each table has dense ids, starts with an unused entry 0 and only grows, so code that was unloaded
 * stays apart from what replaced it. Tables may move between batches. One machine instruction can
 * be in several blocks, with other ids in each. */
#pragma once

#include "stream/events.h"

#include <glib.h>
#include <stdbool.h>

struct module;

struct instruction {
    uint64_t address;
    uint32_t place; /* the true one */
    uint32_t length;
};

/* One memory operand of one instruction. */
struct site {
    struct access_form form;
    uint32_t block;
    uint32_t instruction;
    uint32_t actor;   /* who is charged, unless it is runtime code called from own code */
    uint64_t skipped; /* counted runs in this part in which a guarded access was off */
};

/* The bytes that one access at this site reads or writes. */
static inline uint32_t site_bytes(const struct site *site)
{
    return site->form.flags & ACCESS_HOLLOW ? 0 : site->form.size;
}

/* Straight-line code with one entry. Its instructions, sites and exits have consecutive ids, apart
 * from exits that faults add later. */
struct block {
    struct module *module;
    uint32_t first_instruction;
    uint32_t first_site;
    uint32_t first_exit;
    struct block_event form;
};

/* One way out of a block, after its first form.instructions instructions and form.accesses sites.
 * An EXIT_REPEAT has also begun the next instruction, and made accesses for it. */
struct exit {
    struct exit_form form;
    uint32_t block;
    uint64_t runs; /* counted in this part; up to date only while a part is saved */
};

struct code {
    GArray *instructions;
    GArray *sites;
    GArray *blocks;
    GArray *exits;
};

void code_init(struct code *code);
void code_deinit(struct code *code);

static inline struct instruction *code_instruction(const struct code *code, uint32_t id)
{
    return &g_array_index(code->instructions, struct instruction, id);
}

static inline struct site *code_site(const struct code *code, uint32_t id)
{
    return &g_array_index(code->sites, struct site, id);
}

static inline struct block *code_block(const struct code *code, uint32_t id)
{
    return &g_array_index(code->blocks, struct block, id);
}

static inline struct exit *code_exit(const struct code *code, uint32_t id)
{
    return &g_array_index(code->exits, struct exit, id);
}

/* How many instructions of its block a run has begun when it takes this exit. */
static inline uint32_t exit_form_fetches(const struct exit_form *form)
{
    return form->instructions + (form->kind == EXIT_REPEAT);
}

static inline uint32_t exit_fetches(const struct exit *exit)
{
    return exit_form_fetches(&exit->form);
}

/* The instruction that an exit leaves from. */
static inline struct instruction *code_last_instruction(const struct code *code, uint32_t exit_id)
{
    const struct exit *exit = code_exit(code, exit_id);
    uint32_t begun = exit_fetches(exit);
    return code_instruction(code,
                            code_block(code, exit->block)->first_instruction + MAX(begun, 1) - 1);
}

/* How often each instruction and each site ran in this part, by id. The caller frees the array. */
uint64_t *code_instruction_counts(const struct code *code);
uint64_t *code_site_counts(const struct code *code);
