#include "engine/code.h"

#include "base/arrays.h"

void code_init(struct code *code)
{
    code->instructions = array_new_from_one(sizeof(struct instruction));
    code->sites = array_new_from_one(sizeof(struct site));
    code->blocks = array_new_from_one(sizeof(struct block));
    code->exits = array_new_from_one(sizeof(struct exit));
}

void code_deinit(struct code *code)
{
    g_array_unref(code->instructions);
    g_array_unref(code->sites);
    g_array_unref(code->blocks);
    g_array_unref(code->exits);
}

uint64_t *code_instruction_counts(const struct code *code)
{
    uint64_t *counts = g_new0(uint64_t, code->instructions->len);
    for (uint32_t id = 1; id < code->exits->len; id++) {
        const struct exit *exit = code_exit(code, id);
        for (uint32_t i = 0; exit->runs && i < exit->form.instructions; i++)
            counts[code_block(code, exit->block)->first_instruction + i] += exit->runs;
    }
    return counts;
}

uint64_t *code_site_counts(const struct code *code)
{
    uint64_t *counts = g_new0(uint64_t, code->sites->len);
    for (uint32_t id = 1; id < code->exits->len; id++) {
        const struct exit *exit = code_exit(code, id);
        for (uint32_t i = 0; exit->runs && i < exit->form.accesses; i++)
            counts[code_block(code, exit->block)->first_site + i] += exit->runs;
    }
    for (uint32_t id = 1; id < code->sites->len; id++) {
        const struct site *site = code_site(code, id);
        counts[id] = site->form.flags & ACCESS_PIECE ? 0 : counts[id] - site->skipped;
    }
    return counts;
}
