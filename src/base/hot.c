#include "base/hot.h"

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>

void *pages_allocate(size_t size, bool dense)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        g_error("failed to allocate %zu bytes: %s", size, g_strerror(errno));
    madvise(pages, size, dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return pages;
}

void *pages_grow(void *pages, size_t size, size_t new_size)
{
    pages = mremap(pages, size, new_size, MREMAP_MAYMOVE);
    if (pages == MAP_FAILED)
        g_error("failed to allocate %zu bytes: %s", new_size, g_strerror(errno));
    return pages;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
