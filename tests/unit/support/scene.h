/* An invented process for testing an analysis: it stands in for the engine, with places, code and
 * events that the test makes up. Any failure fails the running cmocka test.
 *
 *     g_autoptr(Scene) scene = scene_create();
 *     scene_add_analysis(scene, &counts_analysis);
 *     scene_block(scene, 0x1000);
 *     scene_instruction(scene, scene_place(scene, "main", 3), 4);
 *     scene_site(scene, 8, ACCESS_WRITE);
 *     uint32_t exit = scene_exit(scene, EXIT_JUMP, 0x1000);
 *     scene_run(scene, exit, (uint64_t[]){0x5000});
 *     assert_int_equal(scene_number(scene, "SELECT sum(writes) FROM line_counts"), 1);
 *
 * Events gather into a batch, which goes to the analyses when it is full or must end. */
#pragma once

#include "engine/analysis.h"

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

/* cmocka has its own fail(), which fail_msg() uses. */
#undef fail
#include <cmocka.h>

#define SCENE_FILE "/scene/program.c"

typedef struct scene {
    struct process process;
    struct module *module; /* of new places and blocks; it has no binary */
    GPtrArray *analyses;
    uint64_t clock;
    int64_t part; /* the id of the open part, from 1 */

    struct analysis_settings settings;
    GPtrArray *names;
    GHashTable *functions, *positions;
    struct pending *pending;
    struct profile_writer *writer;
    struct sqlite3 *saved; /* the profile as it stands, until the next event */
    char *folder;
} Scene;

struct scene *scene_create(void);
void scene_destroy(struct scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_destroy)

/* Set options before adding the analysis that reads them. The strings must outlive the scene. */
void scene_option(struct scene *scene, const char *name, const char *value);
/* Analyses see each batch in the order in which they were added. */
struct analysis *scene_add_analysis(struct scene *scene, const struct analysis_kind *kind);

/* Ids of functions and lines in SCENE_FILE. Equal arguments give equal ids. */
uint32_t scene_function(struct scene *scene, const char *name);
uint32_t scene_place(struct scene *scene, const char *function, uint32_t line);
uint32_t scene_inlined_place(struct scene *scene, const char *function, uint32_t line,
                             uint32_t caller);

/* Code is built in order: each call adds to the newest block, and returns the new id. A site
 * belongs to the newest instruction. An exit comes after all that the block has so far; a target of
 * 0 makes it indirect. */
uint32_t scene_block(struct scene *scene, uint64_t address);
uint32_t scene_instruction(struct scene *scene, uint32_t place, uint32_t length);
uint32_t scene_site(struct scene *scene, uint16_t size, unsigned flags);
uint32_t scene_exit(struct scene *scene, enum exit_kind kind, uint64_t target);

/* One run, with an address for each site before the exit; 0 for a guarded access that is off. */
void scene_run(struct scene *scene, uint32_t exit, const uint64_t *addresses);
/* An access outside any run, for analyses that need no code. The site may be 0. */
void scene_access(struct scene *scene, uint32_t site, uint32_t actor, uint64_t address,
                  uint16_t shape);
/* Bytes that the kernel moved, within one page. */
void scene_transfer(struct scene *scene, uint32_t actor, uint64_t address, uint16_t shape);
/* Fills in the mark's position and clock. */
void scene_mark(struct scene *scene, struct mark mark);
/* Fills in the change's thread, unless it has one, and whether counting is on. */
void scene_change(struct scene *scene, struct change change);

/* At first thread 1 runs, and counting is on. */
void scene_thread(struct scene *scene, uint32_t thread);
void scene_counting(struct scene *scene, bool counting);
/* Ends the batch now. */
void scene_flush(struct scene *scene);
void scene_zero(struct scene *scene);
/* Saves the open part and zeroes. */
void scene_dump(struct scene *scene);
/* The process ends. */
void scene_end(struct scene *scene);

/* The first column of the first row of a query on a snapshot of the profile, which holds the dumped
 * parts and the open one. Null, or no row, gives 0. */
int64_t scene_number(struct scene *scene, const char *format, ...) G_GNUC_PRINTF(2, 3);
