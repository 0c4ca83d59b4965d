#include "debuginfo/routines.h"

#include "debuginfo/die.h"
#include "debuginfo/scopes.h"

#include <stdlib.h>
#include <string.h>

#define RESULT_REGISTER 0
/* A result is copied to another register within this many bytes of code. */
#define RESULT_WINDOW 20
/* Its variable is said to be there within this many more: too few for a second call's argument. */
#define VARIABLE_DELAY 9
#define MOST_UNWIND_ROWS 64

/* A variable whose value, or with `is_address` whose address, is a register plus an offset. */
struct holder {
    struct span code;
    Dwarf_Die die;
    int64_t offset;
    unsigned base;
    bool is_address;
};

struct builder {
    struct variables *variables;
    struct routine *routine;
    unsigned frame_base;
    GArray *storage;
};

static bool read_cfa_rule(struct binary *binary, uint64_t address, unsigned *base_ret,
                          int64_t *offset_ret, uint64_t *end_ret)
{
    g_autofree Dwarf_Frame *frame = binary_frame_at(binary, address);
    Dwarf_Op *operations;
    size_t count;
    if (!frame || dwarf_frame_info(frame, NULL, end_ret, NULL) < 0 ||
        dwarf_frame_cfa(frame, &operations, &count) != 0)
        return false;
    bool is_simple = count == 1 && operations->atom == DW_OP_bregx;
    *base_ret = is_simple ? (unsigned)operations->number : BASE_CFA;
    *offset_ret = is_simple ? (int64_t)operations->number2 : 0;
    return true;
}

/* Slots are described as they lie in the body. Its rule is the one that uses the frame pointer, or
 * else the one that holds for longest, leaving out the entry's, which may hold before a late
 * prologue. */
static void find_body_rule(struct binary *binary, struct routine *routine, struct span code)
{
    routine->cfa_register = BASE_CFA;
    uint64_t longest = 0, end;
    unsigned base;
    int64_t offset, entry_offset = 0;
    for (int row = 0; row < MOST_UNWIND_ROWS && code.start < code.end &&
                      read_cfa_rule(binary, code.start, &base, &offset, &end);
         row++, code.start = end) {
        entry_offset = row ? entry_offset : offset;
        if (row == 0 || base != routine->stack_register ||
            (offset != entry_offset && end - code.start > longest)) {
            longest = row ? end - code.start : 0;
            routine->cfa_register = base;
            routine->cfa_offset = offset;
        }
        if (base == routine->frame_register)
            break;
    }
}

static void add_slot(struct builder *builder, struct slot slot, const struct storage *storage)
{
    struct routine *routine = builder->routine;
    slot.base = storage->kind == STORAGE_FRAME ? builder->frame_base : storage->base;
    slot.offset = storage->offset;
    slot.size = storage->piece_size ?: slot.variable.type->size;
    slot.piece_offset = storage->piece_offset;
    if (slot.base == routine->cfa_register && slot.base != BASE_CFA) {
        slot.base = BASE_CFA;
        slot.offset -= routine->cfa_offset;
    }
    if (routine->loose_base == BASE_CFA)
        routine->loose_base = slot.base;
    if (slot.base != BASE_CFA)
        routine->loose_end = MAX(routine->loose_end, slot.offset + (int64_t)slot.size);
    g_array_append_val(routine->slots, slot);
}

static void add_storage(struct builder *builder, Dwarf_Die *die, Dwarf_Die *function,
                        const struct storage *storage, struct span code)
{
    const struct routine *routine = builder->routine;
    bool is_in_frame =
        storage->kind == STORAGE_FRAME ||
        (storage->kind == STORAGE_MEMORY && (storage->base == routine->stack_register ||
                                             (storage->base == routine->frame_register &&
                                              routine->cfa_register != routine->stack_register)));
    if (is_in_frame) {
        struct slot slot = {.variable = variable_describe(builder->variables, die),
                            .code = code,
                            .is_listed = storage->end != UINT64_MAX};
        slot.variable.function = binary_function_of_die(builder->variables->binary, function);
        if (slot.variable.name && slot.variable.type)
            add_slot(builder, slot, storage);
    } else if (storage->kind == STORAGE_REGISTER || storage->kind == STORAGE_MEMORY) {
        struct holder holder = {code, *die, storage->offset, storage->base,
                                storage->kind == STORAGE_MEMORY};
        if (!storage->piece_size)
            g_array_append_val(routine->holders, holder);
    }
}

static void add_variable(struct builder *builder, Dwarf_Die *die, Dwarf_Die *scope,
                         Dwarf_Die *function)
{
    die_read_storage(die, DW_AT_location, builder->storage);
    for (guint i = 0; i < builder->storage->len; i++) {
        const struct storage *storage = &g_array_index(builder->storage, struct storage, i);
        struct span code = {storage->start, storage->end};
        if (code.end != UINT64_MAX) {
            add_storage(builder, die, function, storage, code);
            continue;
        }
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(scope, next, &base, &code.start, &code.end)) > 0;)
            add_storage(builder, die, function, storage, code);
    }
}

