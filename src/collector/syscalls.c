#include "collector/syscalls.h"

#include "collector/mappings.h"
#include "collector/output.h"
#include "collector/rlimits.h"
#include "collector/signals.h"
#include "collector/threads.h"
#include "collector/translation.h"

struct transfer {
    uint64_t address;
    uint64_t size;
    bool is_write;
    bool is_payload; /* the call's result says how much of these was moved */
};

struct pending_call {
    struct system_call call;
    char name[32];
    XArray *transfers;
};

static struct pending_call *pending_calls; /* by thread */

static struct pending_call *pending_call(ThreadId thread)
{
    if (!pending_calls)
        pending_calls = VG_(calloc)("bandsaw.syscalls", VG_N_THREADS, sizeof *pending_calls);
    struct pending_call *pending = &pending_calls[thread];
    if (!pending->transfers)
        pending->transfers =
            VG_(newXA)(VG_(malloc), "bandsaw.syscalls", VG_(free), sizeof(struct transfer));
    return pending;
}

const struct system_call *syscalls_current(void)
{
    return &pending_call(VG_(get_running_tid)())->call;
}

/* Valgrind describes each buffer as "write(buf)", "socketcall.sendto(msg)" or the like. */
static void learn_name(struct pending_call *pending, const char *description)
{
    if (pending->name[0] || !description)
        return;
    if (has_prefix(description, "socketcall."))
        description += VG_(strlen)("socketcall.");
    else if (has_prefix(description, "sys_"))
        description += VG_(strlen)("sys_");
    size_t length = VG_MIN(VG_(strcspn)(description, "( .,"), sizeof pending->name - 1);
    VG_(strncpy)(pending->name, description, length);
    pending->name[length] = 0;
}

static bool is_payload(const struct system_call *call, const char *description, Addr address)
{
    switch (call->number) {
    case __NR_write:
    case __NR_pwrite64:
    case __NR_sendto:
    case __NR_recvfrom:
        return address == call->arguments[1];
    case __NR_getrandom:
        return address == call->arguments[0];
    case __NR_sched_getaffinity:
        return address == call->arguments[2];
    case __NR_writev:
    case __NR_pwritev:
    case __NR_pwritev2:
    case __NR_vmsplice:
    case __NR_process_vm_writev:
    case __NR_sendmsg:
        /* An element of the vector: "writev(vector[...])", or "vector[2]" in later versions. */
        return description && VG_(strchr)(description, '[');
    default:
        return false;
    }
}

/* The size of an argument that the kernel reads and then writes, or 0 if it is none. Valgrind gets
 * these wrong: it reports no write, and reads too little or twice. */
static uint64_t exchanged_size(const struct system_call *call, unsigned argument)
{
    const uint64_t *arguments = call->arguments;
    if (argument == 0 || !arguments[argument])
        return 0;
    uint64_t length_size = arguments[argument - 1] ? sizeof(int) : 0; /* after its buffer */
    switch (call->number) {
#ifdef __NR_select
    case __NR_select:
#endif
    case __NR_pselect6:
        return argument <= 3 ? VG_ROUNDUP((uint32_t)arguments[0], 64) / 8 : 0;
    case __NR_sendfile:
        return argument == 2 ? sizeof(uint64_t) : 0;
    case __NR_accept:
    case __NR_accept4:
    case __NR_getsockname:
    case __NR_getpeername:
        return argument == 2 ? length_size : 0;
    case __NR_getsockopt:
        return argument == 4 ? length_size : 0;
    case __NR_recvfrom:
        return argument == 5 ? length_size : 0;
    default:
        return 0;
    }
}

