/* Embeds a file that the build generated as a null-terminated string. */
#pragma once

#define EMBED_TEXT(name, file)                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"" BANDSAW_GENERATED "/" file "\"\n"                                         \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[] __attribute__((visibility("hidden")))
