#include "debuginfo/debug_files.h"

#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define SYSTEM_DIRECTORY "/usr/lib/debug"

struct debug_files {
    struct elf_file *binary;
    char *sysroot;
    GPtrArray *directories;
    bool has_searched, has_opened;
    struct elf_file *separate, *shared; /* the second is what dwz factors out of several binaries */
    Dwarf *dwarf, *shared_dwarf;
    char *problem;
};

/* A reference from one file to another. */
struct link {
    const struct elf_file *from;
    const char *name;     /* or null */
    const char *build_id; /* or null */
    GElf_Word checksum;
};

struct debug_files *debug_files_create(struct elf_file *binary, const struct debug_search *search)
{
    struct debug_files *files = g_new0(struct debug_files, 1);
    files->binary = binary;
    files->directories = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *next = search ? search->directories : NULL; next && *next; next++)
        g_ptr_array_add(files->directories, g_strdup(*next));
    if (search && search->sysroot) {
        files->sysroot = realpath(search->sysroot, NULL);
        g_ptr_array_add(files->directories,
                        g_build_filename(search->sysroot, SYSTEM_DIRECTORY, NULL));
    }
    g_ptr_array_add(files->directories, g_strdup(SYSTEM_DIRECTORY));
    return files;
}

void debug_files_destroy(struct debug_files *files)
{
    dwarf_end(files->dwarf);
    dwarf_end(files->shared_dwarf);
    elf_file_close(files->separate);
    elf_file_close(files->shared);
    g_ptr_array_unref(files->directories);
    free(files->sysroot);
    g_free(files->problem);
    g_free(files);
}

const char *debug_files_problem(const struct debug_files *files)
{
    return files->problem;
}

void debug_files_note_problem(struct debug_files *files, const char *format, ...)
{
    if (!files->problem)
        files->problem = FORMATTED_ARGUMENTS(format);
}

static bool has_dwarf(const struct elf_file *file)
{
    struct section section;
    return elf_file_section_named(file, ".debug_info", &section);
}

static void add_paths_by_name(const struct debug_files *files, const struct link *link,
                              GPtrArray *paths)
{
    g_autofree char *real_path = realpath(link->from->path, NULL);
    g_autofree char *home = g_path_get_dirname(real_path ?: link->from->path);
    if (g_path_is_absolute(link->name)) {
        g_ptr_array_add(paths, g_build_filename(files->sysroot ?: "/", link->name, NULL));
    } else {
        g_ptr_array_add(paths, g_build_filename(home, link->name, NULL));
        g_ptr_array_add(paths, g_build_filename(home, ".debug", link->name, NULL));
    }

    const char *installed = home;
    if (files->sysroot && g_str_has_prefix(home, files->sysroot))
        installed += strlen(files->sysroot);
    /* Packages for a merged /usr file their debug files under either spelling. */
    const char *unmerged = installed + (g_str_has_prefix(installed, "/usr/") ? strlen("/usr") : 0);
    g_autofree char *base = g_path_get_basename(link->name);
    for (size_t i = 0; i < files->directories->len; i++) {
        const char *directory = files->directories->pdata[i];
        g_ptr_array_add(paths, g_build_filename(directory, installed, base, NULL));
        g_ptr_array_add(paths, g_build_filename(directory, unmerged, base, NULL));
        g_ptr_array_add(paths, g_build_filename(directory, ".dwz", base, NULL));
        g_ptr_array_add(paths, g_build_filename(directory, base, NULL));
    }
}

