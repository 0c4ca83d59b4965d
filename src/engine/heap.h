/* Watches the program's own allocator and turns its calls, and Valgrind's client requests for
 * custom allocators, into heap blocks that begin and end. */
#pragma once

#include "engine/analysis.h"

struct heap;

/* `report` receives MARK_ALLOCATE and MARK_RELEASE in program order. */
typedef void heap_reporter(void *context, enum mark_kind kind, uint64_t address, uint64_t size,
                           uint32_t actor);

struct heap *heap_create(struct process *process, heap_reporter *report, void *context);
void heap_destroy(struct heap *heap);

/* Appends the addresses (uint64_t) of a newly loaded module's allocator functions. */
void heap_find_hooks(struct heap *heap, struct module *module, GArray *hooks);

/* A thread reached the hook at `address`, called on behalf of `actor`. Returns true if heap_leave
 * is to follow when that frame ends, and is then not called for hooks reached meanwhile. */
bool heap_enter(struct heap *heap, uint32_t thread, uint64_t address,
                const uint64_t arguments[HOOK_ARGUMENTS], uint32_t actor);

/* `result` is the return register, and `stored` the word that the first argument then pointed to
 * (for posix_memalign; see heap_stores_result). Both are 0 if the frame was unwound. */
void heap_leave(struct heap *heap, uint32_t thread, uint64_t result, uint64_t stored);

/* Whether the hook at this address hands its block back through its first argument. */
bool heap_stores_result(const struct heap *heap, uint64_t address);

/* Any client request of valgrind.h; those that are not about blocks or pools are ignored. */
void heap_request(struct heap *heap, const struct request_event *request, uint32_t actor);
