/* Watches the program's own allocator and turns its calls, and Valgrind's client requests for
 * custom allocators, into heap blocks that begin and end. */
#pragma once

#include "engine/analysis.h"

struct heap;

/* `report` receives the marks of heap blocks in program order. A block is released as free is
 * entered, and allocated or resized as its function returns. Blocks may lie within others. */
typedef void heap_reporter(void *context, enum mark_kind kind, uint64_t address, uint64_t size,
                           uint32_t actor);

struct heap *heap_create(heap_reporter *report, void *context);
void heap_destroy(struct heap *heap);

/* Whether a function of that mangled name allocates, resizes or frees. */
bool heap_is_allocator(const char *symbol);

/* Appends a struct hook for each allocator function of a newly loaded module. */
void heap_find_hooks(struct heap *heap, struct module *module, GArray *hooks);

/* A thread reached the hook at `address`, called on behalf of `actor`. Returns true if heap_leave
 * is to follow when that frame ends, and is then not called for hooks reached meanwhile. */
bool heap_enter(struct heap *heap, uint32_t thread, uint64_t address,
                const uint64_t arguments[HOOK_ARGUMENTS], uint32_t actor);

/* `result` is 0 if the frame was unwound. */
void heap_leave(struct heap *heap, uint32_t thread, uint64_t result);

/* Any client request of valgrind.h; those that are not about blocks or pools are ignored. */
void heap_request(struct heap *heap, const struct request_event *request, uint32_t actor);
