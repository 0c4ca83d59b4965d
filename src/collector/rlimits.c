#include "collector/rlimits.h"

/* Room for the program to raise its limit. Each fork copies a table this long. */
#define MIN_DESCRIPTORS 65536

static struct vki_rlimit files; /* as the program believes */
static Int first_reserved;

/* Valgrind first asks in order to place its own descriptors. */
Int WRAPPER(vgPlain_getrlimit)(Int resource, struct vki_rlimit *limit)
{
    Int result = REAL(vgPlain_getrlimit)(resource, limit);
    if (resource == VKI_RLIMIT_NOFILE && result == 0 && !files.rlim_max) {
        files = *limit;
        limit->rlim_cur = VG_MAX(files.rlim_cur, VG_MIN(files.rlim_max, MIN_DESCRIPTORS));
    }
    return result;
}

static void enforce(void)
{
    VG_(fd_hard_limit) = first_reserved;
    VG_(fd_soft_limit) = VG_MIN((Int)files.rlim_cur, first_reserved);
}

void rlimits_start(void)
{
    first_reserved = VG_(fd_hard_limit);
    enforce();
}

/* Whether the call is about the process's own open files; `new_ret` is null if it only asks. */
static bool concerns_files(const struct system_call *call, const struct vki_rlimit **new_ret)
{
    const uint64_t *arguments = call->arguments;
    if (call->number == __NR_prlimit64 && (!arguments[0] || (Int)arguments[0] == VG_(getpid)()))
        arguments++;
    else if (call->number != __NR_getrlimit && call->number != __NR_setrlimit)
        return false;
    bool sets = call->number != __NR_getrlimit &&
                VG_(am_is_valid_for_client)(arguments[1], sizeof files, VKI_PROT_READ);
    *new_ret = sets ? (const struct vki_rlimit *)arguments[1] : NULL;
    return arguments[0] == VKI_RLIMIT_NOFILE;
}

/* Valgrind answers from its two limits, and accepts only a hard limit that equals its own. */
void rlimits_before_call(const struct system_call *call)
{
    const struct vki_rlimit *new;
    if (!concerns_files(call, &new))
        return;
    VG_(fd_soft_limit) = (Int)files.rlim_cur;
    VG_(fd_hard_limit) = (Int)(new ? VG_MIN(new->rlim_max, files.rlim_max) : files.rlim_max);
}

void rlimits_after_call(const struct system_call *call, SysRes result)
{
    const struct vki_rlimit *new;
    if (!concerns_files(call, &new))
        return;
    if (!sr_isError(result))
        files = (struct vki_rlimit){VG_(fd_soft_limit), VG_(fd_hard_limit)};
    enforce();
}

void rlimits_before_exec(void)
{
    VG_(setrlimit)(VKI_RLIMIT_NOFILE, &files);
    VG_(setrlimit)(VKI_RLIMIT_STACK, &VG_(client_rlimit_stack));
}
