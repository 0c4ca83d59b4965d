#include "analyses/page_map.h"

#include "base/tally.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The kernel's entries: Documentation/admin-guide/mm/pagemap.rst. */
#define ENTRY_PRESENT (UINT64_C(1) << 63)
#define ENTRY_FRAME ((UINT64_C(1) << 55) - 1)

/* What is known of a page fits a tally's value, since physical addresses have at most 52 bits. */
union known_page {
    uint64_t packed;
    struct {
        uint64_t frame : 40;
        uint64_t epoch : 23;
        uint64_t written : 1;
    };
};

#define LAST_EPOCH ((1U << 23) - 1)

struct page_map {
    const struct process *process;
    int descriptor;
    unsigned page_bits;
    uint32_t epoch;     /* pages looked up in another one may have moved; never 0 */
    struct tally pages; /* by page number plus 1 */
};

static int open_map(uint32_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/pagemap", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        (void)fail(error, "physical addresses need %s: %s", path, g_strerror(errno));
    return descriptor;
}

static uint64_t read_frame(int descriptor, uint64_t page)
{
    uint64_t entry = 0;
    if (pread(descriptor, &entry, sizeof entry, (off_t)(page * sizeof entry)) != sizeof entry)
        return 0;
    return entry & ENTRY_PRESENT ? entry & ENTRY_FRAME : 0;
}

bool page_map_check(GError **error)
{
    int descriptor = open_map(getpid(), error);
    if (descriptor < 0)
        return false;
    uint64_t own_stack = read_frame(descriptor, (uintptr_t)&descriptor / getpagesize());
    close(descriptor);
    return own_stack || fail(error, "the kernel shows physical addresses only to a process with "
                                    "CAP_SYS_ADMIN; run Bandsaw as root, or in a container with "
                                    "that capability");
}

struct page_map *page_map_create(const struct process *process, GError **error)
{
    if (process->architecture != HOST_ARCHITECTURE) {
        (void)fail(error, "an emulated program has no physical addresses of its own; run it on a "
                          "machine of its architecture");
        return NULL;
    }
    int descriptor = open_map(process->pid, error);
    if (descriptor < 0)
        return NULL;
    struct page_map *map = g_new(struct page_map, 1);
    *map = (struct page_map){process, descriptor, __builtin_ctz(getpagesize()), .epoch = 1};
    tally_init(&map->pages);
    return map;
}

void page_map_destroy(struct page_map *map)
{
    if (!map)
        return;
    if (map->descriptor >= 0)
        close(map->descriptor);
    tally_deinit(&map->pages);
    g_free(map);
}

void page_map_change(struct page_map *map, const struct change *change)
{
    if (change->kind == CHANGE_FORK) {
        close(map->descriptor);
        map->descriptor = open_map(map->process->pid, NULL);
    }
    if (change->kind != CHANGE_THREAD && change->kind != CHANGE_THREAD_END)
        map->epoch = map->epoch % LAST_EPOCH + 1;
}

static uint64_t within_frame(const struct page_map *map, uint64_t frame, uint64_t address)
{
    uint64_t offset = address & ((UINT64_C(1) << map->page_bits) - 1);
    return frame ? frame << map->page_bits | offset : NO_PHYSICAL_ADDRESS;
}

uint64_t page_map_touch(struct page_map *map, uint64_t address, bool is_write)
{
    uint64_t page = address >> map->page_bits;
    uint64_t *value = tally_at(&map->pages, page + 1);
    union known_page known = {*value};
    if (known.epoch != map->epoch || (is_write && !known.written)) {
        known.frame = read_frame(map->descriptor, page);
        known.epoch = map->epoch;
        known.written = is_write;
        *value = known.packed;
    }
    return within_frame(map, known.frame, address);
}

uint64_t page_map_recall(const struct page_map *map, uint64_t address)
{
    union known_page known = {tally_get(&map->pages, (address >> map->page_bits) + 1)};
    return within_frame(map, known.frame, address);
}
