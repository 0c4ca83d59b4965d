/* Every kind of x86-64 access. The program has no libc and brings its own stack, so its addresses
 * are the same however it is run. Each family_ label starts a group that is compared on its own. */
        .macro family name
family_\name:
        lea     area+1024(%rip), %rbx
        .endm

        .globl _start
_start:
        lea     stack_top(%rip), %rsp

family moves
        movb    $1, (%rbx)
        movw    %ax, 1(%rbx)
        movl    %eax, 3(%rbx)
        movq    %rax, 61(%rbx)
        movzbl  (%rbx), %eax
        movswq  1(%rbx), %rcx
        movslq  -3(%rbx), %rdx
        mov     $5, %ecx
        mov     8(%rbx,%rcx,8), %rdx
        mov     area(,%rcx,4), %esi
        mov     area+8(%rip), %rdi
        movabs  area+16, %rax
        mov     4(%ebx), %edx
        movbe   (%rbx), %eax
        movbe   %rax, 8(%rbx)
        movnti  %rax, 16(%rbx)
        xor     %eax, %eax
        cmovnz  (%rbx), %rdx
        cmovz   (%rbx), %edx
        setz    5(%rbx)

family neighbours /* separate instructions on adjacent bytes stay separate */
        mov     (%rbx), %rax
        mov     8(%rbx), %rcx
        mov     %rax, 16(%rbx)
        mov     %rcx, 24(%rbx)
        mov     16(%rbx), %rdx
        mov     16(%rbx), %rsi

family thread_local
        mov     $158, %eax /* arch_prctl(ARCH_SET_FS) */
        mov     $0x1002, %edi
        mov     %rbx, %rsi
        syscall
        mov     %fs:0x28, %rax
        movl    $1, %fs:-8
        mov     $16, %ecx
        addq    $1, %fs:(%rcx)

family unused_loads
        mov     (%rbx), %eax
        mov     (%rbx), %eax
        mov     4(%rbx), %eax
        xor     %eax, %eax
        andl    $0, (%rbx)
        orl     $-1, 4(%rbx)
        cmpq    $0, 8(%rbx)
        testb   $0, 9(%rbx)
        and     (%rbx), %eax
        imul    $0, (%rbx), %ecx
        movdqu  (%rbx), %xmm0
        pxor    %xmm0, %xmm0

family modify
        addl    $1, (%rbx)
        subq    %rax, 8(%rbx)
        adcw    $1, 2(%rbx)
        sbbb    $1, 3(%rbx)
        incb    (%rbx)
        negl    4(%rbx)
        notq    8(%rbx)
        shll    $3, (%rbx)
        xor     %ecx, %ecx
        sarq    %cl, 8(%rbx)
        rolw    $1, 2(%rbx)
        rcll    $1, (%rbx)
        shld    $4, %rax, 8(%rbx)
        xadd    %eax, (%rbx)

family arithmetic
        movq    $7, (%rbx)
        xor     %edx, %edx
        divq    (%rbx)
        mull    (%rbx)
        popcnt  (%rbx), %rax
        bsf     (%rbx), %eax
        lzcnt   (%rbx), %ax
        crc32b  (%rbx), %eax
        crc32q  (%rbx), %rax
        andn    (%rbx), %rax, %rcx
        bextr   %eax, (%rbx), %ecx
        mulx    (%rbx), %rax, %rcx
        pdep    (%rbx), %rax, %rcx
        rorx    $3, (%rbx), %ecx
        shlx    %rax, (%rbx), %rcx

family atomics
        lock addl $1, (%rbx)
        lock orq $0, (%rsp)
        lock incw 2(%rbx)
        lock negb 1(%rbx)
        lock adcl $1, (%rbx)
        lock xadd %rax, 8(%rbx)
        xchg    %eax, (%rbx)
        xchg    %al, 7(%rbx)
        mov     (%rbx), %eax
        lock cmpxchg %ecx, (%rbx)
        lea     1(%rcx), %eax
        lock cmpxchg %ecx, (%rbx) /* fails, and writes all the same */
        cmpxchg %rcx, 8(%rbx)
        lock cmpxchg8b area(%rip)
        lock cmpxchg16b area+16(%rip)

family bit_tests
        mov     $77, %ecx
        bt      %ecx, %eax
        bts     %rcx, %rax
        btr     %cx, %ax
        btc     $3, %eax
        btl     $9, (%rbx)
        btsq    $41, 8(%rbx)
        lock btrl $1, (%rbx)

family bit_strings
        mov     $77, %ecx
        bt      %ecx, (%rbx)
        bts     %rcx, (%rbx)
        lock btc %ecx, (%rbx)
        mov     $-77, %rcx
        btr     %rcx, (%rbx)

