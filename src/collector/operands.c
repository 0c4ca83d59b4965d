#include "collector/operands.h"

#include "collector/values.h"

static int size_of(const struct operands *operands, const IRExpr *atom)
{
    return sizeofIRType(typeOfIRExpr(operands->block->tyenv, atom));
}

static bool is_true(const IRExpr *guard)
{
    return guard->tag == Iex_Const && guard->Iex.Const.con->Ico.U1;
}

static struct piece *add(struct operands *operands, int statement, IRExpr *address, int size,
                         bool is_write, IRExpr *guard)
{
    tl_assert(operands->count < MAX_PIECES);
    struct piece *piece = &operands->pieces[operands->count++];
    *piece = (struct piece){
        .address = values_sum(address),
        .guard = guard && !is_true(guard) ? guard : NULL,
        .statement = statement,
        .form = {.pointer = values_origin(address),
                 .size = size,
                 .element_size = VG_MIN(size, UINT8_MAX),
                 .flags = is_write ? ACCESS_WRITE : 0,
                 .base_register = NO_REGISTER},
    };
    return piece;
}

static void add_store(struct operands *operands, int statement, IRExpr *address, IRExpr *data,
                      IRExpr *guard)
{
    add(operands, statement, address, size_of(operands, data), true, guard)->form.value =
        values_origin(data);
}

void operands_gather(struct operands *operands, int index)
{
    const IRStmt *statement = operands->block->stmts[index];
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *data = statement->Ist.WrTmp.data;
        if (data->tag == Iex_Load)
            add(operands, index, data->Iex.Load.addr, sizeofIRType(data->Iex.Load.ty), false, NULL);
        break;
    }
    case Ist_Store:
        add_store(operands, index, statement->Ist.Store.addr, statement->Ist.Store.data, NULL);
        break;
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened;
        IRType loaded;
        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        add(operands, index, load->addr, sizeofIRType(loaded), false, load->guard);
        break;
    }
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        add_store(operands, index, store->addr, store->data, store->guard);
        break;
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        int size = size_of(operands, swap->dataLo) * (swap->dataHi ? 2 : 1);
        add(operands, index, swap->addr, size, false, NULL);
        add(operands, index, swap->addr, size, true, NULL);
        break;
    }
    case Ist_LLSC:
        VG_(tool_panic)("exclusive loads and stores need --sim-hints=fallback-llsc");
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;
        if (call->mFx == Ifx_Read || call->mFx == Ifx_Modify)
            add(operands, index, call->mAddr, call->mSize, false, call->guard);
        if (call->mFx == Ifx_Write || call->mFx == Ifx_Modify)
            add(operands, index, call->mAddr, call->mSize, true, call->guard);
        break;
    }
    default:
        break;
    }
}

void operands_remove(struct operands *operands, int index)
{
    operands->count--;
    for (int i = index; i < operands->count; i++)
        operands->pieces[i] = operands->pieces[i + 1];
}

static bool absorb(struct piece *first, const struct piece *later)
{
    int64_t start = VG_MIN(first->address.offset, later->address.offset);
    int64_t end =
        VG_MAX(first->address.offset + first->form.size, later->address.offset + later->form.size);
    if (piece_is_write(first) != piece_is_write(later) ||
        !values_same(first->address.root, later->address.root) ||
        !values_same(first->guard, later->guard) ||
        end - start > first->form.size + later->form.size)
        return false;
    first->form.pointer.offset += start - first->address.offset;
    first->address.offset = start;
    first->form.size = end - start;
    return true;
}

void operands_merge(struct operands *operands)
{
    for (int first = 0; first < operands->count; first++)
        for (int later = first + 1; later < operands->count; later++)
            if (absorb(&operands->pieces[first], &operands->pieces[later])) {
                operands_remove(operands, later);
                later = first; /* the wider piece may now reach one that it did not */
            }
}
