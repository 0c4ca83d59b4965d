#include "debuginfo/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

char *build_id_to_hex(const uint8_t *bytes, size_t size)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

static bool map_file(struct elf_file *file, GError **error)
{
    /* A debug link may name anything, and opening a FIFO would otherwise wait for a writer. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return fail(error, "cannot open %s: %s", file->path, g_strerror(errno));

    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header))
        return fail(error, "%s is not an ELF file", file->path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error, "%s is not a 64-bit little-endian ELF file", file->path);
    file->machine = header.e_machine;

    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0)
        file->build_id = build_id_to_hex(build_id, size);
    return true;
}

struct elf_file *elf_file_open(const char *path, GError **error)
{
    struct elf_file *file = g_new0(struct elf_file, 1);
    file->path = g_strdup(path);
    if (!map_file(file, error))
        g_clear_pointer(&file, elf_file_close);
    return file;
}

void elf_file_release_descriptor(struct elf_file *file)
{
    if (file->descriptor < 0)
        return;
    elf_cntl(file->elf, ELF_C_FDDONE);
    g_close(file->descriptor, NULL);
    file->descriptor = -1;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_file_release_descriptor(file);
    elf_end(file->elf);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

bool elf_file_next_section(const struct elf_file *file, struct section *section)
{
    section->handle = elf_nextscn(file->elf, section->handle);
    size_t names;
    if (!gelf_getshdr(section->handle, &section->header) || elf_getshdrstrndx(file->elf, &names))
        return false;
    section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
    return true;
}

bool elf_file_section_of_type(const struct elf_file *file, unsigned type,
                              struct section *section_ret)
{
    for (*section_ret = (struct section){0}; elf_file_next_section(file, section_ret);)
        if (section_ret->header.sh_type == type)
            return true;
    return false;
}

bool elf_file_section_named(const struct elf_file *file, const char *name,
                            struct section *section_ret)
{
    for (*section_ret = (struct section){0}; elf_file_next_section(file, section_ret);) {
        const char *found = section_ret->name;
        bool matches = g_str_has_prefix(found, ".zdebug") ? strcmp(found + 2, name + 1) == 0
                                                          : strcmp(found, name) == 0;
        if (matches && section_ret->header.sh_type != SHT_NOBITS)
            return true;
    }
    return false;
}

struct cursor section_bytes(const struct section *section)
{
    const Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!data || !data->d_buf)
        return (struct cursor){0};
    const uint8_t *bytes = data->d_buf;
    return (struct cursor){bytes, bytes + data->d_size};
}
