/* Bytes that nobody wrote, and calls that forget or move writers. */
#include "probe.h"

#include <fcntl.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

static char initialised[100] = {1};
static char cleared[100];

static char *map(void *address, size_t size, int flags, int file)
{
    char *memory = mmap(address, size, READ_WRITE, flags, file, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static void at_start(char *argument)
{
    SCAN(initialised, 100); /* @data */
    SCAN(cleared, 100);     /* @bss */
    SCAN(argument, 9);      /* @argument */
}

static void anonymous(char *p)
{
    SCAN(p, 100);      /* @untouched */
    FILL(p, 5 * PAGE); /* @anonymous */
    CHECK(munmap(p + PAGE, PAGE) == 0);
    map(p + PAGE, PAGE, PRIVATE | MAP_FIXED, -1);
    SCAN(p, 3 * PAGE); /* @hole */
    map(p + 2 * PAGE, PAGE, PRIVATE | MAP_FIXED, -1);
    SCAN(p + 2 * PAGE, PAGE); /* @replaced */
    CHECK(madvise(p + 3 * PAGE, 1, MADV_DONTNEED) == 0);
    SCAN(p + 3 * PAGE, 2 * PAGE); /* @discarded */
    CHECK(madvise(p + 1, PAGE, MADV_DONTNEED) == -1 && madvise(p, PAGE, MADV_WILLNEED) == 0);
    CHECK(mprotect(p, PAGE, PROT_READ | PROT_EXEC) == 0);
    SCAN(p, PAGE); /* @undisturbed */
}

static void remapped(char *p, char *target)
{
    FILL(p, 2 * PAGE);      /* @moving */
    FILL(target, 3 * PAGE);
    CHECK(mremap(p, 2 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
    SCAN(target, 3 * PAGE); /* @moved */
    map(p, PAGE, PRIVATE | MAP_FIXED, -1);
    SCAN(p, PAGE); /* @vacated */
    CHECK(mremap(target, 3 * PAGE, PAGE, 0) == target);
    target = mremap(target, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    SCAN(target, 2 * PAGE); /* @regrown */
}

static void program_break(void)
{
    sbrk(-(uintptr_t)sbrk(0) % PAGE);
    char *p = sbrk(2 * PAGE);
    FILL(p, 2 * PAGE); /* @heap */
    sbrk(-PAGE);
    sbrk(PAGE);
    SCAN(p, 2 * PAGE); /* @break */
}

static void files(void)
{
    int file = open("mapped.bin", O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, PAGE) == 0);
    char *p = map(NULL, PAGE, MAP_PRIVATE, file);
    FILL(p, 10);  /* @patch */
    SCAN(p, 100); /* @file */
    CHECK(madvise(p, PAGE, MADV_DONTNEED) == 0);
    SCAN(p, 100); /* @reverted */

    p = map(NULL, PAGE, MAP_SHARED, file);
    FILL(p, 10);
    SCAN(p, 100); /* @shared-file */

    p = map(NULL, PAGE, MAP_SHARED | MAP_ANONYMOUS, -1);
    FILL(p, 10);
    CHECK(madvise(p, PAGE, MADV_DONTNEED) == 0);
    SCAN(p, 100); /* @shared-memory */
}

int main(int argc, char **argv)
{
    at_start(argv[1]);
    anonymous(fresh(5 * PAGE));
    remapped(fresh(2 * PAGE), fresh(3 * PAGE));
    program_break();
    files();
    return 0;
}
