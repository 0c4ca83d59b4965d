/* Valgrind's core as the collector sees it: the public headers, and every declaration that they
 * lack. The latter are checked against 3.19 and 3.27; a link error means that one has changed. */
#pragma once

#include <pub_tool_basics.h>

#include <pub_tool_vki.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_guest.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vkiscnums.h>
#include <pub_tool_wordfm.h>
#include <pub_tool_xarray.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline bool has_prefix(const char *text, const char *prefix)
{
    return VG_STREQN(VG_(strlen)(prefix), text, prefix);
}

SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT length, UInt prot, Int fd, Off64T offset);
SysRes VG_(do_syscall)(UWord number, RegWord, RegWord, RegWord, RegWord, RegWord, RegWord, RegWord,
                       RegWord);
Int VG_(safe_fd)(Int fd); /* moves it out of the program's reach, and closes it on exec */
Int VG_(fcntl)(Int fd, Int command, Addr argument);
void concatenate_irsbs(IRSB *to, IRSB *from); /* renumbers the temporaries of `from->next` */
SysRes VG_(pre_exec_check)(const HChar *path, Int *fd_ret, Bool allow_setuid);
Int VG_(sigaction)(Int number, const vki_sigaction_toK_t *action, vki_sigaction_fromK_t *old);
/* Acts on what the program believes, not on the kernel. */
SysRes VG_(do_sys_sigaction)(Int number, const vki_sigaction_toK_t *action,
                             vki_sigaction_fromK_t *old);
void VG_(kill_self)(Int number); /* with the default action */
extern const HChar *VG_(name_of_launcher);
extern Int VG_(fd_soft_limit);
extern Int VG_(fd_hard_limit); /* Valgrind's own descriptors start here */
extern UWord *VG_(client_auxv);
extern struct vki_rlimit VG_(client_rlimit_stack); /* as the program believes */
extern struct {
    Int fd;
} VG_(log_output_sink);

/* The linker sends the core's calls of each function below to its WRAPPER; cmake/collector.cmake
 * takes the list from here. */
#define WRAPPED(result, name, ...)                                                                 \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)
#define WRAPPER(name) __wrap_##name
#define REAL(name) __real_##name

typedef IRExpr *specialiser(const HChar *, IRExpr **, IRStmt **, Int);
typedef Bool precision_test(Int, Int, VexRegisterUpdates);
/* The result of decoding one instruction; the length is 0 if that failed. */
struct decoded {
    UInt length, what_next, hint, jump_kind;
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
WRAPPED(IRSB *, do_iropt_BB, IRSB *, specialiser *, precision_test *, VexRegisterUpdates, Addr,
        VexArch);
WRAPPED(Addr, ado_treebuild_BB, IRSB *, precision_test *, VexRegisterUpdates);
WRAPPED(struct decoded, disInstr_ARM64, IRSB *, const UChar *, Long, Addr, VexArch,
        const VexArchInfo *, const VexAbiInfo *, VexEndness, Bool);
WRAPPED(void, vexSetAllocModeTEMP_and_clear, void);
WRAPPED(void, vgPlain_discard_translations, Addr, ULong, const HChar *);
WRAPPED(void, sanityCheckIRSB, const IRSB *, const HChar *, Bool, IRType);
WRAPPED(VexTranslateResult, LibVEX_Translate, VexTranslateArgs *);
WRAPPED(ULong, vgPlain_di_notify_mmap, Addr, Bool, Int);
WRAPPED(void, vgPlain_disp_run_translations, HWord *, volatile void *, Addr);
WRAPPED(Bool, vgPlain_should_we_trace_this_child, const HChar *, const HChar **);
WRAPPED(Int, vgPlain_sigtimedwait_zero, const vki_sigset_t *, vki_siginfo_t *);
WRAPPED(void, vgPlain_am_show_nsegments, Int, const HChar *);
WRAPPED(HChar **, vgPlain_env_setenv, HChar ***, const HChar *, const HChar *);
WRAPPED(Int, vgPlain_getrlimit, Int, struct vki_rlimit *);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
