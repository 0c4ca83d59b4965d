#include "engine/calls.h"

#include "engine/machine.h"

/* A jump out of a function leaves no more than this on the stack, unless it changes stacks. */
#define MAX_LEFT_BEHIND 4096
/* The code that starts a thread or a coroutine may move the stack pointer by this much. */
#define ROOT_SLACK 256
/* Coroutines can have their stacks within one another's frames. */
#define MAX_NESTING 4

void calls_init(struct calls *calls, struct selector *selector, struct heap *heap)
{
    struct parts *parts = selector->parts;
    *calls = (struct calls){
        .dispatch = parts->dispatch,
        .makes_marks = parts->dispatch->needs & NEED_CALLS,
        .return_address_size = machines[parts->process->architecture].return_address_size,
        .process = parts->process,
        .plans = parts->plans,
        .selector = selector,
        .heap = heap,
    };
    tally_init(&calls->contexts);
    stacks_init(&calls->stacks);
}

void calls_deinit(struct calls *calls)
{
    tally_deinit(&calls->contexts);
    stacks_deinit(&calls->stacks);
}

static const struct block *block_of(const struct calls *calls, uint32_t exit)
{
    const struct code *code = &calls->process->code;
    return code_block(code, code_exit(code, exit)->block);
}

static const struct block *first_block(const struct calls *calls, const struct plan *plan)
{
    return code_block(&calls->process->code, plan->block);
}

static const char *import_at(const struct module *module, uint64_t address)
{
    return module->binary ? binary_import_at(module->binary, address - module->bias) : NULL;
}

/* The name in the GOT slot that the exit's last instruction read its target from, if it did. */
static const char *import_of_slot(const struct calls *calls, uint32_t exit_id)
{
    const struct code *code = &calls->process->code;
    const struct block *block = block_of(calls, exit_id);
    const struct exit_form *exit = &code_exit(code, exit_id)->form;
    for (uint32_t i = exit->accesses; i > 0; i--) {
        const struct access_form *access = &code_site(code, block->first_site + i - 1)->form;
        if (access->instruction + 1 == exit->instructions && !access->address.word)
            return import_at(block->module, access->address.offset);
    }
    return NULL;
}

static uint32_t find_context(struct calls *calls, const struct frame *frame,
                             const struct plan *callee)
{
    uint64_t *context = tally_at(&calls->contexts, tally_pair(frame->exit, callee->function));
    if (*context)
        return *context;
    struct places *places = calls->process->places;
    const struct block *block = first_block(calls, callee);
    const char *via = callee->flags & PLAN_STUB ? import_at(block->module, block->form.address)
                                                : import_of_slot(calls, frame->exit);
    if (!via)
        via = source_function_short_name(places_get_function(places, callee->function)->source);
    return *context = actor_make(places_with_via(places, actor_place(frame->context), via), false);
}

static void add_mark(struct calls *calls, enum mark_kind kind, uint32_t exit, uint32_t function,
                     uint64_t address)
{
    if (calls->makes_marks)
        dispatch_mark(calls->dispatch, kind, exit, function, address);
}

static void push(struct calls *calls, struct frame frame)
{
    struct stack *stack = calls->stack;
    if (stack->top == stack->last)
        stack_grow(stack);
    *++stack->top = frame;
}

/* The top frame is waiting, and this is either its function or a stub on the way. */
static void reach(struct calls *calls, const struct plan *callee)
{
    struct frame *frame = calls->stack->top;
    if (frame_gets_via(frame, callee)) {
        frame->context = find_context(calls, frame, callee);
        frame->needs_via = false;
    }
    if (callee->flags & PLAN_STUB)
        return;
    frame->function = callee->function;
    frame->flags &= ~FRAME_WAITING;
    if (callee->flags & PLAN_WATCHED) {
        frame->flags |= FRAME_WATCHED;
        selector_enter(calls->selector, calls->thread, callee->function);
    }
    add_mark(calls, MARK_ENTER, frame->exit, callee->function, frame->address);
}

static uint32_t true_place(const struct calls *calls, uint32_t exit)
{
    return exit ? code_last_instruction(&calls->process->code, exit)->place
                : places_named(calls->process->places, "[kernel]");
}