static bool has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static void add_scope(struct builder *builder, Dwarf_Die *parent, Dwarf_Die *scope,
                      Dwarf_Die *function, int depth)
{
    if (depth > DEEPEST_NESTING)
        return;
    Dwarf_Die die;
    FOR_EACH_CHILD (parent, &die) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(builder, &die, scope, function);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            add_scope(builder, &die, has_code(&die) ? &die : scope,
                      tag == DW_TAG_lexical_block ? function : &die, depth + 1);
    }
}

static struct routine *routine_create(struct variables *variables, Dwarf_Die *die)
{
    struct routine *routine = g_new0(struct routine, 1);
    routine->function = binary_function_of_die(variables->binary, die);
    routine->slots = g_array_new(false, false, sizeof(struct slot));
    routine->holders = g_array_new(false, false, sizeof(struct holder));
    routine->stack_register = binary_stack_register(variables->binary);
    routine->frame_register = binary_frame_register(variables->binary);
    routine->loose_base = BASE_CFA;
    struct span code = {0};
    Dwarf_Addr base;
    dwarf_ranges(die, 0, &base, &code.start, &code.end);
    find_body_rule(variables->binary, routine, code);

    g_autoptr(GArray) storage = g_array_new(false, false, sizeof(struct storage));
    struct builder builder = {variables, routine, BASE_CFA, storage};
    die_read_storage(die, DW_AT_frame_base, storage);
    if (storage->len && g_array_index(storage, struct storage, 0).kind == STORAGE_REGISTER)
        builder.frame_base = g_array_index(storage, struct storage, 0).base;
    add_scope(&builder, die, die, die, 0);
    return routine;
}

struct routine *routine_at(struct variables *variables, uint64_t address)
{
    Dwarf_Die die;
    if (!variables->uses_dwarf || !binary_subprogram_at(variables->binary, address, &die))
        return NULL;
    struct routine *routine = g_hash_table_lookup(variables->routines, die.addr);
    if (!routine) {
        routine = routine_create(variables, &die);
        g_hash_table_insert(variables->routines, die.addr, routine);
    }
    return routine;
}

void routine_destroy(struct routine *routine)
{
    g_array_unref(routine->slots);
    g_array_unref(routine->holders);
    g_free(routine);
}

void frame_address_complete(struct variables *variables, uint64_t instruction,
                            struct frame_address *address)
{
    unsigned base;
    int64_t offset;
    uint64_t end;
    if (read_cfa_rule(variables->binary, instruction, &base, &offset, &end) &&
        base == address->base) {
        address->has_cfa_offset = true;
        address->cfa_offset = address->offset - offset;
    }
}

/* How far the address is from the slot's start; false if they have no base in common. */
static bool slot_distance(const struct slot *slot, const struct frame_address *address,
                          int64_t *distance_ret)
{
    *distance_ret = (slot->base == BASE_CFA ? address->cfa_offset : address->offset) - slot->offset;
    return slot->base == BASE_CFA ? address->has_cfa_offset : slot->base == address->base;
}

/* An edge of some slot lies `distance` bytes below the address. */
static void narrow_hit(struct slot_hit *hit, int64_t distance)
{
    if (distance >= 0)
        hit->before = MIN(hit->before, (uint64_t)distance);
    else
        hit->after = MIN(hit->after, -(uint64_t)distance);
}

struct slot_hit routine_find_slot(const struct routine *routine, struct span code,
                                  const struct frame_address *address)
{
    /* Optimised code strays out of its scopes, so a slot that only one variable ever has is that
     * variable's everywhere. A pointer and its inlined copies share theirs: the outermost wins. */
    struct slot_hit hit = {.before = UINT32_MAX, .after = UINT32_MAX};
    struct slot *only = NULL, *listed = NULL;
    bool is_shared = false;
    int64_t distance;
    for (guint i = 0; i < routine->slots->len; i++) {
        struct slot *slot = &g_array_index(routine->slots, struct slot, i);
        if (!slot_distance(slot, address, &distance))
            continue;
        narrow_hit(&hit, distance);
        narrow_hit(&hit, distance - (int64_t)slot->size);
        if ((uint64_t)distance >= slot->size)
            continue;
        if (slot_is_live(slot, code) && slot->is_listed) {
            listed = listed ?: slot;
        } else if (slot_is_live(slot, code)) {
            hit.slot = slot;
        } else if (!slot->is_listed) {
            is_shared |= only && only->variable.name != slot->variable.name;
            only = only ?: slot;
        }
    }
    hit.slot = hit.slot ?: only && !is_shared ? only : listed;
    if (hit.slot && slot_distance(hit.slot, address, &distance))
        hit.offset = hit.slot->piece_offset + distance;
    return hit;
}

