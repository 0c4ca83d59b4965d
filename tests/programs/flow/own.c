/* Work that the C library does on behalf of own lines. Prints how often the comparator ran. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 1000
#define SIZE (COUNT * sizeof(int))

static int original[COUNT], copy[COUNT];
static long comparisons;
static volatile int sink;

static int compare(const void *a, const void *b)
{
    comparisons++;
    return *(const int *)a - *(const int *)b; /* @compare */
}

int main(void)
{
    int file = open("/dev/zero", O_RDONLY);
    if (read(file, original, SIZE) != SIZE) /* @read */
        return 1;
    for (int i = 0; i < COUNT; i++)
        original[i] += i * 37 % COUNT; /* @scramble */
    memcpy(copy, original, SIZE);      /* @memcpy */
    for (int i = 0; i < COUNT; i++)
        sink = copy[i]; /* @use */
    qsort(original, COUNT, sizeof(int), compare); /* @qsort */
    memset(copy, 1, SIZE);                        /* @memset */
    for (int i = 0; i < COUNT; i++)
        sink = copy[i]; /* @reuse */
    printf("%ld\n", comparisons);
    return 0;
}