static bool is_target(const struct link *link, const struct elf_file *candidate)
{
    if (link->build_id && candidate->build_id)
        return strcmp(link->build_id, candidate->build_id) == 0;
    size_t size;
    const char *bytes = elf_rawfile(candidate->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == link->checksum;
}

static struct elf_file *follow_link(struct debug_files *files, const struct link *link)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; link->build_id && i < files->directories->len; i++)
        g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug",
                                               (char *)files->directories->pdata[i], link->build_id,
                                               link->build_id + 2));
    if (link->name)
        add_paths_by_name(files, link, paths);

    const char *stale = NULL;
    for (size_t i = 0; i < paths->len; i++) {
        struct elf_file *candidate = elf_file_open(paths->pdata[i], NULL);
        if (!candidate)
            continue;
        /* A debug link may repeat the binary's own name, which leads back to the binary. */
        struct section section;
        bool is_useful = has_dwarf(candidate) ||
                         elf_file_section_named(candidate, ".debug_str", &section) ||
                         !elf_file_section_named(candidate, ".text", &section);
        if (is_useful && is_target(link, candidate))
            return candidate;
        if (is_useful)
            stale = paths->pdata[i];
        elf_file_close(candidate);
    }

    if (stale)
        debug_files_note_problem(files, "The debug file %s is from another build of %s.", stale,
                                 files->binary->path);
    else if (link->name)
        debug_files_note_problem(files, "The debug file %s of %s was not found.", link->name,
                                 files->binary->path);
    return NULL;
}

static struct elf_file *main_file(struct debug_files *files)
{
    if (!files->has_searched && !has_dwarf(files->binary)) {
        struct link link = {.from = files->binary, .build_id = files->binary->build_id};
        link.name = dwelf_elf_gnu_debuglink(files->binary->elf, &link.checksum);
        files->separate = follow_link(files, &link);
    }
    files->has_searched = true;
    return files->separate ?: files->binary;
}

const struct elf_file *debug_files_main(struct debug_files *files)
{
    return main_file(files);
}

/* libdw inflates every section that it knows when it opens a file, unless it has no contents. */
static void hide_unused_sections(const struct elf_file *file)
{
    static const char *const unused[] = {".debug_macro", ".debug_macinfo", ".debug_pubnames",
                                         ".debug_aranges"};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++) {
        struct section section;
        if (elf_file_section_named(file, unused[i], &section)) {
            section.header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section.handle, &section.header);
        }
    }
}

static Dwarf *begin_dwarf(struct debug_files *files, struct elf_file *file)
{
    hide_unused_sections(file);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    elf_file_release_descriptor(file);
    return dwarf;
}

static void attach_shared_file(struct debug_files *files)
{
    struct link link = {.from = main_file(files)};
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(files->dwarf, &link.name, &bytes);
    if (size <= 0)
        return;
    g_autofree char *build_id = build_id_to_hex(bytes, size);
    link.build_id = build_id;
    files->shared = follow_link(files, &link);
    if (files->shared)
        files->shared_dwarf = begin_dwarf(files, files->shared);
    if (files->shared_dwarf)
        dwarf_setalt(files->dwarf, files->shared_dwarf);
    else /* Names and directories are in there, and libdw would take them from a stale copy. */
        g_clear_pointer(&files->dwarf, dwarf_end);
}

/* libdw passes over a section that it cannot inflate, and then reports only that it is absent. */
static const char *why_unreadable(const struct elf_file *file)
{
    struct section section;
    GElf_Chdr compression;
    if (elf_file_section_named(file, ".debug_info", &section) &&
        gelf_getchdr(section.handle, &compression) && compression.ch_type != ELFCOMPRESS_ZLIB)
        return "this libdw does not know its compression; build with -gz=zlib";
    return dwarf_errmsg(-1);
}

Dwarf *debug_files_dwarf(struct debug_files *files)
{
    if (files->has_opened)
        return files->dwarf;
    files->has_opened = true;
    struct elf_file *file = main_file(files);
    if (has_dwarf(file)) {
        files->dwarf = begin_dwarf(files, file);
        if (files->dwarf)
            attach_shared_file(files);
        else
            debug_files_note_problem(files, "The debug information in %s cannot be read: %s.",
                                     file->path, why_unreadable(file));
    }
    elf_file_release_descriptor(files->binary);
    return files->dwarf;
}
