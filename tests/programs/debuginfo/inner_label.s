# inner.cold is named as a piece of a function, but inner is only a label within main.
        .text
        .globl main, inner
        .type main, @function
main:   nop
inner:  ret
        .size main, . - main

        .type inner.cold, @function
inner.cold:
        ret
        .size inner.cold, . - inner.cold

        .section .note.GNU-stack, "", @progbits
