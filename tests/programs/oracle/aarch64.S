/* The AArch64 load and store families. The program has no libc and brings its own stack, so its
 * addresses are the same however it is run. Each family_ label starts a group that is compared on
 * its own. */
        .arch armv8.1-a
        .macro family name
family_\name:
        adr     x0, area + 1024
        .endm

        .globl _start
_start:
        adr     x0, stack_top
        mov     sp, x0

family scalars
        strb    w1, [x0]
        strh    w1, [x0, #2]
        str     w1, [x0, #4]
        str     xzr, [x0, #8]
        ldrb    w1, [x0]
        ldrsb   x2, [x0, #1]
        ldrh    w3, [x0, #2]
        ldrsh   w4, [x0, #2]
        ldrsw   x5, [x0, #4]
        ldr     x6, [x0, #8]
        ldur    x1, [x0, #-3]
        sturh   w1, [x0, #63]

family addressing
        ldr     x1, [x0, #8]!
        str     x1, [x0], #-16
        ldrsh   x1, [x0], #2
        strb    w1, [x0, #-1]!
        mov     x2, #3
        mov     w3, #-5
        ldr     x1, [x0, x2, lsl #3]
        str     w1, [x0, w3, sxtw #2]
        ldrb    w1, [x0, w2, uxtw]
        ldr     w1, literal
        ldr     x1, literal
        ldr     q1, literal
        ldr     x0, [x0]

family vector_registers
        str     b0, [x0]
        str     h0, [x0, #2]
        str     s0, [x0, #4]
        str     d0, [x0, #8]
        str     q0, [x0, #16]
        ldr     b1, [x0]
        ldr     h2, [x0, #2]
        ldr     s3, [x0, #4]!
        ldr     d4, [x0], #4
        ldur    q5, [x0, #7]
        mov     x2, #2
        ldr     q6, [x0, x2, lsl #4]

family neighbours /* separate instructions on adjacent bytes stay separate */
        ldr     x1, [x0]
        ldr     x2, [x0, #8]
        str     x1, [x0, #16]
        str     x2, [x0, #24]

family pairs
        stp     w1, w2, [x0]
        stp     x1, x2, [x0, #8]
        stp     xzr, xzr, [x0, #-16]!
        ldp     w1, w2, [x0], #8
        ldp     x3, x4, [x0, #-8]
        ldpsw   x5, x6, [x0]
        ldp     s0, s1, [x0]
        ldp     d2, d3, [x0, #16]!
        ldp     q4, q5, [x0]
        stp     q4, q5, [x0], #32
        stnp    q4, q5, [x0]
        ldnp    d0, d1, [x0]
        stp     x29, x30, [sp, #-32]!
        ldp     x29, x30, [sp], #32
        ldp     x0, x1, [x0]

family dead_loads
        ldr     x1, [x0]
        ldr     x1, [x0]
        mov     x1, #0
        ldr     xzr, [x0]
        ldrb    wzr, [x0, #1]
        ldr     xzr, literal
        ldp     x1, x2, [x0]
        mov     x1, #0
        ldp     x3, x4, [x0]
        mov     x4, #0
        ldp     q0, q1, [x0]
        movi    v0.2d, #0
        movi    v1.2d, #0

family half_pairs
        ldp     x2, xzr, [x0]
        ldp     xzr, x2, [x0, #16]
        ldp     w2, wzr, [x0], #8
        ldp     wzr, w2, [x0, #8]!
        ldpsw   xzr, x2, [x0]

family structures
        ld1     {v0.8b}, [x0]
        ld1     {v0.16b}, [x0], #16
        ld1     {v0.4s-v1.4s}, [x0]
        ld1     {v0.8b-v2.8b}, [x0]
        ld1     {v0.2d-v2.2d}, [x0], #48
        ld1     {v0.16b-v3.16b}, [x0]
        ld2     {v0.8h-v1.8h}, [x0]
        ld2     {v0.2s-v1.2s}, [x0]
        ld3     {v0.8b-v2.8b}, [x0]
        ld3     {v0.4s-v2.4s}, [x0]
        mov     x2, #3
        ld4     {v0.16b-v3.16b}, [x0], x2
        ld4     {v0.4h-v3.4h}, [x0]
        st1     {v0.2d}, [x0]
        st1     {v0.8b-v1.8b}, [x0]
        st1     {v0.16b-v3.16b}, [x0], #64
        st2     {v0.2d-v1.2d}, [x0]
        st3     {v0.8h-v2.8h}, [x0]
        st4     {v0.2s-v3.2s}, [x0]

family lanes
        ld1     {v0.b}[3], [x0]
        ld1     {v0.d}[1], [x0], #8
        ld2     {v0.h-v1.h}[2], [x0]
        ld3     {v0.b-v2.b}[9], [x0]
        ld3     {v0.s-v2.s}[1], [x0]
        ld4     {v0.d-v3.d}[0], [x0]
        st1     {v0.s}[2], [x0]
        st2     {v0.d-v1.d}[1], [x0]
        st3     {v0.h-v2.h}[7], [x0]
        st4     {v0.b-v3.b}[0], [x0], #4
        ld1r    {v0.8h}, [x0]
        ld2r    {v0.4s-v1.4s}, [x0]
        ld3r    {v0.2d-v2.2d}, [x0]
        ld4r    {v0.8b-v3.8b}, [x0]

family ordered
        ldarb   w1, [x0]
        ldar    x1, [x0]
        ldar    wzr, [x0]
        stlrh   w1, [x0]
        stlr    x1, [x0]

family exclusives
1:      ldxr    x1, [x0]
        add     x1, x1, #1
        stxr    w2, x1, [x0]
        cbnz    w2, 1b
1:      ldaxrb  w1, [x0]
        stlxrb  w2, w1, [x0]
        cbnz    w2, 1b
1:      ldxrh   w1, [x0]
        stxrh   w2, wzr, [x0]
        cbnz    w2, 1b
        ldxr    w1, [x0]
        clrex
        stxr    w2, w1, [x0] /* fails */

family exclusive_pairs
1:      ldxp    x1, x2, [x0]
        stxp    w3, x1, x2, [x0]
        cbnz    w3, 1b
1:      ldaxp   w1, w2, [x0]
        stlxp   w3, w1, w2, [x0]
        cbnz    w3, 1b
        ldxp    x1, xzr, [x0]
        clrex
        stxp    w3, x1, x2, [x0] /* fails */

family atomics
        ldadd   x1, x2, [x0]
        ldaddalb w1, w2, [x0]
        stadd   w1, [x0]
        ldclrh  w1, w2, [x0]
        ldeor   w1, w2, [x0]
        ldset   x1, x2, [x0]
        ldsmax  w1, w2, [x0]
        ldumin  x1, x2, [x0]
        swp     x1, x2, [x0]
        swpalh  w1, wzr, [x0]

family compare_and_swap
        ldr     x1, [x0]
        cas     x1, x2, [x0]
        ldrb    w1, [x0]
        casalb  w1, w2, [x0]
        ldp     x2, x3, [x0]
        casp    x2, x3, x4, x5, [x0]
        ldp     w2, w3, [x0]
        caspal  w2, w3, w4, w5, [x0]

family no_access
        prfm    pldl1keep, [x0]
        prfm    pstl2strm, [x0, #64]
        dmb     ish
        bl      1f
        b       2f
1:      ret
2:

family branches /* two jumps to one target, with only register work between */
        mov     x1, #12
1:      tbz     x1, #0, 2f
        add     x2, x2, #1
        tbz     x1, #1, 2f
        str     w1, [x0, x1, lsl #2]
2:      subs    x1, x1, #1
        b.ne    1b

family exit
        mov     x8, #93
        mov     x0, #0
        svc     #0

        .balign 16
literal:
        .quad   1, 2

        .bss
        .balign 4096
area:   .zero 8192
stack_top:

        .section .note.GNU-stack, "", @progbits
