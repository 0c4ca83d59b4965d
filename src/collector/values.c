#include "collector/values.h"

#include "collector/arch.h"
#include "collector/ir.h"

#define REGISTERS 32

struct value {
    IRExpr *definition;
    struct sum sum;
    struct origin origin;
};

static struct value *values; /* by temporary; Valgrind frees them after the translation */
static IRExpr *registers[REGISTERS];
static struct sum carried[REGISTERS]; /* what registers hold, from any block of the path */
static const IRTypeEnv *types;

static void forget_carried(void)
{
    arch_zero_words((uint64_t *)carried, sizeof carried / (sizeof(uint64_t)));
}

void values_begin_path(const IRTypeEnv *temporaries)
{
    types = temporaries;
    size_t size = types->types_used * sizeof *values;
    values = LibVEX_Alloc(size);
    arch_zero_words((uint64_t *)values, size / sizeof(uint64_t));
    forget_carried();
}

void values_begin_block(void)
{
    arch_zero_words((uint64_t *)registers, REGISTERS);
}

struct sum values_sum(IRExpr *atom)
{
    if (ir_is_word(atom))
        return (struct sum){.offset = (int64_t)ir_constant(atom)};
    if (atom->tag == Iex_RdTmp) {
        struct sum known = values[atom->Iex.RdTmp.tmp].sum;
        if (known.root || known.offset)
            return known;
    }
    return (struct sum){.root = atom};
}

struct origin values_origin(const IRExpr *atom)
{
    if (ir_is_word(atom))
        return (struct origin){.kind = ORIGIN_CONSTANT, .offset = (int64_t)ir_constant(atom)};
    return atom->tag == Iex_RdTmp ? values[atom->Iex.RdTmp.tmp].origin : (struct origin){0};
}

IRExpr *values_definition(IRExpr *atom)
{
    IRExpr *definition = atom->tag == Iex_RdTmp ? values[atom->Iex.RdTmp.tmp].definition : NULL;
    return definition ? definition : atom;
}

IRExpr *values_register(int number)
{
    return registers[number];
}

bool values_same(const IRExpr *one, const IRExpr *other)
{
    return one == other || (one && other && one->tag == Iex_RdTmp && other->tag == Iex_RdTmp &&
                            one->Iex.RdTmp.tmp == other->Iex.RdTmp.tmp);
}

void values_set_loaded(IRTemp temporary, int access)
{
    if (typeOfIRTemp(types, temporary) == Ity_I64)
        values[temporary].origin = (struct origin){.kind = ORIGIN_LOAD, .number = access};
}

static bool is_zero(const IRExpr *atom)
{
    return atom->tag == Iex_Const && atom->Iex.Const.con->tag == Ico_U8 &&
           atom->Iex.Const.con->Ico.U8 == 0;
}

static void follow_addition(struct value *value, IRExpr *left, IRExpr *right, bool subtracts)
{
    if (!subtracts && !values_sum(left).root) {
        IRExpr *constant = left;
        left = right;
        right = constant;
    }
    struct sum added = values_sum(right);
    value->origin = values_origin(left);
    if (!added.root) {
        uint64_t step = subtracts ? -(uint64_t)added.offset : (uint64_t)added.offset;
        value->sum = values_sum(left);
        value->sum.offset = (int64_t)(value->sum.offset + step);
        value->origin.offset = (int64_t)(value->origin.offset + step);
        return;
    }
    /* An index has usually been scaled or widened, which makes its origin unknown. */
    if (!subtracts && value->origin.kind == ORIGIN_UNKNOWN)
        value->origin = values_origin(right);
    value->origin.indexed = true;
}

static void follow_definition(IRTemp temporary, IRExpr *data)
{
    struct value *value = &values[temporary];
    value->definition = data;
    if (data->tag == Iex_Get && data->Iex.Get.ty == Ity_I64) {
        int number = arch_register_at(data->Iex.Get.offset);
        if (number == NO_REGISTER)
            return;
        if (!registers[number])
            value->origin = (struct origin){.kind = ORIGIN_REGISTER, .number = number};
        registers[number] = IRExpr_RdTmp(temporary);
        if (carried[number].root)
            value->sum = carried[number];
        else
            carried[number] = (struct sum){.root = registers[number]};
    } else if (data->tag == Iex_Binop) {
        IROp op = data->Iex.Binop.op;
        IRExpr *left = data->Iex.Binop.arg1;
        IRExpr *right = data->Iex.Binop.arg2;
        if (op == Iop_Add64 || op == Iop_Sub64)
            follow_addition(value, left, right, op == Iop_Sub64);
        else if ((op == Iop_Shl64 && is_zero(right)) ||
                 (op == Iop_Or64 && !values_sum(right).root && !values_sum(right).offset))
            *value = (struct value){data, values_sum(left), values_origin(left)};
    }
}

void values_follow(const IRStmt *statement)
{
    if (statement->tag == Ist_WrTmp) {
        follow_definition(statement->Ist.WrTmp.tmp, statement->Ist.WrTmp.data);
    } else if (statement->tag == Ist_Put) {
        int number = arch_register_at(statement->Ist.Put.offset);
        if (number == NO_REGISTER)
            return;
        registers[number] = statement->Ist.Put.data;
        bool is_whole = typeOfIRExpr(types, registers[number]) == Ity_I64;
        carried[number] = is_whole ? values_sum(registers[number]) : (struct sum){0};
    } else if (statement->tag == Ist_Dirty) {
        forget_carried();
    }
}
