/* Macros that make exactly the accesses they name when built with -O2, on the line that uses them. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

#define AT(bits, address) (((volatile struct { uint##bits##_t value; } __attribute__((packed, may_alias)) *)(address))->value)
#define STORE(bits, address) (AT(bits, address) = 1)
#define LOAD(bits, address) __asm__ volatile("" : : "r"(AT(bits, address)))
#define FILL(address, size) for (size_t i_ = 0; i_ < (size); i_++) STORE(8, (char *)(address) + i_)
#define SCAN(address, size) for (size_t i_ = 0; i_ < (size); i_++) LOAD(8, (char *)(address) + i_)

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__))

static __attribute__((noreturn, cold)) void fail(int line)
{
    fprintf(stderr, "the check on line %d failed: %m\n", line);
    exit(1);
}

/* Memory that nothing has written. */
static inline char *fresh(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}