uint32_t calls_system_actor(struct calls *calls, const char *via)
{
    struct places *places = calls->process->places;
    uint32_t place = true_place(calls, calls->thread->system_exit);
    uint32_t charged = places_get(places, place)->charged;
    if (!charged && calls->stack->top->context)
        charged = actor_place(calls->stack->top->context);
    return actor_make(places_with_via(places, charged ? charged : place, via), false);
}

/* `landing` and `result` are 0 unless the frame ends by a return. */
static void pop(struct calls *calls, uint64_t landing, uint64_t result)
{
    const struct frame *frame = calls->stack->top--;
    if (frame->flags & FRAME_WAITING)
        return;
    if (frame->flags & FRAME_ALLOCATOR && calls->thread->is_in_allocator) {
        calls->thread->is_in_allocator = false;
        heap_leave(calls->heap, calls->thread->number, result);
    }
    add_mark(calls, MARK_LEAVE, frame->exit, frame->function, landing);
    if (frame->flags & FRAME_WATCHED)
        selector_leave(calls->selector, calls->thread, frame->function);
}

/* Ends the top frame and those that reached it by tail calls. */
static void pop_chain(struct calls *calls, uint64_t landing, uint64_t result)
{
    while (calls->stack->top->flags & FRAME_TAIL)
        pop(calls, 0, result);
    if (!stack_is_empty(calls->stack))
        pop(calls, landing, result);
}

static void use_stack(struct calls *calls, struct stack *stack)
{
    if (calls->stack != stack)
        add_mark(calls, MARK_STACK, 0, 0, stack->number);
    calls->stack = calls->thread->stack = stack;
}

static void empty_stack(struct calls *calls)
{
    while (!stack_is_empty(calls->stack))
        pop(calls, 0, 0);
    calls->stack->departure.kind = DEPART_NOWHERE;
    calls->stack->has_root = false;
}

void calls_leave_handler(struct calls *calls)
{
    struct stack *handler = calls->stack;
    if (!handler->interrupted)
        return;
    empty_stack(calls);
    use_stack(calls, handler->interrupted);
    stacks_give_back(&calls->stacks, handler);
}

void calls_unwind_thread(struct calls *calls)
{
    while (calls->stack->interrupted)
        calls_leave_handler(calls);
    empty_stack(calls);
}

void calls_end_thread(struct calls *calls)
{
    calls_unwind_thread(calls);
    stacks_give_back(&calls->stacks, g_steal_pointer(&calls->thread->stack));
    calls->thread = NULL;
}

static void drop(struct calls *calls, struct stack *suspended)
{
    struct stack *current = calls->stack;
    stacks_resume(&calls->stacks, suspended);
    use_stack(calls, suspended);
    calls_unwind_thread(calls);
    struct stack *emptied = calls->stack;
    use_stack(calls, current);
    stacks_give_back(&calls->stacks, emptied);
}

static void drop_between(struct calls *calls, uint64_t low, uint64_t high)
{
    struct stack *stack;
    while ((stack = stacks_suspended_below(&calls->stacks, high)) && stack->top->address >= low)
        drop(calls, stack);
}

void calls_drop_suspended(struct calls *calls)
{
    drop_between(calls, 0, UINT64_MAX);
}

void calls_switch_thread(struct calls *calls, struct thread *thread)
{
    calls->thread = thread;
    selector_follow(calls->selector, thread);
    use_stack(calls, thread->stack ? thread->stack : stacks_take(&calls->stacks));
}

void calls_begin_thread(struct calls *calls, uint64_t stack_pointer)
{
    push(calls,
         (struct frame){.address = stack_pointer % ADDRESS_LIMIT + calls->return_address_size,
                        .context = calls->stack->top->context,
                        .flags = FRAME_WAITING});
    calls->stack->departure.kind = DEPART_CALL;
    calls->stack->has_root = true;
}

void calls_enter_handler(struct calls *calls, uint64_t stack_pointer)
{
    struct stack *handler = stacks_take(&calls->stacks);
    handler->interrupted = calls->stack;
    use_stack(calls, handler);
    calls_begin_thread(calls, stack_pointer);
}

/* Frames at or below that of a new call were left without a return. */
static void make_room(struct calls *calls, uint64_t address)
{
    struct stack *stack = calls->stack;
    if (address < stack->frames[1].address)
        while (stack->top->address < address + calls->return_address_size &&
               stack->top > stack->frames + 1)
            pop(calls, 0, 0);
}

