#include "collector/mappings.h"

#include "collector/hooks.h"
#include "collector/output.h"
#include "collector/threads.h"

#include <elf.h>
#include <pub_tool_rangemap.h>

enum {
    MADV_DONTNEED = 4,
    MADV_WIPEONFORK = 18,
    MADV_KEEPONFORK = 19,
    MADV_DONTNEED_LOCKED = 24
};

static RangeMap *wiped; /* true where a forked child finds zeros */

static void set_wiped(Addr address, SizeT size, bool is_wiped)
{
    if (size)
        VG_(bindRangeMap)(wiped, address, address + size - 1, is_wiped);
}

static bool is_wiped_at(Addr address)
{
    UWord first, last, value;
    VG_(lookupRangeMap)(&first, &last, &value, wiped, address);
    return value;
}

static void send_map(Addr address, SizeT size, enum mapping_kind kind)
{
    struct map_event event = {.address = address, .size = size, .kind = kind};
    output_event(EVENT_MAP, &event, sizeof event, "");
}

static void send_segment(Addr address, SizeT size, uint32_t flags)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const char *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    struct map_event event = {.address = address, .size = size, .flags = flags};
    if (path && !VG_STREQ(path, "/dev/zero")) {
        event.kind = MAPPING_FILE;
        event.file_offset = segment->offset + (address - segment->start);
        event.flags |= segment->hasX ? MAPPING_EXECUTABLE : 0;
    } else if (flags & MAPPING_REPROTECTED) {
        return;
    }
    output_event(EVENT_MAP, &event, sizeof event, path ? path : "");
    if (event.flags & MAPPING_EXECUTABLE) {
        output_await_reply();
        hooks_add_from_reply();
    }
}

static void map_at_start(Addr address, SizeT size, Bool readable, Bool writable, Bool executable,
                         ULong debug_information)
{
    send_segment(address, size, 0);
}

static void map(Addr address, SizeT size, Bool readable, Bool writable, Bool executable,
                ULong debug_information)
{
    const struct system_call *call = syscalls_current();
    uint32_t flags = 0;
    if (call->number == __NR_shmat ||
        (call->number == __NR_mmap && call->arguments[3] & VKI_MAP_SHARED))
        flags = MAPPING_SHARED;
    else if (call->number == __NR_mremap)
        flags = MAPPING_EXTENSION;
    threads_announce(VG_(get_running_tid)());
    hooks_forget(address, size);
    set_wiped(address, size, flags == MAPPING_EXTENSION && is_wiped_at(address - 1));
    send_segment(address, size, flags);
}

static void protect(Addr address, SizeT size, Bool readable, Bool writable, Bool executable)
{
    if (executable)
        send_segment(address, size, MAPPING_REPROTECTED);
}

static void send_range(enum event_kind kind, Addr address, SizeT size)
{
    struct range_event event = {address, size};
    threads_announce(VG_(get_running_tid)());
    output_event(kind, &event, sizeof event, NULL);
}

static void unmap(Addr address, SizeT size)
{
    hooks_forget(address, size);
    set_wiped(address, size, false);
    send_range(EVENT_UNMAP, address, size);
}

static void grow_break(Addr address, SizeT size, ThreadId thread)
{
    send_map(address, size, MAPPING_BREAK);
}

static void move(Addr from, Addr to, SizeT size)
{
    struct move_event event = {from, to, size};
    set_wiped(to, size, is_wiped_at(from));
    output_event(EVENT_MOVE, &event, sizeof event, NULL);
}

static UWord auxiliary_value(UWord type)
{
    const UWord *entry = VG_(client_auxv);
    while (entry[0] != AT_NULL && entry[0] != type)
        entry += 2;
    return entry[1];
}

/* The program's .bss begins in the last page that is mapped from its file. */
static void describe_zeroed_data(void)
{
    const Elf64_Phdr *headers = (const Elf64_Phdr *)auxiliary_value(AT_PHDR);
    UWord count = auxiliary_value(AT_PHNUM);
    const NSegment *first = VG_(am_find_nsegment)((Addr)headers);
    Addr bias = 0;
    for (UWord i = 0; first && first->kind == SkFileC && i < count; i++) {
        const Elf64_Phdr *header = &headers[i];
        if (header->p_type != PT_LOAD)
            continue;
        if (header->p_offset == 0 && header->p_filesz) /* a segment of only .bss has any offset */
            bias = first->start - header->p_vaddr;
        if (header->p_memsz > header->p_filesz)
            send_map(bias + header->p_vaddr + header->p_filesz, header->p_memsz - header->p_filesz,
                     MAPPING_ANONYMOUS);
    }
}

void mappings_describe_start(ThreadId thread)
{
    Addr top = VG_(thread_get_stack_max)(thread) + 1;
    SizeT size = VG_(thread_get_stack_size)(thread);
    send_map(top - size, size, MAPPING_STACK);
    send_map(VG_(get_SP)(thread), top - VG_(get_SP)(thread), MAPPING_ARGUMENTS);
    describe_zeroed_data();
}

void mappings_pause(void)
{
    if (!(channel->wants & WANT_PAUSES))
        return;
    output_event(EVENT_WAIT, NULL, 0, NULL);
    output_await_reply();
}

void mappings_before_call(const struct system_call *call)
{
    uint32_t number = call->number;
    if (number == __NR_munmap || number == __NR_mremap || number == __NR_madvise ||
        number == __NR_brk || number == __NR_shmdt ||
        (number == __NR_mmap && call->arguments[3] & VKI_MAP_FIXED))
        mappings_pause();
}

static void follow_advice(Addr address, SizeT size, uint64_t advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED)
        send_range(EVENT_DISCARD, address, size);
    else if (advice == MADV_WIPEONFORK || advice == MADV_KEEPONFORK)
        set_wiped(address, size, advice == MADV_WIPEONFORK);
}

void mappings_after_call(const struct system_call *call, SysRes result)
{
    const uint64_t *arguments = call->arguments;
    if (call->number == __NR_madvise && !sr_isError(result))
        follow_advice(arguments[0], VG_PGROUNDUP(arguments[1]), arguments[2]);
    if (call->number == __NR_mmap && sr_isError(result) && arguments[1] >= UINT64_C(1) << 32) {
        struct trouble_event event = {.kind = TROUBLE_MAPPING, .value = arguments[1]};
        output_event(EVENT_TROUBLE, &event, sizeof event, NULL);
    }
}

void mappings_after_fork_in_child(void)
{
    for (UInt i = 0; i < VG_(sizeRangeMap)(wiped); i++) {
        UWord first, last, is_wiped;
        VG_(indexRangeMap)(&first, &last, &is_wiped, wiped, i);
        if (is_wiped)
            send_range(EVENT_DISCARD, first, last - first + 1);
    }
}

void mappings_init(void)
{
    wiped = VG_(newRangeMap)(VG_(malloc), "bandsaw.mappings", VG_(free), false);
    VG_(track_new_mem_startup)(map_at_start);
    VG_(track_new_mem_mmap)(map);
    VG_(track_change_mem_mprotect)(protect);
    VG_(track_die_mem_munmap)(unmap);
    VG_(track_new_mem_brk)(grow_break);
    VG_(track_die_mem_brk)(unmap);
    VG_(track_copy_mem_remap)(move);
}
