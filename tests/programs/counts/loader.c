/* Loads two libraries in turn, prints where each function was, and runs code that it wrote. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void use(const char *path, const char *name, int times)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*function)(void) = dlsym(library, name);
    printf("%p\n", function);
    for (int i = 0; i < times; i++)
        function();
    dlclose(library);
}

static void generate(int times)
{
#ifdef __aarch64__
    static const unsigned char code[] = {0x1f, 0x20, 0x03, 0xd5, 0xc0, 0x03, 0x5f, 0xd6};
#else
    static const unsigned char code[] = {0x90, 0xc3};
#endif
    char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code); /* nop; ret */
    __builtin___clear_cache(page, page + sizeof code);
    for (int i = 0; i < times; i++)
        ((void (*)(void))page)();
}

int main(int argc, char **argv)
{
    use(argv[1], "first", 3);
    use(argv[2], "other", 5);
    generate(7);
    return 0;
}
