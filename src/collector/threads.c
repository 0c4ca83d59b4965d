#include "collector/threads.h"

#include "collector/arch.h"
#include "collector/ir.h"
#include "collector/output.h"
#include "collector/translation.h"

#include <libvex_trc_values.h>

static uint64_t *numbers; /* by Valgrind's id, which it reuses */
static uint64_t threads_created;
static struct thread_event announced;
/* The words of the thread whose translated code is running. They stay set if a fault ends that. */
static struct thread_words *running;
static bool *enters_handler; /* by Valgrind's id */

struct thread_words *threads_running(void)
{
    return running;
}

static uint64_t thread_pointer(ThreadId thread)
{
    uint64_t pointer;
    VG_(get_shadow_regs_area)(thread, (UChar *)&pointer, 0, arch.thread_pointer_offset, 8);
    return pointer;
}

void threads_announce(ThreadId thread)
{
    uint64_t pointer = thread_pointer(thread);
    if (announced.number == numbers[thread] && announced.thread_pointer == pointer)
        return;
    announced =
        (struct thread_event){numbers[thread], VG_(get_SP)(thread), pointer, VG_(get_IP)(thread)};
    output_event(EVENT_THREAD, &announced, sizeof announced, NULL);
}

void threads_renumber(ThreadId survivor)
{
    announced.number = numbers[survivor] = threads_created = 1;
}

static void create_thread(ThreadId parent, ThreadId thread)
{
    if (!numbers) {
        numbers = VG_(calloc)("bandsaw.threads", VG_N_THREADS, sizeof *numbers);
        enters_handler = VG_(calloc)("bandsaw.threads", VG_N_THREADS, sizeof *enters_handler);
    }
    numbers[thread] = ++threads_created;
    enters_handler[thread] = false;
}

/* Valgrind notices only an overflow that lands in the first page past the stack. */
static void report_overflow(ThreadId thread)
{
    Addr pointer = VG_(get_SP)(thread);
    if (VG_(thread_get_stack_max)(thread) - pointer >= VG_(thread_get_stack_size)(thread) &&
        pointer < VG_(thread_get_stack_max)(thread) &&
        !VG_(am_is_valid_for_client)(pointer, 1, VKI_PROT_WRITE))
        VG_(umsg)("Stack overflow in thread #%u\n", thread);
}

static void end_thread(ThreadId thread)
{
    if (thread == 1)
        report_overflow(thread);
    output_word_event(EVENT_THREAD_END, numbers[thread]);
}

/* Only now are the handler's address and stack known. */
static void announce_handler(ThreadId thread)
{
    if (!enters_handler[thread])
        return;
    enters_handler[thread] = false;
    struct signal_event event = {VG_(get_IP)(thread), VG_(get_SP)(thread)};
    output_event(EVENT_SIGNAL, &event, sizeof event, NULL);
}

static void start_code(ThreadId thread, ULong blocks)
{
    threads_announce(thread);
    announce_handler(thread);
}

static void report_unknown_instruction(Addr address)
{
    struct trouble_event event = {.kind = TROUBLE_INSTRUCTION, .value = address};
    for (size_t i = 0; i < sizeof event.code; i++)
        if (VG_(am_is_valid_for_client)(address + i, 1, VKI_PROT_READ))
            event.code[i] = ((const uint8_t *)address)[i];
    output_event(EVENT_TROUBLE, &event, sizeof event, NULL);
}

void WRAPPER(vgPlain_disp_run_translations)(HWord *results, volatile void *state, Addr code)
{
    if (output_cursor > channel->staging + FLUSH_WORDS)
        output_flush();
    running = (struct thread_words *)((VexGuestArchState *)state + 1);
    running->cursor = output_cursor;
    running->flush_limit = channel->staging + FLUSH_WORDS;
    REAL(vgPlain_disp_run_translations)(results, state, code);
    output_cursor = running->cursor;
    running = NULL;
    if (results[0] == VEX_TRC_JMP_NODECODE)
        report_unknown_instruction(VG_(get_IP)(VG_(get_running_tid)()));
}

static void commit_fault(ThreadId thread)
{
    if (!running)
        return;
    output_cursor = running->cursor;
    running = NULL;
    output_cut_last_run(VG_(get_IP)(thread));
}

static void stop_code(ThreadId thread, ULong blocks)
{
    commit_fault(thread);
    translation_follow_channel();
    translation_discard_hot();
}

static void deliver_signal(ThreadId thread, Int signal, Bool on_other_stack)
{
    commit_fault(thread);
    start_code(thread, 0); /* a second signal can come before the first one's handler has begun */
    enters_handler[thread] = true;
}

static void return_from_signal(ThreadId thread, Int signal)
{
    threads_announce(thread);
    output_event(EVENT_SIGNAL_RETURN, NULL, 0, NULL);
}

void threads_init(void)
{
    VG_(track_pre_thread_ll_create)(create_thread);
    VG_(track_pre_thread_ll_exit)(end_thread);
    VG_(track_start_client_code)(start_code);
    VG_(track_stop_client_code)(stop_code);
    VG_(track_pre_deliver_signal)(deliver_signal);
    VG_(track_post_deliver_signal)(return_from_signal);
}
