#include "collector/spawn.h"

#include "collector/syscalls.h"
#include "stream/channel.h"

#define SHARING_FLAGS (VKI_CLONE_VM | VKI_CLONE_VFORK)
#define MAX_BYTES 2048

/* In memory that parent and child do share. The parent waits in the kernel until the child is gone.
 */
static struct {
    uint8_t before[MAX_BYTES];
    uint8_t after[MAX_BYTES];
} __attribute__((aligned(LARGEST_PAGE))) frames;

static uint8_t *stack;
static size_t size; /* 0 unless the last fork was such a spawn */

static bool is_writable(const uint8_t *start, size_t length)
{
    return VG_(am_is_valid_for_client)((Addr)start, length, VKI_PROT_READ | VKI_PROT_WRITE);
}

/* Fresh pages each time, since earlier children still have the last ones. */
static bool share_frames(void)
{
    return !sr_isError(
        VG_(do_syscall)(__NR_mmap, (RegWord)&frames, sizeof frames, VKI_PROT_READ | VKI_PROT_WRITE,
                        VKI_MAP_SHARED | VKI_MAP_ANONYMOUS | VKI_MAP_FIXED, -1, 0, 0, 0));
}

void spawn_before_fork(ThreadId thread)
{
    const struct system_call *call = syscalls_current();
    size = 0;
    if (call->number != __NR_clone || (call->arguments[0] & SHARING_FLAGS) != SHARING_FLAGS ||
        !share_frames())
        return;
    stack = (uint8_t *)VG_(get_SP)(thread);
    size = MAX_BYTES;
    while (size && !is_writable(stack, size))
        size /= 2;
    VG_(memcpy)(frames.before, stack, size);
    VG_(memcpy)(frames.after, stack, size);
}

void spawn_after_fork_in_parent(void)
{
    for (size_t i = 0; i < size; i++)
        if (frames.after[i] != frames.before[i])
            stack[i] = frames.after[i];
    size = 0;
}

void spawn_before_exit(void)
{
    if (size && is_writable(stack, size))
        VG_(memcpy)(frames.after, stack, size);
}
