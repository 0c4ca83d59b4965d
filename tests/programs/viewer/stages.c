/* Stages whose traffic is known by arithmetic. Build at -O0.
 * </script><img src="http://localhost:1/" onerror="console.error('markup ran')"><!-- */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define N 50000

struct item {
    char flag; /* and 7 bytes of padding */
    union {
        long value;
        double real;
    } as;
    long unused;
};

static long wide[N];
static int narrow[N];
static short mixed[N], copy[N];
static char wasted[N];
static _Alignas(64) char odd[64];
static volatile long sink;

static void fill(void)
{
    for (int i = 0; i < N; i++) {
        wide[i] = i;   /* @wide <b id="injected">bold</b> &amp; */
        narrow[i] = i; /* @narrow */
        wasted[i] = 1; /* @wasted */
    }
}

static void mix(void)
{
    for (int i = 0; i < N; i++)
        mixed[i] = wide[i] + narrow[i]; /* @mix */
}

static void *drain(void *unused)
{
    long total = 0;
    for (int i = 0; i < N; i++)
        total += copy[i]; /* @drain */
    return (void *)total;
}

static void use_items(void)
{
    struct item *items = malloc(1000 * sizeof *items);
    for (int i = 0; i < 1000; i++) {
        items[i].flag = 1;  /* @flag */
        items[i].as.value = i; /* @value */
    }
    for (int i = 0; i < 3000; i++)
        sink = items[i % 1000].as.value; /* @read-value */
    free(items);
}

static inline __attribute__((always_inline)) void misalign(void)
{
    for (int i = 0; i < 70000; i++)
        *(volatile int *)(odd + 1) = i; /* @odd */
}

int main(int argc, char **argv)
{
    volatile size_t size = sizeof copy;
    fill();
    mix();
    memcpy(copy, mixed, size); /* @copy */
    pthread_t thread;
    pthread_create(&thread, NULL, drain, NULL);
    pthread_join(thread, NULL);
    use_items();
    misalign();
    if (argc > 1 && fork() == 0)
        drain(NULL);
    wait(NULL);
    return 0;
}
