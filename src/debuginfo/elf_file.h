/* An ELF file mapped into memory: a binary, its separate debug file or a dwz file. */
#pragma once

#include "base/error.h"
#include "debuginfo/cursor.h"

#include <gelf.h>

struct elf_file {
    char *path;
    Elf *elf;
    unsigned machine;
    char *build_id; /* in hex, or null */
    int descriptor; /* -1 once released */
};

/* Accepts 64-bit little-endian files only. */
struct elf_file *elf_file_open(const char *path, GError **error);
void elf_file_close(struct elf_file *file);

/* The contents stay readable. libdw needs the descriptor once, to learn the file's directory. */
void elf_file_release_descriptor(struct elf_file *file);

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

/* Steps a zeroed `section` through the file's sections. False after the last. */
bool elf_file_next_section(const struct elf_file *file, struct section *section);
bool elf_file_section_of_type(const struct elf_file *file, unsigned type,
                              struct section *section_ret);
/* Finds only sections with contents, and ".zdebug_info" for ".debug_info". */
bool elf_file_section_named(const struct elf_file *file, const char *name,
                            struct section *section_ret);
struct cursor section_bytes(const struct section *section);

char *build_id_to_hex(const uint8_t *bytes, size_t size);
