#include "engine/blocks.h"

#include "engine/machine.h"

#define MAX_ACCESS_SIZE 4096

/* The parts of an EVENT_BLOCK. */
struct description {
    struct block_event form;
    const struct exit_form *exits;
    const struct access_form *accesses;
    const uint8_t *lengths;
};

static bool is_sound_origin(const struct origin *origin, const struct block_event *form)
{
    return origin->kind < ORIGIN_LOAD ||
           (origin->kind == ORIGIN_LOAD && origin->number < form->accesses);
}

static bool is_sound_access(const struct access_form *access, const struct block_event *form)
{
    return access->address.word < form->words && access->instruction < form->instructions &&
           access->size > 0 && access->size <= MAX_ACCESS_SIZE && access->element_size > 0 &&
           is_sound_origin(&access->pointer, form) && is_sound_origin(&access->value, form);
}

static bool is_sound_exit(const struct exit_form *exit, const struct description *block)
{
    const struct block_event *form = &block->form;
    uint32_t begun = exit->instructions + (exit->kind == EXIT_REPEAT);
    return exit->kind < EXIT_KINDS && begun <= form->instructions &&
           (begun > 0 || exit->kind == EXIT_FAULT) && exit->accesses <= form->accesses &&
           (!exit->accesses || block->accesses[exit->accesses - 1].instruction < begun) &&
           exit->target.word < form->words && exit->stack_pointer.word < form->words;
}

static bool is_sound(const struct description *block)
{
    const struct block_event *form = &block->form;
    if (!form->instructions || form->instructions > UINT8_MAX || !form->exits || !form->words ||
        form->words > RECORD_MAX_WORDS || form->result_word >= form->words ||
        (form->arguments_word && (uint64_t)form->arguments_word + HOOK_ARGUMENTS > form->words) ||
        form->address >= ADDRESS_LIMIT)
        return false;
    for (uint32_t i = 0; i < form->accesses; i++)
        if (!is_sound_access(&block->accesses[i], form) ||
            (i && block->accesses[i].instruction < block->accesses[i - 1].instruction))
            return false;
    for (uint32_t i = 0; i < form->exits; i++)
        if (!is_sound_exit(&block->exits[i], block))
            return false;
    return true;
}

static bool is_local(const struct process *process, struct module *module,
                     const struct access_form *access, uint64_t address)
{
    const struct machine *machine = &machines[process->architecture];
    if (access->flags & ACCESS_INDEXED)
        return false;
    return access->base_register == machine->stack_register ||
           (access->base_register == machine->frame_register && module->binary &&
            binary_uses_frame_pointer(module->binary, address - module->bias));
}

static void add_site(struct process *process, uint32_t block_id, const struct access_form *access)
{
    const struct block *block = code_block(&process->code, block_id);
    uint32_t instruction_id = block->first_instruction + access->instruction;
    const struct instruction *instruction = code_instruction(&process->code, instruction_id);
    uint32_t charged = places_get(process->places, instruction->place)->charged;
    struct site site = {
        .form = *access,
        .block = block_id,
        .instruction = instruction_id,
        .actor = actor_make(charged ? charged : instruction->place,
                            is_local(process, block->module, access, instruction->address)),
    };
    g_array_append_val(process->code.sites, site);
}

uint32_t blocks_add(struct process *process, struct module *module, const struct block_event *event,
                    size_t size)
{
    struct description description = {.form = *event,
                                      .exits = (const struct exit_form *)(event + 1)};
    if (size < sizeof *event + event->exits * sizeof *description.exits +
                   event->accesses * sizeof *description.accesses + event->instructions)
        return 0;
    description.accesses = (const struct access_form *)(description.exits + event->exits);
    description.lengths = (const uint8_t *)(description.accesses + event->accesses);
    if (!is_sound(&description))
        return 0;

    struct code *code = &process->code;
    uint32_t id = code->blocks->len;
    struct block block = {module, code->instructions->len, code->sites->len, *event};
    g_array_append_val(code->blocks, block);
    uint64_t address = event->address;
    for (uint32_t i = 0; i < event->instructions; i++) {
        struct instruction instruction = {address, places_at(process->places, module, address),
                                          description.lengths[i]};
        g_array_append_val(code->instructions, instruction);
        address += instruction.length;
    }
    for (uint32_t i = 0; i < event->accesses; i++)
        add_site(process, id, &description.accesses[i]);
    for (uint32_t i = 0; i < event->exits; i++) {
        struct exit exit = {.form = description.exits[i], .block = id};
        g_array_append_val(code->exits, exit);
    }
    return id;
}