static bool is_exchanged(const struct system_call *call, Addr address)
{
    for (unsigned i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        if (address == call->arguments[i] && exchanged_size(call, i))
            return true;
    return false;
}

static void send_transfer(uint64_t address, uint64_t size, bool is_write, const char *via)
{
    struct transfer_event event = {address, size, is_write};
    if (size)
        output_event(EVENT_TRANSFER, &event, sizeof event, via);
}

static void hold(ThreadId thread, const char *description, Addr address, SizeT size, bool is_write)
{
    struct pending_call *pending = pending_call(thread);
    learn_name(pending, description);
    struct transfer transfer = {address, size, is_write,
                                is_payload(&pending->call, description, address)};
    if (!is_exchanged(&pending->call, address))
        VG_(addToXA)(pending->transfers, &transfer);
}

static void hold_exchanged(struct pending_call *pending, bool is_write)
{
    for (unsigned i = 0; i < SYSTEM_CALL_ARGUMENTS; i++) {
        struct transfer transfer = {pending->call.arguments[i], exchanged_size(&pending->call, i),
                                    is_write, false};
        if (transfer.size)
            VG_(addToXA)(pending->transfers, &transfer);
    }
}

static uint64_t futex_operation(const struct system_call *call)
{
    return call->arguments[1] & ~(VKI_FUTEX_PRIVATE_FLAG | VKI_FUTEX_CLOCK_REALTIME);
}

/* Valgrind says that msync reads its whole range, which may be a sparse terabyte, and that waking a
 * futex reads it. */
static bool reads_nothing(const struct system_call *call)
{
    uint64_t operation = futex_operation(call);
    return call->number == __NR_msync ||
           (call->number == __NR_futex &&
            (operation == VKI_FUTEX_WAKE || operation == VKI_FUTEX_WAKE_BITSET));
}

static void will_read(CorePart part, ThreadId thread, const HChar *description, Addr address,
                      SizeT size)
{
    if ((part == Vg_CoreSysCall || part == Vg_CoreSysCallArgInMem) &&
        !reads_nothing(&pending_call(thread)->call))
        hold(thread, description, address, size, false);
}

static void will_read_string(CorePart part, ThreadId thread, const HChar *description, Addr address)
{
    Addr end = address;
    do {
        if ((end == address || VG_IS_PAGE_ALIGNED(end)) &&
            !VG_(am_is_valid_for_client)(end, 1, VKI_PROT_READ))
            return;
    } while (*(const char *)end++);
    will_read(part, thread, description, address, end - address);
}

static void will_write(CorePart part, ThreadId thread, const HChar *description, Addr address,
                       SizeT size)
{
    if (part != Vg_CoreSysCall)
        return;
    learn_name(pending_call(thread), description);
    /* Afterwards Valgrind would report the whole vector, or on AArch64 none of it. */
    if (pending_call(thread)->call.number == __NR_vmsplice)
        hold(thread, description, address, size, true);
}

/* Valgrind says that every futex call writes the futex, and that clone writes the child's id into
 * the parent's memory. */
static bool is_false_write(const struct system_call *call, Addr address)
{
    if (call->number == __NR_vmsplice) /* see will_write() */
        return true;
    if (call->number == __NR_clone)
        return address != call->arguments[2];
    uint64_t operation = futex_operation(call);
    return call->number == __NR_futex && address == call->arguments[0] &&
           (operation < VKI_FUTEX_LOCK_PI || operation > VKI_FUTEX_TRYLOCK_PI);
}

static void has_written(CorePart part, ThreadId thread, Addr address, SizeT size)
{
    if (part == Vg_CoreSignal)
        send_transfer(address, size, true, "");
    else if (part == Vg_CoreSysCall && !is_false_write(&pending_call(thread)->call, address))
        hold(thread, NULL, address, size, true);
}

static void before_call(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
    struct pending_call *pending = pending_call(thread);
    pending->call.number = number;
    VG_(memcpy)(pending->call.arguments, arguments, sizeof pending->call.arguments);
    pending->name[0] = 0;
    VG_(dropTailXA)(pending->transfers, VG_(sizeXA)(pending->transfers));
    hold_exchanged(pending, false);
    mappings_before_call(&pending->call);
    signals_before_call(&pending->call);
    rlimits_before_call(&pending->call);
    /* The call may block, and a snapshot taken meanwhile should be up to date. */
    output_flush();
}

static void commit(const struct pending_call *pending, uint64_t payload)
{
    for (Word i = 0; i < VG_(sizeXA)(pending->transfers); i++) {
        const struct transfer *transfer = VG_(indexXA)(pending->transfers, i);
        uint64_t size = transfer->size;
        if (transfer->is_payload) {
            size = VG_MIN(size, payload);
            payload -= size;
        }
        /* Valgrind also reports buffers that the kernel ignores, whatever their address. */
        if (VG_(am_is_valid_for_client)(transfer->address, size, VKI_PROT_NONE))
            send_transfer(transfer->address, size, transfer->is_write,
                          pending->name[0] ? pending->name : "syscall");
    }
}

void syscalls_commit_exec(void)
{
    commit(pending_call(VG_(get_running_tid)()), 0);
}

static void after_call(ThreadId thread, UInt number, UWord *arguments, UInt count, SysRes result)
{
    struct pending_call *pending = pending_call(thread);
    threads_announce(thread);
    hold_exchanged(pending, true);
    if (!sr_isError(result))
        commit(pending, sr_Res(result));
    mappings_after_call(&pending->call, result);
    signals_after_call();
    rlimits_after_call(&pending->call, result);
    translation_follow_channel(); /* `bandsaw control` may have spoken while it waited */
}

void syscalls_init(void)
{
    VG_(needs_syscall_wrapper)(before_call, after_call);
    VG_(track_pre_mem_read)(will_read);
    VG_(track_pre_mem_read_asciiz)(will_read_string);
    VG_(track_pre_mem_write)(will_write);
    VG_(track_post_mem_write)(has_written);
}