family no_access
        prefetcht0 (%rbx)
        prefetchnta 64(%rbx)
        prefetchw (%rbx)
        clflush (%rbx)
        nopl    0(%rax,%rax,1)
        lea     8(%rbx,%rcx,2), %rax
        mfence
        pause

family stack
        push    %rax
        push    $1
        pushq   (%rbx)
        pushq   8(%rsp)
        popq    8(%rbx)
        popq    (%rsp)
        pop     %rcx
        pop     %rcx
        pushw   $1
        popw    %cx
        pushf
        pop     %rcx
        enter   $32, $0
        leave

family calls
        call    1f
        lea     1f(%rip), %rax
        mov     %rax, (%rbx)
        call    *%rax
        call    *(%rbx)
        push    %rax
        call    *(%rsp)
        call    2f
        lea     3f(%rip), %rax
        mov     %rax, (%rbx)
        jmp     *(%rbx)
1:      ret
2:      ret     $8
3:

family branches /* two jumps to one target, with only register work between */
        mov     $12, %ecx
1:      test    $1, %cl
        jz      2f
        add     $1, %edx
        test    $2, %cl
        jz      2f
        mov     %ecx, (%rbx,%rcx,4)
2:      loop    1b

        .macro string count, instruction:vararg
        mov     %rbx, %rsi
        lea     512(%rbx), %rdi
        mov     $\count, %ecx
        \instruction
        .endm
family strings
        xor     %eax, %eax
        string  0, rep stosb
        string  1, rep stosb
        string  10, rep stosb
        string  5, rep stosq
        string  0, rep movsb
        string  1, rep movsb
        string  300, rep movsb
        string  3, rep movsw
        string  3, rep movsl
        string  3, rep movsq
        string  0, repe cmpsb
        string  10, repe cmpsb
        notb    516(%rbx)
        string  10, repe cmpsb
        mov     516(%rbx), %al
        string  10, repne scasb
        string  1, movsq
        string  1, lodsb
        string  1, stosl
        string  1, scasw
        std
        string  4, rep movsq
        cld

family x87
        fld1
        fsts    (%rbx)
        fstl    8(%rbx)
        fstpt   16(%rbx)
        fldt    16(%rbx)
        fadds   (%rbx)
        fmull   8(%rbx)
        fistps  32(%rbx)
        fildl   32(%rbx)
        fisttpq 32(%rbx)
        fnstcw  40(%rbx)
        fldcw   40(%rbx)
        fnstsw  42(%rbx)
        fnstenv 64(%rbx)
        fldenv  64(%rbx)
        fnsave  128(%rbx)
        frstor  128(%rbx)

family mmx
        movq    (%rbx), %mm0
        movd    %mm0, 8(%rbx)
        paddb   (%rbx), %mm0
        pshufw  $0, (%rbx), %mm1
        emms

family sse
        movdqu  1(%rbx), %xmm0
        movaps  %xmm0, 16(%rbx)
        movntdq %xmm0, 32(%rbx)
        lddqu   3(%rbx), %xmm1
        movss   (%rbx), %xmm1
        movsd   %xmm1, 8(%rbx)
        movhps  (%rbx), %xmm1
        movlps  %xmm1, 8(%rbx)
        movq    (%rbx), %xmm2
        movddup (%rbx), %xmm2
        movshdup (%rbx), %xmm2
        addps   (%rbx), %xmm0
        addss   (%rbx), %xmm0
        sqrtsd  (%rbx), %xmm0
        comisd  (%rbx), %xmm0
        ucomiss (%rbx), %xmm0
        cmpltsd (%rbx), %xmm0
        cvtsi2sdl (%rbx), %xmm0
        cvttsd2si (%rbx), %rax
        cvtps2pd (%rbx), %xmm0
        cvtdq2pd (%rbx), %xmm0
        cvtpd2ps (%rbx), %xmm0
        roundps $0, (%rbx), %xmm0
        roundpd $0, (%rbx), %xmm0
        roundsd $0, (%rbx), %xmm0
        unpcklps (%rbx), %xmm0
        punpcklbw (%rbx), %xmm0
        pmaddwd (%rbx), %xmm0
        pshufb  (%rbx), %xmm0
        palignr $3, (%rbx), %xmm0
        pmovzxbq (%rbx), %xmm0
        pmovsxwd (%rbx), %xmm0
        pinsrb  $1, (%rbx), %xmm0
        pextrw  $1, %xmm0, (%rbx)
        insertps $0, (%rbx), %xmm0
        extractps $1, %xmm0, (%rbx)
        ptest   (%rbx), %xmm0
        pcmpistri $0x0c, 1(%rbx), %xmm0
        aesenc  (%rbx), %xmm0
        pclmulqdq $0, (%rbx), %xmm0
        stmxcsr (%rbx)
        ldmxcsr (%rbx)

