#include "collector/signals.h"

#define WORD_BITS (8 * sizeof(unsigned long))

/* Valgrind catches these even if the program does not, and then ignores them. So its handler is
 * lifted while the program wants the default, and is put back whenever Valgrind may look for it. */
static struct stop {
    Int number;
    bool is_lifted;
    vki_sigaction_fromK_t handler;
} stops[] = {{VKI_SIGTSTP}, {VKI_SIGTTIN}, {VKI_SIGTTOU}};

static bool is_executing;

static __vki_sighandler_t handler_of_program(Int number)
{
    vki_sigaction_fromK_t action = {.ksa_handler = VKI_SIG_DFL};
    VG_(do_sys_sigaction)(number, NULL, &action);
    return action.ksa_handler;
}

/* The program is about to set the action of `changing`, unless that is 0. */
static void follow_program(uint64_t changing)
{
    for (struct stop *stop = stops; stop < stops + COUNT_OF(stops); stop++) {
        bool lifts =
            stop->number != (Int)changing && handler_of_program(stop->number) == VKI_SIG_DFL;
        if (lifts && !stop->is_lifted)
            VG_(sigaction)(stop->number, &(vki_sigaction_toK_t){VKI_SIG_DFL}, &stop->handler);
        if (!lifts && stop->is_lifted)
            VG_(sigaction)(stop->number, &stop->handler, NULL);
        stop->is_lifted = lifts;
    }
}

void signals_before_call(const struct system_call *call)
{
    follow_program(call->number == __NR_rt_sigaction ? call->arguments[0] : 0);
}

void signals_after_call(void)
{
    follow_program(0);
}

void signals_before_exec(void)
{
    is_executing = true;
}

/* Valgrind would discard them all. Only one whose handler is about to vanish must not arrive. */
static Int discard_before_exec(vki_siginfo_t *info)
{
    vki_sigset_t caught = {{0}};
    for (Int bit = 0; bit < _VKI_NSIG; bit++)
        if (handler_of_program(bit + 1) != VKI_SIG_DFL)
            caught.sig[bit / WORD_BITS] |= 1UL << bit % WORD_BITS;
    return REAL(vgPlain_sigtimedwait_zero)(&caught, info);
}

/* Between system calls signals are blocked, and Valgrind asks for them through this. */
Int WRAPPER(vgPlain_sigtimedwait_zero)(const vki_sigset_t *set, vki_siginfo_t *info)
{
    if (is_executing)
        return discard_before_exec(info);
    Int number = REAL(vgPlain_sigtimedwait_zero)(set, info);
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        if (number == stops[i].number && handler_of_program(number) == VKI_SIG_DFL) {
            VG_(kill_self)(number);
            return 0;
        }
    }
    return number;
}
