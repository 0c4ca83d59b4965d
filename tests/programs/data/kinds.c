/* The same work on a struct in each kind of object. In every element, `id` is written once, `pos.y`
 * is written once and read twice, `mass` is read three times, and nothing else is touched. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define COUNT 100
#define APART __attribute__((noinline))

struct point {
    float x, y;
};

struct particle {
    char tag;
    int id;
    struct point pos;
    double mass;
    short spare[3];
};

#define WORK(p)                                                                                    \
    do {                                                                                           \
        (p).id = 1, (p).pos.y = 2;                                                                 \
        (void)(p).pos.y, (void)(p).pos.y;                                                          \
        (void)(p).mass, (void)(p).mass, (void)(p).mass;                                            \
    } while (0)

volatile struct particle global[COUNT];
static volatile struct particle lone;
__thread volatile struct particle per_thread[COUNT];

APART static void work(volatile struct particle *particles, int count)
{
    for (int i = 0; i < count; i++)
        WORK(particles[i]); /* @work */
}

APART static void in_statics(void)
{
    static volatile struct particle inner[COUNT];
    work(inner, COUNT);
    for (int i = 0; i < COUNT; i++)
        WORK(global[i]);
    WORK(lone);
}

APART static void in_frame(void)
{
    volatile struct particle fixed, indexed[COUNT];
    WORK(fixed);
    for (volatile int i = 0; i < COUNT; i++)
        WORK(indexed[i]);
}

APART static void pass_on(volatile struct particle *particles, int depth)
{
    if (depth)
        pass_on(particles, depth - 1);
    else
        work(particles, COUNT);
    __asm__ volatile("");
}

APART static void through_pointer(void)
{
    volatile struct particle near[COUNT], far[COUNT];
    work(near, COUNT);
    pass_on(far, 50);
}

APART static void over_aligned(void)
{
    _Alignas(64) volatile struct particle aligned_lent[COUNT], aligned_own[COUNT];
    work(aligned_lent, COUNT);
    for (volatile int i = 0; i < COUNT; i++)
        WORK(aligned_own[i]);
}

APART static void by_value(int index, struct particle parameter)
{
    WORK(((volatile struct particle *)&parameter)[index]);
}

static void *in_thread(void *lent)
{
    volatile struct particle of_thread[COUNT];
    work(of_thread, COUNT);
    work(per_thread, COUNT);
    work(lent, COUNT);
    return NULL;
}

APART static void in_threads(void)
{
    struct particle lent[COUNT];
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, lent);
        pthread_join(thread, NULL);
    }
    work(per_thread, COUNT);
}

APART static void on_heap(void)
{
    volatile struct particle *many = malloc(COUNT * sizeof *many); /* @many */
    work(many, COUNT);
    for (int i = 0; i < COUNT; i++) {
        volatile struct particle *one = malloc(sizeof *one); /* @one */
        WORK(*one);
        free((void *)one);
    }
    free((void *)many);
}

APART static void in_mapping(void)
{
    void *mapped = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* @mapped */
    work(mapped, COUNT);
    munmap(mapped, 8192);
}

int main(int count, char **arguments)
{
    in_statics();
    in_frame();
    through_pointer();
    over_aligned();
    by_value(count - 1, (struct particle){0});
    in_threads();
    on_heap();
    in_mapping();
}