family vector_shift_counts /* the operand is wider than the part that matters */
        psllq   (%rbx), %xmm0
        psrad   (%rbx), %xmm0
        vpsrlw  (%rbx), %xmm0, %xmm1
        vpslld  (%rbx), %ymm0, %ymm1
        psllw   (%rbx), %mm0
        emms

family avx
        vmovdqu 5(%rbx), %ymm0
        vmovdqu %ymm0, 47(%rbx)
        vmovntps %ymm0, 64(%rbx)
        vaddps  (%rbx), %ymm0, %ymm1
        vmulsd  (%rbx), %xmm0, %xmm1
        vfmadd231ps (%rbx), %ymm0, %ymm1
        vfnmsub132pd (%rbx), %xmm0, %xmm1
        vfmadd213sd (%rbx), %xmm0, %xmm1
        vbroadcastss (%rbx), %ymm0
        vpbroadcastb (%rbx), %ymm0
        vbroadcastf128 (%rbx), %ymm0
        vinsertf128 $1, (%rbx), %ymm0, %ymm1
        vextracti128 $1, %ymm0, (%rbx)
        vperm2f128 $0x32, (%rbx), %ymm0, %ymm1
        vpermq  $0, (%rbx), %ymm0
        vpsllvd (%rbx), %ymm0, %ymm1
        vpblendd $1, (%rbx), %ymm0, %ymm1
        vpmovzxbd (%rbx), %ymm0
        vcvtps2pd (%rbx), %ymm0
        vcvtph2ps (%rbx), %ymm0
        vcvtps2ph $0, %ymm0, (%rbx)
        vpcmpeqb (%rbx), %ymm0, %ymm1

family vector_halves /* only some of the operand reaches the result */
        vperm2f128 $0x22, (%rbx), %ymm0, %ymm1
        vperm2i128 $0x13, (%rbx), %ymm0, %ymm1
        vperm2i128 $0x01, (%rbx), %ymm0, %ymm1
        vmovddup (%rbx), %ymm0

        .macro masked mask
        vmovdqu \mask(%rip), %ymm1
        vpmaskmovd (%rbx), %ymm1, %ymm0
        vpmaskmovd %ymm0, %ymm1, 64(%rbx)
        vpmaskmovq (%rbx), %xmm1, %xmm0
        vmaskmovps %xmm0, %xmm1, 64(%rbx)
        vmaskmovpd %ymm0, %ymm1, 64(%rbx)
        .endm
family masked_moves
        masked  all_lanes
        masked  some_lanes
        masked  no_lanes

family masked_bytes
        mov     %rbx, %rdi
        movdqu  some_lanes(%rip), %xmm1
        maskmovdqu %xmm1, %xmm0
        vmaskmovdqu %xmm1, %xmm0
        pxor    %xmm1, %xmm1
        maskmovdqu %xmm1, %xmm0
        movq    some_lanes(%rip), %mm1
        maskmovq %mm1, %mm0
        emms

        .macro gather mask, indices, instruction:vararg
        vmovdqu \mask(%rip), %ymm1
        vmovdqu \indices(%rip), %ymm2
        \instruction
        .endm
family gathers
        gather  all_lanes, narrow_indices, vpgatherdd %ymm1, (%rbx,%ymm2,4), %ymm0
        gather  some_lanes, narrow_indices, vpgatherdd %ymm1, 8(%rbx,%ymm2,4), %ymm0
        gather  no_lanes, narrow_indices, vpgatherdd %ymm1, (%rbx,%ymm2,4), %ymm0
        gather  some_lanes, narrow_indices, vgatherdpd %ymm1, (%rbx,%xmm2,8), %ymm0
        gather  some_lanes, wide_indices, vpgatherqq %ymm1, (%rbx,%ymm2,8), %ymm0
        gather  all_lanes, wide_indices, vgatherqps %xmm1, (%rbx,%xmm2,1), %xmm0

family state
        fxsave  state(%rip)
        fxrstor state(%rip)
        fxsave64 state(%rip)
        xor     %edx, %edx
        mov     $7, %eax
        xsave   state(%rip)
        xrstor  state(%rip)

family exit
        mov     $60, %eax
        xor     %edi, %edi
        syscall

        .data
all_lanes:      .long -1, -1, -1, -1, -1, -1, -1, -1
some_lanes:     .long -1, 0, 0x7fffff80, -1, -1, -1, 0, 0
no_lanes:       .zero 32
narrow_indices: .long 0, 1, 2, -5, 40, 40, 7, 3
wide_indices:   .quad 9, -2, 0, 1

        .bss
        .balign 4096
area:   .zero 4096
state:  .zero 4096
        .zero 4096
stack_top:
        .zero 64

        .section .note.GNU-stack, "", @progbits
