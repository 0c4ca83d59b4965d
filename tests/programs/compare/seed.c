/* A program without start-up code, whose profile is small but has rows in most tables. */
#include <string.h>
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

void _start(void)
{
    volatile size_t size = sizeof points;
    struct point *block = malloc(size);
    fill(points);
    memcpy(copies, points, size);
    fill(block);
    _exit(sum(copies, 16) != sum(block, 16));
}
