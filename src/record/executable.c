#include "record/executable.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define DEFAULT_PATH "/bin:/usr/bin"
#define MAX_INTERPRETERS 4 /* as in the kernel */

/* An errno value, or 0. */
static int why_not_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISREG(status.st_mode) ? 0 : S_ISDIR(status.st_mode) ? EISDIR : EACCES;
}

static bool refuse(const char *path, int cause, GError **error)
{
    return fail_as(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_NOT_RUNNABLE,
                   "cannot run %s: %s", path, g_strerror(cause));
}

char *executable_find(const char *name, GError **error)
{
    if (strchr(name, '/'))
        return g_strdup(name);
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: DEFAULT_PATH, ":", 0);
    g_autofree char *forbidden = NULL;
    for (char **folder = folders; *folder && *name; folder++) {
        g_autofree char *path = g_build_filename(**folder ? *folder : ".", name, NULL);
        if (why_not_executable(path) == 0)
            return g_steal_pointer(&path);
        if (!forbidden && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            forbidden = g_steal_pointer(&path);
    }
    if (forbidden)
        refuse(forbidden, EACCES, error);
    else if (why_not_executable(name) == 0)
        (void)fail_as(error, ERROR_NOT_FOUND, "%s: command not found; for the one here, type ./%s",
                      name, name);
    else
        (void)fail_as(error, ERROR_NOT_FOUND, "%s: command not found", name);
    return NULL;
}

static void read_loader(int file, const Elf64_Ehdr *header, struct executable *executable)
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (pread(file, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
            sizeof segment)
            return;
        if (segment.p_type == PT_INTERP &&
            pread(file, executable->loader, MIN(segment.p_filesz, PATH_MAX - 1),
                  segment.p_offset) >= 0)
            return;
    }
}

static bool examine_elf(const char *path, const Elf64_Ehdr *header, struct executable *executable,
                        GError **error)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
        (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64))
        return fail_as(
            error, ERROR_NOT_RUNNABLE,
            "cannot record %s: it is %s, and Bandsaw runs only x86-64 and AArch64 code", path,
            header->e_ident[EI_CLASS] == ELFCLASS32 ? "a 32-bit program" : "for another processor");
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return refuse(path, ENOEXEC, error);
    executable->architecture =
        header->e_machine == EM_X86_64 ? ARCHITECTURE_X86_64 : ARCHITECTURE_AARCH64;
    return true;
}

static bool is_privileged(const char *path)
{
    struct stat status;
    return (stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID))) ||
           getxattr(path, "security.capability", NULL, 0) >= 0;
}

/* Returns the interpreter, within `line`. */
static const char *parse_script_line(char *line, struct executable *executable)
{
    line[strcspn(line, "\n")] = '\0';
    char *interpreter = line + strspn(line + 2, " \t") + 2;
    char *argument = interpreter + strcspn(interpreter, " \t");
    if (*argument)
        *argument++ = '\0';
    if (executable->scripts++ == 0) {
        g_strlcpy(executable->interpreter, interpreter, SCRIPT_LINE_SIZE);
        g_strlcpy(executable->argument, g_strstrip(argument), SCRIPT_LINE_SIZE);
    }
    return interpreter;
}

static bool examine(const char *path, int depth, struct executable *executable, GError **error)
{
    int cause = depth > MAX_INTERPRETERS ? ELOOP : why_not_executable(path);
    if (cause)
        return refuse(path, cause, error);
    if (is_privileged(path))
        return fail_as(error, ERROR_NOT_RUNNABLE,
                       "cannot record %s: it is set-uid, set-gid or has capabilities; record a "
                       "plain copy of it",
                       path);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_as(error, ERROR_NOT_RUNNABLE, "cannot read %s: %s", path, g_strerror(errno));
    union {
        Elf64_Ehdr elf;
        char text[SCRIPT_LINE_SIZE];
    } start = {.text = ""};
    ssize_t length = read(file, start.text, sizeof start.text - 1);
    bool is_elf = memcmp(start.text, ELFMAG, SELFMAG) == 0;
    if (is_elf)
        read_loader(file, &start.elf, executable);
    close(file);
    if (is_elf)
        return examine_elf(path, &start.elf, executable, error);
    if ((ssize_t)strlen(start.text) < length && !strchr(start.text, '\n'))
        return refuse(path, ENOEXEC, error);

    const char *interpreter =
        g_str_has_prefix(start.text, "#!") ? parse_script_line(start.text, executable) : "";
    if (examine(*interpreter ? interpreter : "/bin/sh", depth + 1, executable, error))
        return true;
    if (depth == 0)
        g_prefix_error(error, "the interpreter of %s: ", path);
    return false;
}

bool executable_examine(const char *path, struct executable *executable, GError **error)
{
    *executable = (struct executable){0};
    return examine(path, 0, executable, error);
}
