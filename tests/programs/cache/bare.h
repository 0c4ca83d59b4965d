/* Starts a program without libc and on a stack of its own, so that every address is the same under
 * any tool. Link with -static -nostdlib. */
__attribute__((aligned(4096), used)) char own_stack[8192];

#ifdef __x86_64__
__asm__(".globl _start\n.type _start, @function\n_start:\n"
        "lea own_stack+8192(%rip), %rsp\n call main\n"
        "mov $60, %eax\n xor %edi, %edi\n syscall\n.size _start, .-_start");
#else
__asm__(".globl _start\n.type _start, %function\n_start:\n"
        "adrp x0, own_stack+8192\n mov sp, x0\n bl main\n"
        "mov x8, 93\n mov x0, 0\n svc 0\n.size _start, .-_start");
#endif