static void call_tail(struct calls *calls, const struct departure *from, const struct plan *callee)
{
    struct stack *stack = calls->stack;
    bool is_known = !stack_is_empty(stack);
    uint64_t address = is_known ? stack->top->address : 0;
    if (!is_known && from->kind != DEPART_JUMP)
        address = from->stack_pointer + calls->return_address_size;
    unsigned tails = stack->top->tails;
    uint32_t context = from->charged ? from->charged : stack->top->context;
    if (tails == MAX_TAILS)
        pop(calls, 0, 0);
    push(calls, (struct frame){
                    .address = address,
                    .exit = from->exit,
                    .context = context,
                    .flags = FRAME_WAITING | (is_known ? FRAME_TAIL : 0),
                    .tails = MIN(tails + 1, MAX_TAILS),
                    .needs_via = from->flags & PLAN_OWN_CALL,
                });
    reach(calls, callee);
    if (!address) /* the call that it continues began while instrumentation was off */
        pop(calls, 0, 0);
}

static bool holds(const struct stack *stack, uint64_t stack_pointer)
{
    return !stack_is_empty(stack) && stack_pointer >= stack->top->address &&
           stack_pointer <= stack->frames[1].address + ROOT_SLACK;
}

static void change_stack(struct calls *calls, struct stack *next)
{
    struct stack *left = calls->stack;
    if (stack_is_empty(left))
        calls_unwind_thread(calls);
    left = calls->stack;
    drop_between(calls, left->top->address, left->top->address);
    use_stack(calls, next);
    if (stack_is_empty(left))
        stacks_give_back(&calls->stacks, left);
    else
        stacks_suspend(&calls->stacks, left);
}

static bool resume(struct calls *calls, struct stack *suspended)
{
    stacks_resume(&calls->stacks, suspended);
    change_stack(calls, suspended);
    return true;
}

/* Makes current the stack that a long jump lands on, if that is known and another. */
static bool find_stack(struct calls *calls, uint64_t stack_pointer)
{
    if (holds(calls->stack, stack_pointer))
        return false;
    for (struct stack *stack = calls->stack->interrupted; stack; stack = stack->interrupted)
        if (holds(stack, stack_pointer)) {
            while (calls->stack != stack)
                calls_leave_handler(calls);
            /* The signal may have come between a departure and its arrival. */
            stack->departure.kind = DEPART_NOWHERE;
            return true;
        }
    struct stack *stack = stacks_suspended_below(&calls->stacks, stack_pointer);
    for (int i = 0; stack && i < MAX_NESTING; i++) {
        if (holds(stack, stack_pointer))
            return resume(calls, stack);
        stack = stacks_suspended_below(&calls->stacks, stack->top->address - 1);
    }
    return false;
}

static bool is_foreign(const struct stack *stack, const struct departure *from, bool is_entry)
{
    if (stack_is_empty(stack))
        return false;
    uint64_t stack_pointer = from->stack_pointer;
    if (is_entry && (from->kind == DEPART_RETURN || stack_pointer > stack->top->address))
        return true;
    return stack_pointer + MAX_LEFT_BEHIND < stack->top->address ||
           (stack->has_root && stack_pointer > stack->frames[1].address + ROOT_SLACK);
}

/* Control went where no plain call or return leads: this is a longjmp, an exception or a change of
 * coroutine. Returns true if nothing remains to be done. */
static bool land(struct calls *calls, const struct departure *from, const struct plan *to)
{
    uint64_t stack_pointer = from->stack_pointer;
    bool is_entry = to->flags & PLAN_ENTRY;
    struct stack *exact = stacks_suspended_below(&calls->stacks, stack_pointer);
    bool has_moved = !is_entry && (exact && exact->top->address == stack_pointer
                                       ? resume(calls, exact)
                                       : find_stack(calls, stack_pointer));
    if (!has_moved && is_foreign(calls->stack, from, is_entry)) {
        change_stack(calls, stacks_take(&calls->stacks));
        /* A coroutine that ended in this memory may have left its last call open. */
        drop_between(calls, stack_pointer - MIN(stack_pointer, ROOT_SLACK),
                     stack_pointer + ROOT_SLACK);
        if (!is_entry)
            return false;
        calls_begin_thread(calls, stack_pointer);
        calls->stack->departure.kind = DEPART_NOWHERE;
        reach(calls, to);
        return true;
    }

    struct stack *stack = calls->stack;
    for (; stack->top->address < stack_pointer; has_moved = true)
        pop(calls, 0, from->result);
    if (stack->top->address != stack_pointer)
        return false;
    if (from->kind == DEPART_RETURN) {
        pop_chain(calls, first_block(calls, to)->form.address, from->result);
        return true;
    }
    if (calls->return_address_size || has_moved)
        pop_chain(calls, 0, 0);
    return false;
}

