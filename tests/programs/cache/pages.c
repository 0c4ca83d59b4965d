/* Writes to eight pages, prints their virtual and physical addresses, and unmaps them. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    long size = getpagesize();
    volatile char *pages =
        mmap(NULL, 8 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int map = open("/proc/self/pagemap", O_RDONLY);
    for (int i = 0; i < 8; i++) {
        unsigned long address = (unsigned long)&pages[i * size], entry = 0;
        pages[i * size] = 1; /* @touch */
        if (pread(map, &entry, 8, address / size * 8) != 8)
            return 1;
        printf("%#lx %#lx\n", address, (entry & ((1UL << 55) - 1)) * size);
    }
    return munmap((void *)pages, 8 * size);
}
