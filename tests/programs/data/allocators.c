/* Ways to get a heap block. Prints nothing, and exits 0. */
#include <stdlib.h>
#include <string.h>
#include <valgrind/valgrind.h>

#define APART __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct node {
    struct node *next;
    long key;
};

struct span {
    double from, to;
};

struct list {
    struct node *head;
    struct span *spans;
};

APART static void *xmalloc(size_t size)
{
    void *block = malloc(size); /* @in-wrapper */
    if (!block)
        abort();
    return block;
}

APART static struct node *new_node(void)
{
    struct node *node = xmalloc(sizeof *node); /* @wrapped */
    KEEP(node);
    return node;
}

APART static void through_wrappers(struct list *list)
{
    for (int i = 0; i < 30; i++) {
        struct node *node = new_node(); /* @caller-one */
        node->next = list->head;
        list->head = node;
    }
    for (int i = 0; i < 5; i++)
        free(new_node()); /* @caller-two */
    list->spans = xmalloc(100 * sizeof *list->spans); /* @stored */
    KEEP(list);
    memset(list->spans, 0, 100 * sizeof *list->spans);
}

APART static void family(void)
{
    void *block = calloc(10, 30); /* @calloc */
    KEEP(block);
    free(block);
    block = aligned_alloc(64, 640); /* @aligned */
    KEEP(block);
    free(block);
    if (posix_memalign(&block, 128, 77) == 0) /* @posix */
        free(block);
    block = malloc(0); /* @empty */
    KEEP(block);
    free(block);
}

/* Shrinks in place, and grows until it has to move. */
APART static void resizing(void)
{
    static const size_t counts[] = {50, 10, 1000, 100000};
    volatile long *numbers = malloc(100 * sizeof *numbers); /* @resized */
    for (int i = 0; i < 4; i++) {
        numbers = realloc((void *)numbers, counts[i] * sizeof *numbers);
        numbers[counts[i] - 1] = 1;
    }
    free((void *)numbers);
}

APART static void as_node(volatile struct node *node)
{
    node->key = 1;
}

APART static void as_span(volatile struct span *span)
{
    span->from = 1;
}

APART static void two_types(void)
{
    for (volatile int i = 0; i < 10; i++) {
        void *block = malloc(16); /* @doubtful */
        as_node(block);
        as_span(block);
        as_span(block);
        ((volatile struct span *)block)->to = 2;
        free(block);
    }
}

APART static void *untyped(int count)
{
    return malloc(count * sizeof(struct span)); /* @late */
}

APART static void walk(volatile struct span *spans, int count)
{
    for (int i = 0; i < count; i++)
        spans[i].to = i;
}

static volatile int hundred = 100;
volatile long *volatile longs;
volatile float *volatile floats;

APART static void awkward(void)
{
    void *block = untyped(hundred);
    walk(block, hundred);
    longs = malloc(80), floats = malloc(80); /* @twice */
    longs[1] = floats[1] = 1;
}

static char *arena_next;

APART static void *arena_take(size_t size)
{
    void *block = arena_next;
    arena_next += size;
    VALGRIND_MALLOCLIKE_BLOCK(block, size, 0, 0);
    return block;
}

APART static void declared(void)
{
    char *arena = arena_next = malloc(200); /* @arena */
    volatile char *odd = arena_take(3);     /* @odd */
    volatile char *other = arena_take(5);   /* @other */
    struct node *node = arena_take(16);     /* @declared */
    odd[2] = 1;
    other[0] = other[4] = 1;
    as_node(node);
    VALGRIND_FREELIKE_BLOCK(node, 0);
    ((volatile char *)arena)[8] = ((volatile char *)arena)[100] = 1;
    free(arena);

    static struct span pool[8];
    VALGRIND_CREATE_MEMPOOL(pool, 0, 0);
    for (volatile int i = 0; i < 4; i++) {
        VALGRIND_MEMPOOL_ALLOC(pool, &pool[i], sizeof *pool); /* @pooled */
        as_span(&pool[i]);
    }
    VALGRIND_DESTROY_MEMPOOL(pool);
    as_span(&pool[0]);
}

int main(void)
{
    struct list list = {0};
    through_wrappers(&list);
    family();
    resizing();
    two_types();
    awkward();
    declared();
}
