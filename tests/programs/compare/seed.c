/* A program without start-up code, whose profile and stream are small but have most kinds of row
 * and event. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct point {
    int x, y;
};

static struct point points[16], copies[16];
static char arena[256];

__attribute__((noipa)) void *malloc(size_t size)
{
    return arena;
}

__attribute__((noipa)) void free(void *block)
{
}

__attribute__((noipa)) void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

static inline __attribute__((always_inline)) void set(struct point *point, int value)
{
    point->x = value;
}

static __attribute__((noipa)) void fill(struct point *all)
{
    for (int i = 0; i < 16; i++)
        set(&all[i], i);
}

static __attribute__((noipa)) int sum(const struct point *all, int count)
{
    return count ? all->x + sum(all + 1, count - 1) : 0;
}

/* Several of libc's own wrappers need its start-up code. */
static void use_the_kernel(void)
{
    long pages = syscall(SYS_mmap, 0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0L);
    syscall(SYS_getrandom, pages, 100, 0);
    pages = syscall(SYS_mremap, pages, 8192, 1 << 20, MREMAP_MAYMOVE);
    syscall(SYS_madvise, pages, 4096, MADV_DONTNEED);
    syscall(SYS_munmap, pages, 1 << 20);
}

void _start(void)
{
    volatile size_t size = sizeof points;
    struct point *block = malloc(size);
    fill(points);
    memcpy(copies, points, size);
    fill(block);
    int differ = sum(copies, 16) != sum(block, 16);
    free(block);
    use_the_kernel();
    _exit(differ);
}
