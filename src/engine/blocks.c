#include "engine/blocks.h"

#include "engine/machine.h"

static bool is_sound_origin(const struct origin *origin, const struct block_event *form)
{
    return origin->kind < ORIGIN_LOAD ||
           (origin->kind == ORIGIN_LOAD && origin->number < form->accesses);
}

static bool is_sound_access(const struct access_form *access, const struct block_event *form)
{
    bool is_near = access->address.offset == (int32_t)access->address.offset;
    return (is_near || !access->address.word) && access->address.word < form->words &&
           access->instruction < form->instructions && access->size > 0 &&
           access->size <= MAX_ACCESS_SIZE && access->element_size > 0 &&
           is_sound_origin(&access->pointer, form) && is_sound_origin(&access->value, form);
}

static bool is_sound_exit(const struct exit_form *exit, const struct block_description *block)
{
    const struct block_event *form = &block->form;
    uint32_t begun = exit_form_fetches(exit);
    return exit->kind < EXIT_KINDS && begun <= form->instructions &&
           (begun > 0 || exit->kind == EXIT_FAULT) && exit->accesses <= form->accesses &&
           (!exit->accesses || block->accesses[exit->accesses - 1].instruction < begun) &&
           exit->target.word < form->words && exit->stack_pointer.word < form->words;
}

static bool is_sound(const struct block_description *block)
{
    const struct block_event *form = &block->form;
    if (!form->instructions || form->instructions > UINT8_MAX || !form->exits || !form->words ||
        form->words > RECORD_MAX_WORDS || form->result_word >= form->words ||
        (form->arguments_word && (uint64_t)form->arguments_word + HOOK_ARGUMENTS > form->words) ||
        form->address >= ADDRESS_LIMIT || form->onward_exit > form->exits ||
        form->accesses >= BATCH_CAPACITY / 2)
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

bool blocks_read(const struct block_event *event, size_t size,
                 struct block_description *description_ret)
{
    struct block_description *block = description_ret;
    if (size < sizeof *event + event->exits * sizeof *block->exits +
                   event->accesses * sizeof *block->accesses + event->instructions)
        return false;
    block->form = *event;
    block->exits = (const struct exit_form *)(event + 1);
    block->accesses = (const struct access_form *)(block->exits + event->exits);
    block->lengths = (const uint8_t *)(block->accesses + event->accesses);
    return is_sound(block);
}

static bool is_same_operand(struct operand one, struct operand other)
{
    return one.word ? other.word != 0 : !other.word && one.offset == other.offset;
}

static bool is_same_access(const struct access_form *one, const struct access_form *other)
{
    return is_same_operand(one->address, other->address) && one->size == other->size &&
           one->flags == other->flags && one->instruction == other->instruction &&
           one->base_register == other->base_register && one->displacement == other->displacement;
}

static bool is_same_exit(const struct exit_form *one, const struct exit_form *other)
{
    return is_same_operand(one->target, other->target) && one->kind == other->kind &&
           one->instructions == other->instructions && one->accesses == other->accesses;
}

static bool is_same_block(const struct code *code, const struct block *block,
                          const struct block_description *other)
{
    const struct block_event *form = &block->form;
    bool is_same = form->instructions == other->form.instructions &&
                   form->accesses == other->form.accesses && form->exits == other->form.exits;
    for (uint32_t i = 0; is_same && i < form->instructions; i++)
        is_same = code_instruction(code, block->first_instruction + i)->length == other->lengths[i];
    for (uint32_t i = 0; is_same && i < form->accesses; i++)
        is_same =
            is_same_access(&code_site(code, block->first_site + i)->form, &other->accesses[i]);
    for (uint32_t i = 0; is_same && i < form->exits; i++)
        is_same = is_same_exit(&code_exit(code, block->first_exit + i)->form, &other->exits[i]);
    return is_same;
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

uint32_t blocks_intern(struct process *process, struct tally *latest, struct module *module,
                       const struct block_description *description)
{
    const struct block_event *event = &description->form;
    struct code *code = &process->code;
    uint64_t *known = tally_at(latest, event->address + 1);
    if (*known && code_block(code, *known)->module == module &&
        is_same_block(code, code_block(code, *known), description))
        return *known;

    uint32_t id = *known = code->blocks->len;
    struct block block = {
        .module = module,
        .first_instruction = code->instructions->len,
        .first_site = code->sites->len,
        .first_exit = code->exits->len,
        .form = *event,
    };
    g_array_append_val(code->blocks, block);
    uint64_t address = event->address;
    for (uint32_t i = 0; i < event->instructions; i++) {
        struct instruction instruction = {address, places_at(process->places, module, address),
                                          description->lengths[i]};
        g_array_append_val(code->instructions, instruction);
        address += instruction.length;
    }
    for (uint32_t i = 0; i < event->accesses; i++)
        add_site(process, id, &description->accesses[i]);
    for (uint32_t i = 0; i < event->exits; i++) {
        struct exit exit = {.form = description->exits[i], .block = id};
        g_array_append_val(code->exits, exit);
    }
    return id;
}