static void jump(struct calls *calls, enum departure_kind kind, const struct plan *to)
{
    const struct departure *pending = &calls->stack->departure;
    const struct departure *from = &(struct departure){
        kind,           pending->exit,          pending->function, pending->charged,
        pending->flags, pending->stack_pointer, pending->result};
    bool starts_function = to->flags & (PLAN_ENTRY | PLAN_STUB);
    uint64_t level = from->stack_pointer + calls->return_address_size;
    const struct frame *top = calls->stack->top;
    bool is_level =
        from->kind == DEPART_JUMP || (from->kind == DEPART_INDIRECT && level == top->address);
    bool is_switch = from->kind == DEPART_INDIRECT && level < top->address && !starts_function &&
                     to->function == from->function;
    if (!is_level && !is_switch && land(calls, from, to))
        return;

    top = calls->stack->top;
    if (top->flags & FRAME_WAITING) {
        if (kind == DEPART_JUMP) /* else the lazy resolver is entered, with more on the stack */
            reach(calls, to);
    } else if (starts_function && (from->kind != DEPART_JUMP || to->function != from->function)) {
        call_tail(calls, from, to);
    } else if (from->kind != DEPART_JUMP && calls->makes_marks) {
        add_mark(calls, MARK_JUMP, from->exit, 0, first_block(calls, to)->form.address);
    }
}

static void reach_hook(struct calls *calls, const struct plan *plan, const uint64_t *run)
{
    struct thread *thread = calls->thread;
    struct frame *frame = calls->stack->top;
    if (!calls->heap || thread->is_in_allocator || !frame->function)
        return;
    uint32_t actor =
        frame->context ? frame->context : actor_make(true_place(calls, frame->exit), false);
    thread->is_in_allocator =
        heap_enter(calls->heap, thread->number, first_block(calls, plan)->form.address,
                   run + plan->arguments_word, actor);
    frame->flags |= thread->is_in_allocator ? FRAME_ALLOCATOR : 0;
}

void calls_arrive(struct calls *calls, const struct plan *plan, const uint64_t *run)
{
    enum departure_kind kind = calls->stack->departure.kind;
    if (kind == DEPART_NOWHERE)
        return;
    calls->stack->departure.kind = DEPART_NOWHERE;
    if (kind == DEPART_CALL)
        reach(calls, plan);
    else
        jump(calls, kind, plan);
    if (plan->flags & PLAN_HOOK)
        reach_hook(calls, plan, run);
}

void calls_depart(struct calls *calls, const struct plan *plan, const uint64_t *run)
{
    if (plan->departure == DEPART_SYSTEM_CALL) {
        calls->thread->system_exit = plan->exit;
        return;
    }
    const struct frame *top = calls->stack->top;
    struct departure *departure = &calls->stack->departure;
    uint64_t level = plan_stack_pointer(plan, run) + calls->return_address_size;
    if (plan->departure == DEPART_CALL) {
        make_room(calls, level);
        push(calls, frame_of_call(calls->stack->top, plan, level));
        departure->kind = DEPART_CALL;
        return;
    }
    if (plan->departure == DEPART_INDIRECT && top->flags & FRAME_WAITING && level == top->address) {
        departure->kind = DEPART_CALL; /* from a stub or the lazy resolver */
        return;
    }
    departure->exit = plan->exit;
    departure->function = plan->function;
    departure->charged = plan->charged;
    departure->flags = plan->flags;
    departure->stack_pointer = plan_stack_pointer(plan, run);
    departure->result = plan->departure == DEPART_RETURN ? run[plan->result_word] : 0;
    if (plan->departure == DEPART_RETURN && plan->target_word &&
        top->address == departure->stack_pointer)
        pop_chain(calls, run[plan->target_word], departure->result);
    else
        departure->kind = plan->departure;
}