static void add_referent(struct variables *variables, struct holder *holder, GArray *referents)
{
    const struct type *type = type_of(variables->reader, variables->binary, &holder->die);
    struct referent referent = {holder->is_address ? type_without_array(type)
                                                   : type_target(variables->reader, type),
                                holder->offset, g_intern_string(dwarf_diename(&holder->die))};
    if (referent.type && referent.type->leaf_count)
        g_array_append_val(referents, referent);
}

static bool holder_is_live(const struct holder *holder, uint64_t instruction)
{
    return holder->code.start <= instruction && instruction < holder->code.end;
}

void routine_referents(struct variables *variables, const struct routine *routine, unsigned base,
                       uint64_t instruction, GArray *referents)
{
    for (guint i = 0; i < routine->holders->len; i++) {
        struct holder *holder = &g_array_index(routine->holders, struct holder, i);
        if (holder->base == base && holder_is_live(holder, instruction))
            add_referent(variables, holder, referents);
    }
}

/* The RESULT_WINDOW bytes of code at an address, or null. */
static const uint8_t *code_at(struct binary *binary, uint64_t address)
{
    size_t size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary_elf(binary), &size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(binary_elf(binary), i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr + segment.p_offset;
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
            offset < size && size - offset >= RESULT_WINDOW)
            return file + offset;
    }
    return NULL;
}

/* Finds the first `mov %rax,REGISTER` or `mov REGISTER, x0` in the window after a call. Returns how
 * far on it ends, or 0. */
static unsigned find_result_copy(struct binary *binary, uint64_t address, unsigned *register_ret)
{
    static const uint8_t dwarf_numbers[8] = {0, 2, 1, 3, 7, 6, 4, 5};
    const uint8_t *code = code_at(binary, address);
    bool is_x86 = binary_machine(binary) == EM_X86_64;
    for (unsigned i = 0; code && i + 4 <= RESULT_WINDOW; i += is_x86 ? 1 : 4) {
        uint32_t word;
        memcpy(&word, code + i, sizeof word);
        if (is_x86 && (word & 0xf8fffe) == 0xc08948) {
            *register_ret = word & 1 ? 8 + (word >> 16 & 7) : dwarf_numbers[word >> 16 & 7];
            return i + 3;
        }
        if (!is_x86 && (word & ~31U) == 0xaa0003e0) {
            *register_ret = word & 31;
            return i + 4;
        }
        if (is_x86 ? code[i] == 0xe8 : (word >> 26) == 0x25) /* another call */
            break;
    }
    return 0;
}

void routine_result_referents(struct variables *variables, const struct routine *routine,
                              uint64_t address, GArray *referents)
{
    unsigned copy = RESULT_REGISTER;
    uint64_t copied = address + find_result_copy(variables->binary, address, &copy);
    for (guint i = 0; i < routine->holders->len; i++) {
        struct holder *holder = &g_array_index(routine->holders, struct holder, i);
        uint64_t from = holder->base == RESULT_REGISTER ? address : copied;
        if ((holder->base == RESULT_REGISTER || holder->base == copy) && !holder->offset &&
            (holder_is_live(holder, from) || holder->code.start - from <= VARIABLE_DELAY))
            add_referent(variables, holder, referents);
    }
}

static void read_signature(struct variables *variables, Dwarf_Die *function,
                           struct signature *signature)
{
    Dwarf_Die declaration = die_declaration(function), die;
    bool is_rust = die_language(function) == DW_LANG_Rust;
    signature->result = is_rust ? NULL : type_of(variables->reader, variables->binary, function);
    FOR_EACH_CHILD (&declaration, &die) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_formal_parameter) {
            const struct type *type = type_of(variables->reader, variables->binary, &die);
            signature->takes_size |= type && type->kind == TYPE_INTEGER && type->size == 8;
        } else if (is_rust && tag == DW_TAG_template_type_parameter &&
                   g_strcmp0(dwarf_diename(&die), "T") == 0) {
            signature->element =
                type_without_array(type_of(variables->reader, variables->binary, &die));
        }
    }
}

bool signature_at(struct variables *variables, uint64_t address, unsigned depth,
                  struct signature *signature_ret)
{
    struct unit *unit = variables->uses_dwarf ? unit_at(variables->binary, address) : NULL;
    const struct scope_span *outermost =
        unit ? spans_find(unit_function_spans(variables->binary, unit), address) : NULL;
    if (!outermost)
        return false;
    g_autoptr(GPtrArray) scopes = g_ptr_array_new();
    for (struct scope *scope = outermost->scope; scope;
         scope = scope_inlined_at(variables->binary, unit, scope, address))
        g_ptr_array_add(scopes, scope);
    if (depth >= scopes->len)
        return false;
    Dwarf_Die *function = &((struct scope *)scopes->pdata[scopes->len - 1 - depth])->die;
    *signature_ret = (struct signature){0};
    read_signature(variables, function, signature_ret);
    return true;
}
